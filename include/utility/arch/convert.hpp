// Conversions between float and the narrow types: an instruction where there is one, else the same result by hand.
#pragma once

#include "../element.hpp"

namespace pleat::detail {

PLEAT_HOST_DEVICE float widen(float16 x) {
#if defined(__CUDA_ARCH__)
  float wide;
  asm("cvt.f32.f16 %0, %1;" : "=f"(wide) : "h"(x.bits));
  return wide;
#elif defined(__HIP_DEVICE_COMPILE__)
  return static_cast<float>(bit_cast<_Float16>(x.bits));
#else
  const uint32 sign = (x.bits & 0x8000U) << 16;
  const uint32 magnitude = x.bits & 0x7fffU;
  if (magnitude >= 0x7c00U) return bit_cast<float>(sign | 0x7f800000U | magnitude << 13);
  // One multiplication mends the exponent's bias, for subnormals too.
  return bit_cast<float>(sign | magnitude << 13) * 0x1p112F;
#endif
}

PLEAT_HOST_DEVICE float widen(bfloat16 x) { return bit_cast<float>(uint32{x.bits} << 16); }
PLEAT_HOST_DEVICE float widen(tfloat32 x) { return bit_cast<float>(x.bits & 0xffffe000U); }

// To nearest, ties to even.
PLEAT_HOST_DEVICE float16 round_to_float16(float x) {
#if defined(__CUDA_ARCH__)
  float16 narrow;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(x));
  return narrow;
#elif defined(__HIP_DEVICE_COMPILE__)
  return {bit_cast<uint16>(static_cast<_Float16>(x))};
#else
  const uint32 sign = bit_cast<uint32>(x) >> 16 & 0x8000U;
  const uint32 magnitude = bit_cast<uint32>(x) & 0x7fffffffU;
  uint32 narrow = 0;
  if (magnitude > 0x7f800000U) {
    narrow = 0x7fffU;
  } else if (magnitude >= 0x47800000U) {
    narrow = 0x7c00U;
  } else if (magnitude < 0x38800000U) {
    // Floats next to 0.5 lie 2^-24 apart, as fp16's subnormals do, so the addition rounds.
    narrow = bit_cast<uint32>(bit_cast<float>(magnitude) + 0.5F) - bit_cast<uint32>(0.5F);
  } else {
    narrow = (magnitude - (112U << 23) + 0xfffU + (magnitude >> 13 & 1U)) >> 13;
  }
  return {static_cast<uint16>(sign | narrow)};
#endif
}

// To nearest, ties to even.
PLEAT_HOST_DEVICE bfloat16 round_to_bfloat16(float x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  bfloat16 narrow;
  asm("cvt.rn.bf16.f32 %0, %1;" : "=h"(narrow.bits) : "f"(x));
  return narrow;
#else
  const auto bits = bit_cast<uint32>(x);
  if ((bits & 0x7fffffffU) > 0x7f800000U) return {0x7fffU};
  return {static_cast<uint16>((bits + 0x7fffU + (bits >> 16 & 1U)) >> 16)};
#endif
}

// To nearest, ties away from zero.
PLEAT_HOST_DEVICE tfloat32 round_to_tfloat32(float x) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  tfloat32 narrow;
  asm("cvt.rna.tf32.f32 %0, %1;" : "=r"(narrow.bits) : "f"(x));
  return narrow;
#else
  const auto bits = bit_cast<uint32>(x);
  if ((bits & 0x7fffffffU) > 0x7f800000U) return {0x7fffe000U};
  return {(bits + 0x1000U) & 0xffffe000U};
#endif
}

// Two float16 or bfloat16 in one word.
template <class T>
PLEAT_HOST_DEVICE uint32 round_pair(float low, float high) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
  uint32 pair;
  if constexpr (same<T, float16>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(high), "f"(low));
  }
  return pair;
#else
  if constexpr (same<T, float16>) {
    return round_to_float16(low).bits | uint32{round_to_float16(high).bits} << 16;
  } else {
    return round_to_bfloat16(low).bits | uint32{round_to_bfloat16(high).bits} << 16;
  }
#endif
}

}  // namespace pleat::detail
