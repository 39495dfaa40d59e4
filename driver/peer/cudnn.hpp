// cuDNN as a baseline. It is loaded at the first call, so the driver starts without it.
#pragma once

#include <pleat/runtime/plan.hpp>
#include <string>
#include <vector>

#include "driver/harness/trial.hpp"

namespace pleat::driver {

// "cuDNN 9.19.0". Throws no_device if this build or this machine has none.
std::string cudnn_version();

// The engines that cuDNN's heuristics suggest on the current GPU, as PyTorch's autotuner takes them. None converts
// its operands to a narrower type, and fp32 uses tensor cores only with Math::tf32.
std::vector<Candidate> cudnn_engines(const Convolution& problem, Direction direction);

}  // namespace pleat::driver
