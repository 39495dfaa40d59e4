// Matrix instructions, which a whole wave calls, and packed dot products. Each makes a tile of 16 by 16 sums, from a
// row of `a` and a column of `b` in each lane. tensor_operation/atom has their layouts.
#pragma once

#include "../../array.hpp"
#include "../../element.hpp"
#include "memory.hpp"

namespace pleat::detail {

// A file's kernels are read for every GPU, so a static_assert would stop those that get no code. This stops the rest.
__attribute__((device, error("gfx942 multiplies only the FNUZ formats of fp8, and other GPUs only OCP's."))) void
wrong_fp8_format();

// CDNA: c += a b over 4 N steps of the reduction.
//
//   T          N   where
//   float      1   gfx908 and later
//   float16    4   gfx908 and later    8   gfx950
//   bfloat16   2   gfx908, gfx90a      4   gfx90a and later    8   gfx950
//   int8       4   gfx908, gfx90a      8   gfx942 and later    16  gfx950
//   fp8        8   gfx942 in the FNUZ formats, and gfx950 in OCP's
template <class T, int N>
PLEAT_DEVICE void mfma(Array<Accumulator<T>, 4>& c, Vector<T, N> a, Vector<T, N> b) {
#define PLEAT_MFMA(instruction, ...)                                          \
  c = bit_cast<Array<Accumulator<T>, 4>>(__builtin_amdgcn_mfma_##instruction( \
      bit_cast<__VA_ARGS__>(a), bit_cast<__VA_ARGS__>(b), bit_cast<Native<Accumulator<T>, 4>>(c), 0, 0, 0))
  if constexpr (Float8<T> && Fnuz<T> != multiplies_fnuz) {
    wrong_fp8_format();
  } else if constexpr (E4m3<T> && N == 8) {
    PLEAT_MFMA(f32_16x16x32_fp8_fp8, int64);
  } else if constexpr (Float8<T> && N == 8) {
    PLEAT_MFMA(f32_16x16x32_bf8_bf8, int64);
  } else if constexpr (same<T, float> && N == 1) {
    PLEAT_MFMA(f32_16x16x4f32, float);
  } else if constexpr (same<T, float16> && N == 4) {
    PLEAT_MFMA(f32_16x16x16f16, Native<_Float16, 4>);
  } else if constexpr (same<T, bfloat16> && N == 2) {
    PLEAT_MFMA(f32_16x16x8bf16, Native<short, 2>);
  } else if constexpr (same<T, bfloat16> && N == 4) {
    PLEAT_MFMA(f32_16x16x16bf16_1k, Native<short, 4>);
#if __has_builtin(__builtin_amdgcn_mfma_f32_16x16x32_f16)
  } else if constexpr (same<T, float16> && N == 8) {
    PLEAT_MFMA(f32_16x16x32_f16, Native<_Float16, 8>);
  } else if constexpr (same<T, bfloat16> && N == 8) {
    PLEAT_MFMA(f32_16x16x32_bf16, Native<__bf16, 8>);
  } else if constexpr (same<T, int8> && N == 16) {
    PLEAT_MFMA(i32_16x16x64_i8, Native<int32, 4>);
#else
  } else if constexpr (sizeof(a) == 16) {
    __builtin_trap();  // A file for gfx950 is read for other GPUs too, but makes no code for them.
#endif
  } else if constexpr (same<T, int8> && N == 4) {
    PLEAT_MFMA(i32_16x16x16i8, int32);
  } else {
    static_assert(same<T, int8> && N == 8, "No MFMA instruction takes these operands.");
    PLEAT_MFMA(i32_16x16x32_i8, int64);
  }
#undef PLEAT_MFMA
}

// RDNA, in waves of 32: c += a b over 16 steps of the reduction, for float16, bfloat16 and int8. N is 16 on RDNA3,
// whose half-waves must hold the same operands, and 8 on RDNA4, which also takes OCP's fp8.
template <class T, int N>
PLEAT_DEVICE void wmma(Array<Accumulator<T>, 8>& c, Vector<T, N> a, Vector<T, N> b) {
  static_assert((N == 8 || (N == 16 && !Float8<T>)) && sizeof(T) <= 2 && !Fnuz<T>,
                "No WMMA instruction takes these operands.");
  using Operand = Choose<sizeof(T) == 1, Native<int32, N / 4>, Native<Choose<same<T, float16>, _Float16, short>, N>>;
  const auto x = bit_cast<Operand>(a);
  const auto y = bit_cast<Operand>(b);
  auto sums = bit_cast<Native<Accumulator<T>, 8>>(c);
  constexpr bool is_signed = true;
  constexpr bool saturates = false;
#define PLEAT_WMMA(generation)                                                                               \
  if constexpr (same<T, float16>) {                                                                          \
    sums = __builtin_amdgcn_wmma_f32_16x16x16_f16_##generation(x, y, sums);                                  \
  } else if constexpr (same<T, bfloat16>) {                                                                  \
    sums = __builtin_amdgcn_wmma_f32_16x16x16_bf16_##generation(x, y, sums);                                 \
  } else {                                                                                                   \
    sums = __builtin_amdgcn_wmma_i32_16x16x16_iu8_##generation(is_signed, x, is_signed, y, sums, saturates); \
  }
  if constexpr (same<T, float8_e4m3>) {
    sums = __builtin_amdgcn_wmma_f32_16x16x16_fp8_fp8_w32_gfx12(x, y, sums);
  } else if constexpr (same<T, float8_e5m2>) {
    sums = __builtin_amdgcn_wmma_f32_16x16x16_bf8_bf8_w32_gfx12(x, y, sums);
  } else if constexpr (N == 16) {
    PLEAT_WMMA(w32)
  } else {
    PLEAT_WMMA(w32_gfx12)
  }
#undef PLEAT_WMMA
  c = bit_cast<Array<Accumulator<T>, 8>>(sums);
}

// c + a . b, in one lane (gfx906 and later).
PLEAT_DEVICE float dot(float c, Vector<float16, 2> a, Vector<float16, 2> b) {
  return __builtin_amdgcn_fdot2(bit_cast<Native<_Float16, 2>>(a), bit_cast<Native<_Float16, 2>>(b), c, false);
}

PLEAT_DEVICE int32 dot(int32 c, Vector<int8, 4> a, Vector<int8, 4> b) {
#if PLEAT_GFX >= 11
  return __builtin_amdgcn_sudot4(true, bit_cast<int32>(a), true, bit_cast<int32>(b), c, false);
#else
  return __builtin_amdgcn_sdot4(bit_cast<int32>(a), bit_cast<int32>(b), c, false);
#endif
}

}  // namespace pleat::detail
