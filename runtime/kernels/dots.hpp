// For the AMD GPUs and types that have no matrix instruction. A thread has 8 by 8 sums, which gfx906 has the registers
// for only with one block on a compute unit.
#pragma once

#include <pleat/tensor_operation/atom/dot.hpp>

#include "amd_lists.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class T>
void dots(KernelList& list) {
  using Atom = Dot<Choose<same<T, bfloat16>, float, T>>;
  constexpr GemmConfig small{.tile = {64, 128, 4 * Atom::k}, .warps = {2, 4}};
  constexpr GemmConfig large{.tile = {128, 128, 4 * Atom::k}, .warps = {2, 4}, .split_k = true};
  list_common_shapes<AmdTiles{large, small}>(TiledKernels<T, Atom>{
      list, same<typename Atom::Operand, float> ? "fma" : "dot", 2.0F * sizeof(typename Atom::Operand)});
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
