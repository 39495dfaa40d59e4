// The recipe of TiledGemm.
#pragma once

#include <pleat/tensor_operation/kernel/tiled_gemm.hpp>

#include "problems.hpp"

namespace pleat::detail {

template <class Operand, class Atom, GemmConfig Config, Variant V>
struct TiledRecipe : GemmRecipe<V.role> {
  PLEAT_HOST_DEVICE static constexpr auto kernel(const Work& work) {
    const auto problem = problem_of<ElementOf<Operand>, V>(work);
    return TiledGemm<Atom, with_stores_for(Config, V), Plain<decltype(problem)>>(
        problem, work.alignment, splitting_of<typename Atom::Sum>(problem, work.schedule));
  }
};

}  // namespace pleat::detail
