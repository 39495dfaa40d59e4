// One direction of a convolution, as a trial sees it.
#pragma once

#include "trial.hpp"

namespace pleat::driver {

TrialSetup setup_of(const Convolution& problem, const PlanOptions& options, bool residual_in_place);

}  // namespace pleat::driver
