// What the tuner needs of a matrix product. Of the options, a kernel's name is ignored.
#pragma once

#include <pleat/runtime/gemm.hpp>

#include "tuning/configuration.hpp"
#include "tuning/key.hpp"

namespace pleat::detail {

struct GemmTuning {
  static Key key(const MatrixProduct& product, const Device& device, const GemmOptions& options);
  // What is worth timing, the best guess first.
  static std::vector<Configuration> candidates(const MatrixProduct& product, const Device& device,
                                               const GemmOptions& options);
  // Throws if the configuration cannot run as the options ask.
  static GemmPlan plan(const MatrixProduct& product, const Device& device, const GemmOptions& options,
                       const Configuration& configuration);
};

}  // namespace pleat::detail
