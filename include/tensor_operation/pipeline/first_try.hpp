// Some atoms are slow because they must be right for any operands. Such an atom has a FirstTry: a faster atom, which is
// either right or leaves a sum that is not finite. A block tries that, and starts again with the slow one if it must.
//
//   static bool may_fail();
//   static Sum true_sum(Sum);   from what it has summed
#pragma once

#include "../../utility/arch/hints.hpp"

namespace pleat::detail {

template <class Atom>
struct FirstTry {
  using Type = Atom;
};
template <class Atom>
  requires(!same<typename Atom::FirstTry, void>)
struct FirstTry<Atom> {
  using Type = typename Atom::FirstTry;
};

// Whether any thread of the block says so. It has `word` of shared memory to itself from its first barrier to its last.
PLEAT_DEVICE bool any_in_block(bool own, uint32* word) {
  sync_block();
  if (thread_index() == 0) shared_store(word, Vector<uint32, 1>{{0}});
  sync_block();
  if (own) shared_store(word, Vector<uint32, 1>{{1}});
  sync_block();
  const bool any = warp_uniform(static_cast<int>(shared_load<1>(word)[0])) != 0;
  sync_block();
  return any;
}

// Gives the product the attempt's sums, and says whether they stand. They move first, so that only one set is live.
template <class Atom, class Attempt, class Product>
PLEAT_DEVICE bool accept(Attempt& attempt, Product& product, char* shared) {
  float total = 0;
  PLEAT_UNROLL
  for (int i = 0; i < Product::sum_count; ++i) total += product.sum(i) = used_from_here(Atom::true_sum(attempt.sum(i)));
  const bool finite = (bit_cast<uint32>(total) & 0x7f800000U) != 0x7f800000U;
  return !Atom::may_fail() || !any_in_block(!finite, reinterpret_cast<uint32*>(shared));
}

}  // namespace pleat::detail
