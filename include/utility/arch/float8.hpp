// Conversions between float and the 8-bit floats: an instruction where there is one, else the same result by hand.
#pragma once

#include "convert.hpp"

namespace pleat::detail {

template <Float8 T>
struct Float8Format {
  static constexpr int fraction_bits = E4m3<T> ? 3 : 2;
  static constexpr int bias = (E4m3<T> ? 7 : 15) + int{Fnuz<T>};
  static constexpr uint32 largest = Fnuz<T> ? 0x7f : E4m3<T> ? 0x7e : 0x7b;
  static constexpr uint32 nan = Fnuz<T> ? 0x80 : 0x7f;
  // Between its bits and a float's.
  static constexpr int shift = 23 - fraction_bits;
  static constexpr uint32 rebias = uint32{127 - bias} << 23;
  // Floats next to this one lie as far apart as its subnormals do.
  static constexpr uint32 subnormal_ruler = rebias + (uint32{shift + 1} << 23);
};

template <Float8 T>
PLEAT_HOST_DEVICE float widen(T x) {
  if constexpr (same<T, float8_e5m2>) {
    return widen(float16{x.bits << 8});
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890
  } else if constexpr (same<T, float8_e4m3>) {
    uint32 pair;
    asm("cvt.rn.f16x2.e4m3x2 %0, %1;" : "=r"(pair) : "h"(uint16{x.bits}));
    return widen(float16{pair});
#endif
  } else {
    using Format = Float8Format<T>;
    const uint32 magnitude = x.bits & 0x7fU;
    const float subnormal =
        bit_cast<float>(Format::subnormal_ruler + magnitude) - bit_cast<float>(Format::subnormal_ruler);
    const uint32 size = magnitude >> Format::fraction_bits == 0 ? bit_cast<uint32>(subnormal)
                                                                : (magnitude << Format::shift) + Format::rebias;
    const bool is_nan = (Fnuz<T> ? uint32{x.bits} : magnitude) == Format::nan;
    return bit_cast<float>(is_nan ? 0x7fc00000U : (x.bits & 0x80U) << 24 | size);
  }
}

// To nearest, ties to even. What is too large, an infinity too, becomes the largest number with its sign.
template <Float8 T>
PLEAT_HOST_DEVICE T round_to_float8(float x) {
  using Format = Float8Format<T>;
  constexpr int shift = Format::shift;
  const uint32 magnitude = bit_cast<uint32>(x) & 0x7fffffffU;
  const uint32 subnormal =
      bit_cast<uint32>(bit_cast<float>(magnitude) + bit_cast<float>(Format::subnormal_ruler)) - Format::subnormal_ruler;
  const uint32 normal = (magnitude - Format::rebias + (1U << (shift - 1)) - 1 + (magnitude >> shift & 1U)) >> shift;
  const uint32 size = magnitude < Format::rebias + (1U << 23) ? subnormal : lesser(normal, Format::largest);
  const uint32 sign = Fnuz<T> && size == 0 ? 0 : bit_cast<uint32>(x) >> 24 & 0x80U;
  return {static_cast<uint8>(magnitude > 0x7f800000U ? Format::nan : sign | size)};
}

// Two of them in one half of a word.
template <Float8 T>
PLEAT_HOST_DEVICE uint16 round_to_float8_pair(float low, float high) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 890
  if constexpr (!Fnuz<T>) {
    uint16 pair;
    if constexpr (E4m3<T>) {
      asm("cvt.rn.satfinite.e4m3x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(high), "f"(low));
    } else {
      asm("cvt.rn.satfinite.e5m2x2.f32 %0, %1, %2;" : "=h"(pair) : "f"(high), "f"(low));
    }
    return pair;
  } else
#endif
    return static_cast<uint16>(round_to_float8<T>(low).bits | round_to_float8<T>(high).bits << 8);
}

}  // namespace pleat::detail
