// A feed says how an operand gets from global memory to a tile: what its layout must allow, the order in which the
// reduction then runs, and who moves it.
#pragma once

#include "../algorithm/algorithm.hpp"
#include "../problem/lowering.hpp"

namespace pleat::concepts {

PLEAT_MEMBER_CONCEPT(Promised);
PLEAT_MEMBER_CONCEPT(blocks);
PLEAT_MEMBER_CONCEPT(axis);
PLEAT_MEMBER_CONCEPT(loader);

// `depth` is the elements of the reduction in one step.
template <class F>
concept Feed = requires(Task task, detail::Side side, int depth, Role role) {
  F::reading;
  F::vector_bytes;  // 0 if it has none.
  F::tma;
  F::shifts;      // Taps along the last axis share a tile.
  F::maps;        // It is for a mapped source.
  F::any_filter;  // A correlation reads its filter through its own descriptor, and not as plain rows.
  F::rank;        // The axes that it needs the problem's type to have, or 0.
  F::fit(task, side, depth);
  F::order(task, depth);
  F::naming(role);
  requires has_Promised<F>;  // Promised<T>: what the type of a strided tensor then says.
  requires has_blocks<F>;    // blocks() and axis() make the views of its order.
  requires has_axis<F>;
  requires has_loader<F>;  // loader() is its part of Hopper's kernel.
};

}  // namespace pleat::concepts

namespace pleat::detail {

template <class Source, class Partner>
constexpr Naming naming_of_feeds(Role role, const char* atom) {
  Naming words = Source::naming(role);
  words.atom = atom;
  if (Partner::reading != Source::reading) words.partner = Partner::naming(role).source;
  return words;
}

}  // namespace pleat::detail
