// Registers cannot be indexed, so a loop that stays rolled must branch to reach its own.
#pragma once

#include "../../utility/traits.hpp"

namespace pleat::detail {

// Calls use<number>(), for a number below Count. The tests form a tree: a list of them would become predicates, and
// every case would take its time.
template <int Count, int First = 0, class Use>
PLEAT_DEVICE void branch_on([[maybe_unused]] int number, const Use& use) {
  if constexpr (Count == 1) {
    use.template operator()<First>();
  } else if (number < First + Count / 2) {
    branch_on<Count / 2, First>(number, use);
  } else {
    branch_on<Count - Count / 2, First + Count / 2>(number, use);
  }
}

}  // namespace pleat::detail
