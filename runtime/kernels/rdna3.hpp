// gfx1100. Its operands take twice the registers of gfx1201's, which leaves room for three blocks of eight waves.
#pragma once

#include <pleat/tensor_operation/atom/wmma.hpp>

#include "amd_lists.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class T>
void rdna3(KernelList& list) {
  constexpr int k = 64 / sizeof(T);
  constexpr AmdTiles tiles{.large = {.tile = {128, 128, k}, .warps = {4, 2}, .min_blocks = 3, .split_k = true},
                           .small = {.tile = {64, 64, k}, .warps = {2, 2}, .min_blocks = 4}};
  list_all_shapes<tiles>(TiledKernels<T, Rdna3Wmma<T>>{list, "wmma", 4});
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
