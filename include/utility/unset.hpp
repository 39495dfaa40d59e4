// A value that can be left unset, so that a kernel can be a constant though its functor is not.
#pragma once

#include "traits.hpp"

namespace pleat::detail {

template <class T>
union Unset {
  char none;
  T value;

  PLEAT_HOST_DEVICE constexpr Unset() : none() {}
  PLEAT_HOST_DEVICE constexpr explicit Unset(const T& given) : value(given) {}

  // A lambda has no assignment.
  PLEAT_HOST_DEVICE void copy(const Unset& other) { __builtin_memcpy(static_cast<void*>(this), &other, sizeof(Unset)); }
};

}  // namespace pleat::detail
