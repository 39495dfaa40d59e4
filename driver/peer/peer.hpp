// The time of the library that Pleat is compared with.
#pragma once

#include <optional>
#include <string>

#include "driver/harness/trial.hpp"

namespace pleat::driver {

struct PeerTime {
  std::string name;  // With its version.
  std::optional<double> microseconds;
  std::string note;  // How its problem differs from Pleat's, or why it has no time.
};

// Autotunes cuDNN on the trial's own buffers, and times its best engine as the trial times any kernel.
PeerTime time_cudnn(Trial& trial, Convolution problem, const Device& device, const PlanOptions& options,
                    std::optional<int> launches);

}  // namespace pleat::driver
