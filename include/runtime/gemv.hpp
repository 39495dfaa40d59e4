// Products of a matrix and a vector, as BLAS has them but row-major: y = alpha * op(A) * x + beta * y.
#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "gemm.hpp"
#include "plan.hpp"

namespace pleat {
// Where a vector lies, in elements.
struct VectorLayout {
  std::int64_t offset = 0;     // From its pointer to its first element.
  std::int64_t increment = 1;  // At least 1.
};

// op(A) is m by k, x has k elements, and y has m.
struct MatrixVectorProduct {
  std::int64_t m = 1;
  std::int64_t k = 1;
  DataType type = DataType::fp32;  // Not int8 or fp8.
  MatrixLayout a{};                // Its batch stride is ignored.
  VectorLayout x{};
  VectorLayout y{};
  float alpha = 1;  // With 0, A and x are not read.
  float beta = 0;   // With 0, the old y is not read.
};

using GemvOptions = GemmOptions;

// Device pointers, each aligned at least to its element.
struct GemvOperands {
  const void* a = nullptr;
  const void* x = nullptr;
  void* y = nullptr;
  void* workspace = nullptr;  // Aligned to 16 bytes.
  std::size_t workspace_bytes = 0;
};

// Immutable and cheap to copy. Threads and streams may share one, each call with a workspace of its own.
class GemvPlan : public detail::AnyPlan {
 public:
  using AnyPlan::AnyPlan;
  GemvPlan(const MatrixVectorProduct& product, const Device& device, const GemvOptions& options = {});

  // As Plan::run, it neither allocates nor synchronises.
  void run(const GemvOperands& operands, void* stream = nullptr) const;
};

std::vector<KernelVerdict> consider_kernels(const MatrixVectorProduct& product, const Device& device,
                                            const GemvOptions& options = {});

}  // namespace pleat
