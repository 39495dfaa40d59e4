// What the compiled library's operations have in common. Kernels read this too, so it has no standard header.
#pragma once

#include "../utility/element_table.hpp"

namespace pleat {

enum class Activation { none, relu, gelu, silu, relu6 };

// The forward pass writes activation(alpha * convolution + beta * residual + bias), rounded once. With int8, alpha and
// beta are whole numbers and the activation is none or relu.
struct Fusion {
  float alpha = 1;
  float beta = 0;  // With 0, the residual is not read.
  bool bias = false;
  Activation activation = Activation::none;
  // Each output channel also has an fp32 factor for alpha, and an fp32 addend: a batch norm in inference. Not for int8.
  bool scale_and_shift = false;

  bool operator==(const Fusion&) const = default;
};

}  // namespace pleat
