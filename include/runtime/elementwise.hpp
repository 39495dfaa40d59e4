// result = function(a) or function(a, b), element by element. A copy between two formats converts a layout.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "function.hpp"
#include "plan.hpp"

namespace pleat {
struct TensorLayout {
  Shape lengths{};          // At most five.
  Format format{};          // By default row-major. Layout::nhwc puts the second dimension last, and chwn the first.
  std::int64_t offset = 0;  // The elements from its pointer to its first.
};

// Inputs are broadcast to the result as in NumPy: their lengths line up with its last ones, and a length of 1 repeats.
struct Elementwise {
  Function function = Function::copy;
  DataType type = DataType::fp32;  // Not int8 or fp8.
  TensorLayout a{};
  TensorLayout b{};  // Ignored by a function of a alone.
  TensorLayout result{};
};

// As those of PlanOptions.
struct ElementwiseOptions {
  std::string kernel{};
  bool specialize = false;
  std::string db{};
};

// Device pointers, each aligned at least to its element. The result may be an input that lies exactly as it does.
struct ElementwiseOperands {
  const void* a = nullptr;
  const void* b = nullptr;
  void* result = nullptr;
};

// Immutable and cheap to copy. Threads and streams may share one.
class ElementwisePlan : public detail::AnyPlan {
 public:
  using AnyPlan::AnyPlan;
  ElementwisePlan(const Elementwise& problem, const Device& device, const ElementwiseOptions& options = {});

  // As Plan::run, it neither allocates nor synchronises.
  void run(const ElementwiseOperands& operands, void* stream = nullptr) const;
};

std::vector<KernelVerdict> consider_kernels(const Elementwise& problem, const Device& device,
                                            const ElementwiseOptions& options = {});

}  // namespace pleat
