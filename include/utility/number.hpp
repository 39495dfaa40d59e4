// Lengths, strides and coefficients. Each is static (64_c), dynamic (int32 or int64), or dynamic with a known divisor
// (multiple_of<8>(c)). Arithmetic keeps whatever the compiler can know of the result.
#pragma once

#include "require.hpp"
#include "traits.hpp"

namespace pleat {

template <int64 N>
struct Constant {
  using Integer = detail::Choose<N == static_cast<int32>(N), int32, int64>;
  static constexpr Integer value = N;
  static constexpr int64 factor = N < 0 ? -N : N;
  PLEAT_HOST_DEVICE constexpr operator Integer() const { return N; }  // NOLINT(google-explicit-constructor)
};

template <int64 Factor, class Int = int32>
struct Multiple {
  using Integer = Int;
  static constexpr int64 factor = Factor;
  Int value;
  PLEAT_HOST_DEVICE constexpr operator Integer() const { return value; }  // NOLINT(google-explicit-constructor)
};

namespace detail {

template <class T>
inline constexpr bool is_static = false;
template <int64 N>
inline constexpr bool is_static<Constant<N>> = true;

template <class T, int64 N>
inline constexpr bool is_constant = same<T, Constant<N>>;

template <class T>
concept Annotated = requires { typename T::Integer; };
template <class T>
concept BuiltInInteger = requires(T x) { x << x; } && !__is_class(T);
template <class T>
concept Number = Annotated<T> || BuiltInInteger<T>;

template <class T>
struct NumberTraits {
  using Integer = Choose<(sizeof(T) < 4) || same<T, int32>, int32, int64>;
  using Stored = Integer;
  static constexpr int64 factor = 1;
};
template <Annotated T>
struct NumberTraits<T> {
  using Integer = typename T::Integer;
  using Stored = T;
  static constexpr int64 factor = T::factor;
};

template <class... Ts>
inline constexpr bool any_wide = ((sizeof(typename NumberTraits<Ts>::Integer) == 8) || ...);

// The narrowest index type that holds all of these numbers.
template <class... Ts>
using IndexFor = Choose<any_wide<Ts...>, int64, int32>;

// How a number is kept: built-in integers become int32 or int64.
template <class T>
using Stored = typename NumberTraits<T>::Stored;

template <class T>
inline constexpr int64 factor_of = NumberTraits<T>::factor;

template <class T>
PLEAT_HOST_DEVICE constexpr IndexFor<T> value_of([[maybe_unused]] T number) {
  if constexpr (is_static<T>) {
    return T::value;
  } else if constexpr (Annotated<T>) {
    return number.value;
  } else {
    return static_cast<IndexFor<T>>(number);
  }
}

// A dynamic number as wide as any of these. Whoever makes one vouches for the factor.
template <int64 Factor, class... Ts>
using Dynamic = Choose<Factor == 1, IndexFor<Ts...>, Multiple<Factor, IndexFor<Ts...>>>;

template <int64 Factor, class Int>
PLEAT_HOST_DEVICE constexpr auto with_factor(Int value) {
  return Dynamic<Factor, Int>{value};
}

// The same number, in at least Index's width if it is dynamic.
template <class Index, class T>
PLEAT_HOST_DEVICE constexpr auto widen_to(T number) {
  if constexpr (is_static<T>) {
    return number;
  } else {
    return Dynamic<factor_of<T>, Index, T>{value_of(number)};
  }
}

// Sums and products of sizes, checked on the host.
template <class Int>
PLEAT_HOST_DEVICE constexpr Int checked_sum(Int a, Int b) {
#if !defined(PLEAT_DEVICE_PASS)
  constexpr Int most = static_cast<Int>(~uint64{0} >> (65 - 8 * sizeof(Int)));
  if (b > 0 ? a > most - b : a < -most - b) refuse("A sum of sizes overflows the index type", nullptr, a, b);
#endif
  return a + b;
}
template <class Int>
PLEAT_HOST_DEVICE constexpr Int checked_product(Int a, Int b) {
#if !defined(PLEAT_DEVICE_PASS)
  constexpr Int most = static_cast<Int>(~uint64{0} >> (65 - 8 * sizeof(Int)));
  const bool small = static_cast<uint64>(a | b) >> (4 * sizeof(Int) - 1) == 0;  // This saves a division.
  if (!small && a != 0 && (b < 0 ? -b : b) > most / (a < 0 ? -a : a)) {
    refuse("A product of sizes overflows the index type", nullptr, a, b);
  }
#endif
  return a * b;
}

template <class A, class B>
PLEAT_HOST_DEVICE constexpr auto plus([[maybe_unused]] A a, [[maybe_unused]] B b) {
  if constexpr (is_static<A> && is_static<B>) {
    return Constant<int64{A::value} + B::value>{};
  } else {
    return Dynamic<gcd(factor_of<A>, factor_of<B>), A, B>{checked_sum<IndexFor<A, B>>(a, b)};
  }
}

template <class A, class B>
PLEAT_HOST_DEVICE constexpr auto times([[maybe_unused]] A a, [[maybe_unused]] B b) {
  if constexpr (is_static<A> && is_static<B>) {
    return Constant<int64{A::value} * B::value>{};
  } else if constexpr (is_constant<A, 0> || is_constant<B, 0>) {
    return Constant<0>{};
  } else {
    return Dynamic<factor_of<A> * factor_of<B>, A, B>{checked_product<IndexFor<A, B>>(a, b)};
  }
}

template <class A, class B>
PLEAT_HOST_DEVICE constexpr auto minus(A a, B b) {
  return plus(a, times(Constant<-1>{}, b));
}

template <class First = Constant<0>, class... Rest>
PLEAT_HOST_DEVICE constexpr auto sum(First first = {}, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return widen_to<int32>(first);
  } else {
    return plus(first, sum(rest...));
  }
}

template <class First = Constant<1>, class... Rest>
PLEAT_HOST_DEVICE constexpr auto product(First first = {}, Rest... rest) {
  if constexpr (sizeof...(Rest) == 0) {
    return widen_to<int32>(first);
  } else {
    return times(first, product(rest...));
  }
}

// Applies a function of two integers: at compile time, if both are static.
template <class Function, class A, class B>
PLEAT_HOST_DEVICE constexpr auto lift([[maybe_unused]] A a, [[maybe_unused]] B b) {
  if constexpr (is_static<A> && is_static<B>) {
    return Constant<Function::template of<int64>(A::value, B::value)>{};
  } else {
    return Function::template of<IndexFor<A, B>>(a, b);
  }
}

#define PLEAT_LIFTED(name, Function, expression)               \
  struct Function {                                            \
    template <class Int>                                       \
    PLEAT_HOST_DEVICE static constexpr auto of(Int a, Int b) { \
      return expression;                                       \
    }                                                          \
  };                                                           \
  template <class A, class B>                                  \
  PLEAT_HOST_DEVICE constexpr auto name(A a, B b) {            \
    return lift<Function>(a, b);                               \
  }
PLEAT_LIFTED(equal, Equal, a == b)
PLEAT_LIFTED(at_most, AtMost, a <= b)
PLEAT_LIFTED(divides, Divides, a != 0 && b % a == 0)
PLEAT_LIFTED(smaller, Smaller, lesser(a, b))
PLEAT_LIFTED(larger, Larger, greater(a, b))
PLEAT_LIFTED(quotient, Quotient, b == 0 ? 0 : a / b)
#undef PLEAT_LIFTED

template <class A, class B>
concept AnnotatedPair = Number<A> && Number<B> && (Annotated<A> || Annotated<B>);

template <char... Digits>
PLEAT_HOST_DEVICE constexpr int64 parse_decimal() {
  int64 value = 0;
  ((value = Digits == '\'' ? value : value * 10 + (Digits - '0')), ...);
  return value;
}

}  // namespace detail

