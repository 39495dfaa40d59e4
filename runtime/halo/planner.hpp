// Whether the halo gradient takes a task, and with what strips, bundles and splits.
#pragma once

#include "../kernel.hpp"

namespace pleat::detail {

extern const OwnPlanner halo_planner;

}  // namespace pleat::detail
