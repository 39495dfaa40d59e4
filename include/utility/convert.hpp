// convert<To>(x) for elements and vectors, on the host and the device.
#pragma once

#include "arch/convert.hpp"
#include "vector.hpp"

namespace pleat {

template <class To, class From>
PLEAT_HOST_DEVICE To convert(From x) {
  if constexpr (detail::same<To, From>) {
    return x;
  } else if constexpr (requires { x.bits; }) {
    return convert<To>(detail::widen(x));
  } else if constexpr (detail::same<To, float16>) {
    return detail::round_to_float16(static_cast<float>(x));
  } else if constexpr (detail::same<To, bfloat16>) {
    return detail::round_to_bfloat16(static_cast<float>(x));
  } else if constexpr (detail::same<To, tfloat32>) {
    return detail::round_to_tfloat32(static_cast<float>(x));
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
    } else {
      PLEAT_UNROLL
      for (int i = 0; i < N; ++i) to.set(i, convert<To>(from[i]));
    }
    return to;
  }
}

namespace detail {

// What rounding to tf32 loses.
template <int N>
PLEAT_HOST_DEVICE Vector<tfloat32, N> remainder_of(const Vector<float, N>& x) {
  Vector<tfloat32, N> rest{};
  PLEAT_UNROLL
  for (int i = 0; i < N; ++i) rest.set(i, convert<tfloat32>(x[i] - convert<float>(convert<tfloat32>(x[i]))));
  return rest;
}

}  // namespace detail
}  // namespace pleat
