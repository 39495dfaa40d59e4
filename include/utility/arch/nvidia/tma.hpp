// Hopper's TMA (sm_90). One thread moves a whole box, to shared memory aligned to 1024 bytes.
// Coordinates are innermost first, and the map lives in the kernel's arguments.
#pragma once

#include "../tensor_map.hpp"
#include "memory.hpp"

namespace pleat::detail {

// A hint: the map is about to be used.
PLEAT_DEVICE void prefetch_map(const TensorMap& map) {
  asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

// The box's bytes count towards the barrier's phase.
template <int Rank = 4>
PLEAT_DEVICE void tma_load(void* shared, const TensorMap& map, uint64* barrier, Array<int, Rank> at) {
  static_assert(Rank >= 3 && Rank <= 5);
#define PLEAT_TMA(rank, coordinates)                                                                           \
  asm volatile("cp.async.bulk.tensor." rank                                                                    \
               ".shared::cluster.global.mbarrier::complete_tx::bytes"                                          \
               " [%0], [%1, {" coordinates "}], [%2];" ::"r"(shared_address(shared)),                          \
               "l"(&map), "r"(shared_address(barrier)), "r"(at[0]), "r"(at[1]), "r"(at[2]), "r"(at[3 % Rank]), \
               "r"(at[4 % Rank])                                                                               \
               : "memory")
  if constexpr (Rank == 3) PLEAT_TMA("3d", "%3, %4, %5");
  if constexpr (Rank == 4) PLEAT_TMA("4d", "%3, %4, %5, %6");
  if constexpr (Rank == 5) PLEAT_TMA("5d", "%3, %4, %5, %6, %7");
#undef PLEAT_TMA
}

// `at` is the first channel and pixel, (c, w, h, n). Each pixel is read `shift` (w, h) further on; shifts are not
// negative.
PLEAT_DEVICE void tma_load_im2col(void* shared, const TensorMap& map, uint64* barrier, Array<int, 4> at,
                                  Array<uint16, 2> shift) {
  asm volatile(
      "cp.async.bulk.tensor.4d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%3, %4, %5, %6}], [%2], {%7, %8};" ::"r"(shared_address(shared)),
      "l"(&map), "r"(shared_address(barrier)), "r"(at[0]), "r"(at[1]), "r"(at[2]), "r"(at[3]), "h"(shift[0]),
      "h"(shift[1])
      : "memory");
}

// The same with depth: (c, w, h, d, n) and (w, h, d).
PLEAT_DEVICE void tma_load_im2col(void* shared, const TensorMap& map, uint64* barrier, Array<int, 5> at,
                                  Array<uint16, 3> shift) {
  asm volatile(
      "cp.async.bulk.tensor.5d.shared::cluster.global.im2col.mbarrier::complete_tx::bytes"
      " [%0], [%1, {%3, %4, %5, %6, %7}], [%2], {%8, %9, %10};" ::"r"(shared_address(shared)),
      "l"(&map), "r"(shared_address(barrier)), "r"(at[0]), "r"(at[1]), "r"(at[2]), "r"(at[3]), "r"(at[4]),
      "h"(shift[0]), "h"(shift[1]), "h"(shift[2])
      : "memory");
}

}  // namespace pleat::detail
