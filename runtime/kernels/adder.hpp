// Chooses the kernel that adds up a split reduction.
#pragma once

#include "../launch/built_in.hpp"
#include "helper_recipes.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class T, Role R, Variant For = Variant{}>
OwnedLauncher prepare_adder(const Work& work) {
  if constexpr (R == Role::weight_gradient) {
    if (work.schedule.splits > 16) return built_in<ReduceSplitsRecipe<T, R, 4, For>>(work);
  }
  return built_in<ReduceSplitsRecipe<T, R, 1, For>>(work);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
