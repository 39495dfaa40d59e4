// A warp's matrix instructions (sm_80 and later). The whole warp calls each.
#pragma once

#include "../../array.hpp"
#include "../../element.hpp"
#include "memory.hpp"

namespace pleat::detail {

// ldmatrix.x4: four matrices of 8 rows by 16 bytes. Lane l names row l % 8 of matrix l / 8, and its word j is word
// l % 4 of row l / 4 of matrix j. Transposed treats each matrix as 8 by 8 elements of 16 bits.
template <bool Transposed, class T>
PLEAT_DEVICE Vector<T, 16 / sizeof(T)> load_matrices(const T* row) {
  Vector<T, 16 / sizeof(T)> result;
  auto& w = result.words;
#define PLEAT_LDMATRIX(modifier)                                                              \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" modifier ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(w[0]), "=r"(w[1]), "=r"(w[2]), "=r"(w[3])                               \
               : "r"(shared_address(row))                                                     \
               : "memory")
  if constexpr (Transposed) {
    PLEAT_LDMATRIX(".trans");
  } else {
    PLEAT_LDMATRIX("");
  }
#undef PLEAT_LDMATRIX
  return result;
}

// stmatrix.x4 (sm_90): the inverse of load_matrices.
template <bool Transposed, class T>
PLEAT_DEVICE void store_matrices(T* row, Vector<T, 16 / sizeof(T)> values) {
  const auto& w = values.words;
#define PLEAT_STMATRIX(modifier)                                                 \
  asm volatile("stmatrix.sync.aligned.m8n8.x4" modifier                          \
               ".shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(shared_address(row)), \
               "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3])                        \
               : "memory")
  if constexpr (Transposed) {
    PLEAT_STMATRIX(".trans");
  } else {
    PLEAT_STMATRIX("");
  }
#undef PLEAT_STMATRIX
}

// mma.sync, row by column: c (16 by 8) += a (16 rows of 32 bytes) times b (8 rows of 32 bytes), for float16, bfloat16,
// tfloat32 and int8. From sm_89 on it also takes float8_e4m3 and float8_e5m2, whose sums keep only 14 bits on Ada.
template <class T>
PLEAT_DEVICE void mma_sync(Array<Accumulator<T>, 4>& c, Vector<T, 16 / sizeof(T)> a, Vector<T, 8 / sizeof(T)> b) {
#define PLEAT_MMA(shape, types, sum)                                                                                 \
  asm("mma.sync.aligned." shape ".row.col." types " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : sum(c[0]), sum(c[1]), sum(c[2]), sum(c[3])                                                                   \
      : "r"(a.words[0]), "r"(a.words[1]), "r"(a.words[2]), "r"(a.words[3]), "r"(b.words[0]), "r"(b.words[1]))
  if constexpr (same<T, float16>) {
    PLEAT_MMA("m16n8k16", "f32.f16.f16.f32", "+f");
  } else if constexpr (same<T, bfloat16>) {
    PLEAT_MMA("m16n8k16", "f32.bf16.bf16.f32", "+f");
  } else if constexpr (same<T, tfloat32>) {
    PLEAT_MMA("m16n8k8", "f32.tf32.tf32.f32", "+f");
  } else if constexpr (same<T, float8_e4m3>) {
    PLEAT_MMA("m16n8k32", "f32.e4m3.e4m3.f32", "+f");
  } else if constexpr (same<T, float8_e5m2>) {
    PLEAT_MMA("m16n8k32", "f32.e5m2.e5m2.f32", "+f");
  } else {
    static_assert(same<T, int8>, "mma.sync multiplies float16, bfloat16, tfloat32, int8, float8_e4m3 or float8_e5m2.");
    PLEAT_MMA("m16n8k32", "s32.s8.s8.s32", "+r");
  }
#undef PLEAT_MMA
}

}  // namespace pleat::detail
