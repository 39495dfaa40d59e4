// gfx950. Its 160 KiB of LDS hold two blocks with tiles twice as deep as those of its forerunners.
#pragma once

#include <pleat/tensor_operation/atom/mfma.hpp>

#include "amd_lists.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class T>
void cdna4(KernelList& list) {
  constexpr int k = 128 / sizeof(T);
  constexpr AmdTiles tiles{.large = {.tile = {128, 128, k}, .warps = {2, 2}, .min_blocks = 2, .split_k = true},
                           .small = {.tile = {64, 64, k / 2}, .warps = {2, 2}, .min_blocks = 2}};
  list_all_shapes<tiles>(TiledKernels<T, Mfma<T>>{list, "mfma", same<T, float> ? 8 : 0.5F * sizeof(T)});
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
