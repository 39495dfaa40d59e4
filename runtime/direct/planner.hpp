// Whether a direct kernel takes a task, how its threads then lie, and what else is worth compiling.
#pragma once

#include "../kernel.hpp"

namespace pleat::detail {

extern const OwnPlanner depthwise_planner;
extern const OwnPlanner grouped_planner;

}  // namespace pleat::detail
