// The compiled library's elementwise functions. Kernels read this too, so it has no standard header.
#pragma once

namespace pleat {

// Each is computed in fp32 and rounded once, and gives a NaN for a NaN.
enum class Function {
  // Of a.
  copy,
  negate,
  absolute,
  relu,
  gelu,
  silu,
  // Of a and b.
  add,
  subtract,
  multiply,
  divide,
  minimum,
  maximum,
};

}  // namespace pleat
