// gfx908, gfx90a and gfx942. Two blocks of four waves share a compute unit's 64 KiB of LDS and a SIMD's 512 registers.
#pragma once

#include <pleat/tensor_operation/atom/mfma.hpp>

#include "amd_lists.hpp"

namespace pleat::detail {

template <class T>
inline constexpr AmdTiles cdna_tiles{
    .large = {.tile = {128, 128, 64 / sizeof(T)}, .warps = {2, 2}, .min_blocks = 2, .split_k = true},
    .small = {.tile = {64, 64, 64 / sizeof(T)}, .warps = {2, 2}, .min_blocks = 2}};

inline namespace PLEAT_BACK_END {

template <class T>
void cdna(KernelList& list) {
  list_all_shapes<cdna_tiles<T>>(TiledKernels<T, Mfma<T>>{list, "mfma", same<T, float> ? 8 : 0.5F * sizeof(T)});
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
