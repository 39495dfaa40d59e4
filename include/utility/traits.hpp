// The few pieces of <cstdint> and <type_traits> that device code needs. Run-time compilers have neither.
#pragma once

#include "arch/compiler.hpp"

namespace pleat {

// The same types as <cstdint>'s on 64-bit Linux.
using int8 = signed char;
using int32 = int;
using int64 = long;
using uint8 = unsigned char;
using uint16 = unsigned short;
using uint32 = unsigned;
using uint64 = unsigned long;
static_assert(sizeof(int64) == 8, "Pleat needs a platform where long has 64 bits.");

namespace detail {

template <class A, class B>
inline constexpr bool same = false;
template <class A>
inline constexpr bool same<A, A> = true;

template <bool Condition, class IfTrue, class IfFalse>
struct Choice {
  using Type = IfTrue;
};
template <class IfTrue, class IfFalse>
struct Choice<false, IfTrue, IfFalse> {
  using Type = IfFalse;
};
template <bool Condition, class IfTrue, class IfFalse>
using Choose = typename Choice<Condition, IfTrue, IfFalse>::Type;

template <class T>
struct Stripped {
  using Type = T;
};
template <class T>
struct Stripped<const T> : Stripped<T> {};
template <class T>
struct Stripped<T&> : Stripped<T> {};
template <class T>
using Plain = typename Stripped<T>::Type;

// For decltype only.
template <class T>
PLEAT_HOST_DEVICE const T& some();

template <int... Values>
struct Sequence {};

template <int N, int... Values>
struct Counter : Counter<N - 1, N - 1, Values...> {};
template <int... Values>
struct Counter<0, Values...> {
  using Type = Sequence<Values...>;
};
// Sequence<0, 1, ..., N - 1>
template <int N>
using Iota = typename Counter<N>::Type;

template <class To, class From>
PLEAT_HOST_DEVICE constexpr To bit_cast(From from) {
  return __builtin_bit_cast(To, from);
}

template <class T>
PLEAT_HOST_DEVICE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
PLEAT_HOST_DEVICE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}
template <class A, class B>
PLEAT_HOST_DEVICE constexpr auto ceil_div(A a, B b) {
  return (a + b - 1) / b;
}
template <class A, class B>
PLEAT_HOST_DEVICE constexpr auto round_up(A a, B b) {
  return ceil_div(a, b) * b;
}
PLEAT_HOST_DEVICE constexpr int count_bits(uint64 bits) {
  int count = 0;
  for (; bits != 0; bits &= bits - 1) ++count;
  return count;
}
// Never negative, and gcd(0, b) is |b|.
PLEAT_HOST_DEVICE constexpr int64 gcd(int64 a, int64 b) {
  while (b != 0) {
    const int64 rest = a % b;
    a = b;
    b = rest;
  }
  return a < 0 ? -a : a;
}

}  // namespace detail
}  // namespace pleat
