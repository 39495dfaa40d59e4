// One rule, checked as early as its numbers allow.
#pragma once

#include "traits.hpp"

#if defined(PLEAT_HOSTED)
#include "error.hpp"
#endif

// nvcc's messages spell a string out letter by letter. Its front end prints what this function is given as it is.
#if defined(PLEAT_CUDA) && defined(PLEAT_HOSTED) && !defined(__clang__)
namespace std {
constexpr void __report_constexpr_value(const char* /*text*/) {}
}  // namespace std
#define PLEAT_SHOW(text) static_assert((::std::__report_constexpr_value(text), true))
#else
#define PLEAT_SHOW(text) static_assert(true)
#endif

namespace pleat::detail {

#if defined(PLEAT_HOSTED)
[[noreturn]] inline void throw_refusal(const char* rule, const char* dimension, int64 found, int64 other) {
  const std::string where = dimension == nullptr ? "" : std::string("dimension \"") + dimension + "\": ";
  throw Error(Error::Kind::invalid_argument,
              std::string(rule) + " (" + where + std::to_string(found) + " against " + std::to_string(other) + ").");
}
#endif

// Device code does not check: it builds only what the host has built before.
PLEAT_HOST_DEVICE void refuse([[maybe_unused]] const char* rule, [[maybe_unused]] const char* dimension,
                              [[maybe_unused]] int64 found, [[maybe_unused]] int64 other) {
#if !defined(PLEAT_DEVICE_PASS)
  throw_refusal(rule, dimension, found, other);
#endif
}

template <class Verdict>
inline constexpr bool known_to_fail = requires { requires Verdict::value == 0; };

}  // namespace pleat::detail

// On the device the condition is left out too, or the compiler would inline it only to drop it.
#if defined(PLEAT_DEVICE_PASS)
#define PLEAT_REFUSE_UNLESS(condition, rule, dimension, found, other) static_cast<void>(0)
#else
#define PLEAT_REFUSE_UNLESS(condition, rule, dimension, found, other)       \
  if (!::pleat::detail::known_to_fail<decltype(condition)> && !(condition)) \
  ::pleat::detail::refuse(rule, dimension, ::pleat::detail::value_of(found), ::pleat::detail::value_of(other))
#endif

// A static `condition` that fails stops the build. A dynamic one throws, with the dimension and both numbers.
#define PLEAT_REQUIRE(condition, rule, dimension, found, other)                  \
  static_assert(!::pleat::detail::known_to_fail<decltype(condition)>, rule "."); \
  PLEAT_REFUSE_UNLESS(condition, rule, dimension, found, other)
