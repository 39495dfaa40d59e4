// What the compiled library's operations have in common. Kernels read this too, so it has no standard header.
#pragma once

namespace pleat {

// Sums are fp32, or int32 for int8. The output has the input's type, or int32 for int8. So has the bias.
enum class DataType { fp32, fp16, bf16, int8 };

// The least precision that fp32 products may have. A device without tf32 multiplies in fp32.
enum class Math { fp32, tf32, tf32x3 };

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
