// The arithmetic that all matrix instructions share.
#pragma once

#include <array>
#include <pleat/utility/arch/host/engine.hpp>

namespace pleat::detail::emulation {

constexpr bool is_fp8(Operand operand) { return operand >= Operand::e4m3 && operand <= Operand::e5m2fnuz; }

constexpr int bytes_of(Operand operand) {
  return operand == Operand::int8 || is_fp8(operand)                   ? 1
         : operand == Operand::float16 || operand == Operand::bfloat16 ? 2
                                                                       : 4;
}

// Reads `count` elements, a multiple of 8. Every operand type, and an instruction's sum of int8 products, fits a float.
void widen_all(Operand operand, const void* elements, int count, float* wide);

using Column = std::array<float, 16>;

// sums[j] += a[i] * b[i * b_k_stride + j * b_n_stride], for i < k and j < n, which is a multiple of 4.
void multiply_add(Column* sums, const Column* a, const float* b, int n, int k, int b_n_stride, int b_k_stride);

// The same, as the tensor cores of Ada and Hopper add fp8's products. The old sum and the k products are cut towards
// zero, to the 14 leading bits of the largest of them, and their sum is cut to its own 14.
void multiply_add_in_14_bits(Column* sums, const Column* a, const float* b, int n, int k, int b_n_stride,
                             int b_k_stride);

}  // namespace pleat::detail::emulation
