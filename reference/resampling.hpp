// Upsampling and padding modes by their definitions: a plain convolution of a larger input.
#pragma once

#include <pleat/runtime/plan.hpp>

#include "computation.hpp"

namespace pleat::reference {

// One direction of any valid problem.
Computation define(const Convolution& problem, Direction direction, const Sources& sources, const Fusion& fusion = {});

}  // namespace pleat::reference
