// gfx1201. Four blocks of eight waves share the 128 KiB of LDS of a workgroup processor.
#pragma once

#include <pleat/tensor_operation/atom/wmma.hpp>

#include "amd_lists.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class T>
void rdna4(KernelList& list) {
  constexpr int k = 64 / sizeof(T);
  constexpr AmdTiles tiles{.large = {.tile = {128, 128, k}, .warps = {4, 2}, .min_blocks = 4, .split_k = true},
                           .small = {.tile = {64, 64, k}, .warps = {2, 2}, .min_blocks = 4}};
  list_all_shapes<tiles>(TiledKernels<T, Rdna4Wmma<T>>{list, "wmma", sizeof(T)});
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
