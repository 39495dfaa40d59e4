// Matrix products, as BLAS has them but row-major: C = alpha * op(A) * op(B) + beta * C.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "plan.hpp"

namespace pleat {
// Where a row-major matrix lies, in elements.
struct MatrixLayout {
  bool transposed = false;         // It is stored as the transpose of what is multiplied.
  std::int64_t offset = 0;         // From its pointer to its first element.
  std::int64_t leading = 0;        // Between stored rows. 0 means no gaps.
  std::int64_t batch_stride = -1;  // -1 means that each matrix follows the last. With 0, all share one.
};

// op(A) is m by k, op(B) is k by n, and C is m by n.
struct MatrixProduct {
  std::int64_t m = 1;
  std::int64_t n = 1;
  std::int64_t k = 1;
  std::int64_t batch = 1;
  DataType type = DataType::fp32;  // Not int8.
  Math math = Math::fp32;
  MatrixLayout a{};
  MatrixLayout b{};
  MatrixLayout c{};
  float alpha = 1;  // With 0, A and B are not read.
  float beta = 0;   // With 0, the old C is not read.
  // These are for fp8, and as those of a convolution.
  std::optional<DataType> result_type{};
  Scales scales{};
};

// As those of PlanOptions.
struct GemmOptions {
  std::size_t workspace_limit = std::numeric_limits<std::size_t>::max();
  std::string kernel{};
  bool specialize = false;
  std::string db{};
};

// Device pointers, each aligned at least to its element.
struct GemmOperands {
  const void* a = nullptr;
  const void* b = nullptr;
  void* c = nullptr;
  void* workspace = nullptr;  // Aligned to 16 bytes.
  std::size_t workspace_bytes = 0;
  ScaleOperands scales{};
};

// Immutable and cheap to copy. Threads and streams may share one, each call with a workspace of its own.
class GemmPlan : public detail::AnyPlan {
 public:
  using AnyPlan::AnyPlan;
  GemmPlan(const MatrixProduct& product, const Device& device, const GemmOptions& options = {});

  // As Plan::run, it neither allocates nor synchronises.
  void run(const GemmOperands& operands, void* stream = nullptr) const;
};

std::vector<KernelVerdict> consider_kernels(const MatrixProduct& product, const Device& device,
                                            const GemmOptions& options = {});

}  // namespace pleat