template <class A, class B>
  requires detail::AnnotatedPair<A, B>
PLEAT_HOST_DEVICE constexpr auto operator+(A a, B b) {
  return detail::plus(a, b);
}
template <class A, class B>
  requires detail::AnnotatedPair<A, B>
PLEAT_HOST_DEVICE constexpr auto operator-(A a, B b) {
  return detail::minus(a, b);
}
template <class A, class B>
  requires detail::AnnotatedPair<A, B>
PLEAT_HOST_DEVICE constexpr auto operator*(A a, B b) {
  return detail::times(a, b);
}
template <int64 A, int64 B>
PLEAT_HOST_DEVICE constexpr Constant<A / B> operator/(Constant<A>, Constant<B>) {
  return {};
}
template <int64 N>
PLEAT_HOST_DEVICE constexpr Constant<-N> operator-(Constant<N>) {
  return {};
}

// A promise, checked on the host, that lets kernels use vectors.
template <int64 Factor, detail::Number T>
PLEAT_HOST_DEVICE constexpr auto multiple_of(T number) {
  static_assert(Factor > 0, "A factor must be positive.");
  PLEAT_REQUIRE(detail::divides(Constant<Factor>{}, number), "A number is not a multiple of the factor promised for it",
                nullptr, number, Factor);
  if constexpr (detail::is_static<T>) {
    return number;
  } else {
    return detail::Dynamic<Factor, T>{detail::value_of(number)};
  }
}

inline namespace literals {

template <char... Digits>
PLEAT_HOST_DEVICE constexpr auto operator""_c() {
  static_assert((((Digits >= '0' && Digits <= '9') || Digits == '\'') && ...), "A _c literal is a decimal integer.");
  return Constant<detail::parse_decimal<Digits...>()>{};
}

}  // namespace literals
}  // namespace pleat
