// A prologue by its definition: a convolution of another input. A norm's gradient goes back through one.
#pragma once

#include <pleat/runtime/plan.hpp>

#include "computation.hpp"

namespace pleat::reference {

// What a plan with these options computes, but for its moments.
Computation define(const Convolution& problem, const PlanOptions& options, const Sources& sources);

}  // namespace pleat::reference
