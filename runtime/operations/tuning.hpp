// What the tuner needs of GEMV and elementwise operations. Of the options, a kernel's name is ignored.
#pragma once

#include <pleat/runtime/elementwise.hpp>
#include <pleat/runtime/gemv.hpp>

#include "../tuning/configuration.hpp"
#include "../tuning/key.hpp"

namespace pleat::detail {

struct GemvTuning {
  static Key key(const MatrixVectorProduct& product, const Device& device, const GemvOptions& options);
  // The first is what runs where there is no record.
  static std::vector<Configuration> candidates(const MatrixVectorProduct& product, const Device& device,
                                               const GemvOptions& options);
  // Throws unless it can run just so.
  static GemvPlan plan(const MatrixVectorProduct& product, const Device& device, const GemvOptions& options,
                       const Configuration& configuration);
};

struct ElementwiseTuning {
  static Key key(const Elementwise& problem, const Device& device, const ElementwiseOptions& options);
  static std::vector<Configuration> candidates(const Elementwise& problem, const Device& device,
                                               const ElementwiseOptions& options);
  static ElementwisePlan plan(const Elementwise& problem, const Device& device, const ElementwiseOptions& options,
                              const Configuration& configuration);
};

// In the order of Function.
inline constexpr const char* function_names[] = {"copy", "negate",   "absolute", "relu",   "gelu",    "silu",
                                                 "add",  "subtract", "multiply", "divide", "minimum", "maximum"};

}  // namespace pleat::detail
