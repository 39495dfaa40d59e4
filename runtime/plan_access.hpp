// What the tuner and explain() need of a convolution's plan, beyond its public face.
#pragma once

#include <pleat/runtime/plan.hpp>
#include <vector>

#include "tuning/configuration.hpp"

namespace pleat::detail {

struct Strategy;

// None of it is for the bias gradient, which has nothing to choose.
struct PlanAccess {
  // What is worth timing, the best guess first.
  static std::vector<Configuration> candidates(const Convolution& problem, const Device& device,
                                               const PlanOptions& options);
  // Why the configuration cannot run, or null. It compiles nothing.
  static const char* objection(const Convolution& problem, const Device& device, const PlanOptions& options,
                               const Configuration& configuration);
  // Throws if the configuration cannot run as the options ask.
  static Plan following(const Convolution& problem, const Device& device, const PlanOptions& options,
                        const Configuration& configuration);

  static const Strategy& strategy(const Plan& plan);
  static std::vector<Strategy> ranked(const Convolution& problem, const Device& device, const PlanOptions& options);
};

}  // namespace pleat::detail
