// convert<To>(x) for elements and vectors, on the host and the device.
#pragma once

#include "arch/convert.hpp"
#include "arch/float8.hpp"
#include "array.hpp"
#include "vector.hpp"

namespace pleat {

template <class To, class From>
PLEAT_HOST_DEVICE To convert(From x) {
  if constexpr (detail::same<To, From>) {
    return x;
  } else if constexpr (detail::VendorElement<From>) {
    return convert<To>(detail::bit_cast<detail::OwnElement<From>>(x));
  } else if constexpr (detail::VendorElement<To>) {
    return detail::bit_cast<To>(convert<detail::OwnElement<To>>(x));
  } else if constexpr (requires { x.bits; }) {
    return convert<To>(detail::widen(x));
  } else if constexpr (detail::same<To, float16>) {
    return detail::round_to_float16(static_cast<float>(x));
  } else if constexpr (detail::same<To, bfloat16>) {
    return detail::round_to_bfloat16(static_cast<float>(x));
  } else if constexpr (detail::same<To, tfloat32>) {
    return detail::round_to_tfloat32(static_cast<float>(x));
  } else if constexpr (detail::Float8<To>) {
    return detail::round_to_float8<To>(static_cast<float>(x));
  } else {
    return static_cast<To>(x);
  }
}

template <class To, class From, int N>
PLEAT_HOST_DEVICE Vector<To, N> convert(Vector<From, N> from) {
  if constexpr (detail::same<To, From>) {
    return from;
  } else {
    Vector<To, N> to{};
    if constexpr (N >= 2 && detail::same<From, float> && (detail::same<To, float16> || detail::same<To, bfloat16>)) {
      PLEAT_UNROLL
      for (int i = 0; i < N / 2; ++i) to.words[i] = detail::round_pair<To>(from[2 * i], from[2 * i + 1]);
    } else if constexpr (N >= 2 && detail::same<From, float> && detail::Float8<To>) {
      PLEAT_UNROLL
      for (int i = 0; i < N / 2; ++i)
        to.words[i / 2] |= uint32{detail::round_to_float8_pair<To>(from[2 * i], from[2 * i + 1])} << i % 2 * 16;
    } else {
      PLEAT_UNROLL
      for (int i = 0; i < N; ++i) to.set(i, convert<To>(from[i]));
    }
    return to;
  }
}

namespace detail {

// The two parts of tf32x3, whose sum is x. The high one is always finite. An infinity or a NaN goes whole to the low
// one, which meets only high parts, and its high part is 1 with its sign.
template <int N>
PLEAT_HOST_DEVICE Array<Vector<tfloat32, N>, 2> split_for_tf32(const Vector<float, N>& x) {
  Array<Vector<tfloat32, N>, 2> parts{};
  PLEAT_UNROLL
  for (int i = 0; i < N; ++i) {
    const auto size = bit_cast<float>(x.words[i] & 0x7fffffffU);  // NVRTC has no __builtin_fabsf.
    const uint32 half = size < 0x1.ffcp127F ? 0x1000U : 0;        // The largest numbers would round up to infinity.
    const uint32 high = (x.words[i] + half) & (size <= 0x1.fffffep127F ? 0xffffe000U : 0xbf800000U);
    parts[0].words[i] = high;
    parts[1].words[i] = bit_cast<uint32>(x[i] - bit_cast<float>(high));
  }
  return parts;
}

}  // namespace detail
}  // namespace pleat
