// What one launch of a GEMV or an elementwise kernel does. Each tensor in it spans less than 2 GiB.
#pragma once

#include <pleat/runtime/function.hpp>
#include <pleat/utility/array.hpp>

namespace pleat::detail {

// Which tensors are contiguous along the last dimension. The others may have any strides.
enum class Contiguous {
  none,
  all,
  all_but_b,
  transposed,  // The result is, a is along the dimension before, and the function is a copy.
};

struct ElementwiseWork {
  static constexpr int rank = 5;

  Array<int, rank> lengths;
  Array<int, rank> a, b, result;  // Strides.
  Function function;
  bool swapped;  // The function's first operand is b.
  int threads;
};

// In the order of Function.
inline constexpr const char* function_names[] = {"copy", "negate",   "absolute", "relu",   "gelu",    "silu",
                                                 "add",  "subtract", "multiply", "divide", "minimum", "maximum"};

PLEAT_HOST_DEVICE constexpr bool is_binary(Function function) { return function >= Function::add; }

struct GemvWork {
  int m, k;
  int leading, x_increment, y_increment;
  float alpha, beta;
  int threads, row_lanes, splits;
};

}  // namespace pleat::detail
