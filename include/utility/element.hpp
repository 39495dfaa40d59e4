// The narrow floating-point types. They only hold bits: see convert.hpp for their values.
#pragma once

#include "traits.hpp"

namespace pleat {

struct float16 {
  uint16 bits;
};
struct bfloat16 {
  uint16 bits;
};
// A float of which tensor cores read the upper 19 bits.
struct tfloat32 {
  uint32 bits;
};

// Stands for floats that are split in two, and multiplied in three tf32 products.
struct tfloat32x3 {};

// The type that sums products of T.
template <class T>
using Accumulator = detail::Choose<detail::same<T, int8> || detail::same<T, int32>, int32, float>;

}  // namespace pleat
