#pragma once

#include <functional>

#include "outcome.hpp"

namespace pleat::driver {

// Plans, verifies, times and saves one direction of a job, and reports each kernel's outcome as it comes.
void run_job(const Job& job, const Device& device, Direction direction, bool timed,
             const std::function<void(const Outcome&)>& report);

}  // namespace pleat::driver
