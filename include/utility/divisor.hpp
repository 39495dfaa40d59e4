// Division without a divide instruction.
#pragma once

#include "number.hpp"

namespace pleat::detail {

template <class Int>
using Unsigned = Choose<sizeof(Int) == 8, uint64, uint32>;

PLEAT_HOST_DEVICE constexpr uint32 high_product(uint32 a, uint32 b) { return static_cast<uint32>(uint64{a} * b >> 32); }

PLEAT_HOST_DEVICE constexpr uint64 high_product(uint64 a, uint64 b) {
  constexpr uint64 low = 0xffffffffU;
  const uint64 first = (a >> 32) * (b & low) + ((a & low) * (b & low) >> 32);
  const uint64 second = (a & low) * (b >> 32) + (first & low);
  return (a >> 32) * (b >> 32) + (first >> 32) + (second >> 32);
}

// A dynamic length with its multiplier, after Granlund and Montgomery. It serves wherever the length would, so a view
// that is built on the device can take multipliers made on the host.
template <class Length>
struct Divisor {
  using Integer = IndexFor<Length>;
  static constexpr int64 factor = factor_of<Length>;

  Integer value;
  Unsigned<Integer> multiplier;
  int shift;

  PLEAT_HOST_DEVICE constexpr operator Integer() const { return value; }  // NOLINT(google-explicit-constructor)
};

template <class Length>
PLEAT_HOST_DEVICE constexpr auto divisor(Length length) {
  if constexpr (is_static<Length> || requires { length.multiplier; }) {
    return length;
  } else {
    using Int = IndexFor<Length>;
    const auto d =
        static_cast<uint64>(greater<Int>(value_of(length), 1));  // An empty dimension has no index to divide.
    // The least with 2^shift >= d. A loop of fixed length is one that compilers drop when nothing divides.
    int shift = 0;
    for (int step = 32; step > 0; step /= 2) shift += (d - 1) >> (shift + step - 1) != 0 ? step : 0;
    // The multiplier is floor(2^bits * (2^shift - d) / d) + 1.
    uint64 rest = (uint64{1} << shift) - d;
    uint64 floor = 0;
    if constexpr (sizeof(Int) == 4) {
      floor = (rest << 32) / d;
    } else {
      for (int bit = 0; bit < 64; ++bit) {
        rest *= 2;
        floor = floor * 2 + (rest >= d ? 1 : 0);
        if (rest >= d) rest -= d;
      }
    }
    return Divisor<Stored<Length>>{value_of(length), static_cast<Unsigned<Int>>(floor + 1), shift};
  }
}

template <class Length>
using DivisorOf = decltype(divisor(Length{}));

// x / by, for x >= 0.
template <class Index, int64 N>
PLEAT_HOST_DEVICE constexpr Index divide(Index x, Constant<N> /*by*/) {
  return static_cast<Index>(static_cast<Unsigned<Index>>(x) / static_cast<Unsigned<Index>>(N > 0 ? N : 1));
}

template <class Index, class Length>
PLEAT_HOST_DEVICE constexpr Index divide(Index x, Divisor<Length> by) {
  using Narrow = Unsigned<IndexFor<Length>>;
  if constexpr (sizeof(Index) > sizeof(Narrow)) {
    // A 32-bit multiplier does not reach this far. Only a descriptor that mixes widths comes here.
    if (x >> 31 != 0) return x / greater<Index>(by.value, 1);
  }
  const auto n = static_cast<Narrow>(x);
  return static_cast<Index>((high_product(n, by.multiplier) + n) >> by.shift);
}

// Rounds down, for x of either sign.
template <class Index, class By>
PLEAT_HOST_DEVICE constexpr Index floor_divide(Index x, By by) {
  const Index sign = x < 0 ? -1 : 0;
  return divide<Index>(x ^ sign, by) ^ sign;
}

// a + b * c, wrapping. An index that is padding may overflow on its way to an offset that nobody uses.
template <class Index>
PLEAT_HOST_DEVICE constexpr Index multiply_add(Index a, Index b, Index c) {
  using U = Unsigned<Index>;
  return static_cast<Index>(static_cast<U>(a) + static_cast<U>(b) * static_cast<U>(c));
}

// 0 <= x < length, in one comparison.
template <class Index>
PLEAT_HOST_DEVICE constexpr bool within(Index x, Index length) {
  return static_cast<Unsigned<Index>>(x) < static_cast<Unsigned<Index>>(length);
}

}  // namespace pleat::detail
