// The arithmetic that all matrix instructions share.
#pragma once

#include <array>
#include <pleat/utility/arch/host/engine.hpp>

namespace pleat::detail::emulation {

constexpr int bytes_of(Operand operand) {
  return operand == Operand::int8 ? 1 : operand == Operand::float16 || operand == Operand::bfloat16 ? 2 : 4;
}

// Reads `count` elements, a multiple of 8. Every operand type, and an instruction's sum of int8 products, fits a float.
void widen_all(Operand operand, const void* elements, int count, float* wide);

using Column = std::array<float, 16>;

// sums[j] += a[i] * b[i * b_k_stride + j * b_n_stride], for i < k and j < n, which is a multiple of 4.
void multiply_add(Column* sums, const Column* a, const float* b, int n, int k, int b_n_stride, int b_k_stride);

}  // namespace pleat::detail::emulation
