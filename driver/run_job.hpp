#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "outcome.hpp"

namespace pleat::driver {

// Compiles the jobs' specialised kernels on every core, so that their plans find them loaded.
void compile_ahead(const std::vector<std::pair<Job, const Device*>>& jobs);

// Plans, verifies, times and saves one direction of a job, and reports each kernel's outcome as it comes.
void run_job(const Job& job, const Device& device, Direction direction, bool timed,
             const std::function<void(const Outcome&)>& report);

}  // namespace pleat::driver
