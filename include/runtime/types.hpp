// What the compiled library's operations have in common. Kernels read this too, so it has no standard header.
#pragma once

#include "../utility/element_table.hpp"

namespace pleat {

enum class Activation { none, relu, gelu, silu, relu6, leaky_relu, hardswish, sigmoid, mish, tanh_gelu, clamp };

// How many fp32 factors an fp8 tensor has. They lie in the device's memory, so a kernel before may find them.
enum class Scale : uint8 { none, tensor, channel };

// Only for fp8. A stored input or filter times its scale is the true one, and the true result times its scale is
// stored. In a GEMM, the input is A and the filter is B.
struct Scales {
  Scale input = Scale::none;
  Scale filter = Scale::none;  // Only this may have a factor for each channel of the output, or column of C.
  Scale result = Scale::none;

  bool operator==(const Scales&) const = default;
};

struct ScaleOperands {
  const float* input = nullptr;
  const float* filter = nullptr;
  const float* result = nullptr;
};

// The forward pass writes activation(alpha * convolution + beta * residual + bias), rounded once. With int8, alpha and
// beta are whole numbers and the activation is none or relu.
struct Fusion {
  float alpha = 1;
  float beta = 0;  // With 0, the residual is not read.
  bool bias = false;
  Activation activation = Activation::none;
  // Each output channel also has an fp32 factor for alpha, and an fp32 addend: a batch norm in inference. Not for int8.
  bool scale_and_shift = false;
  Scales scales{};
  float slope = 0.01F;  // leaky_relu's, below 0.
  float lowest = -1;    // clamp's bounds.
  float highest = 1;

  bool operator==(const Fusion&) const = default;
};

}  // namespace pleat
