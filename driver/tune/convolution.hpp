#pragma once

#include "driver/input/job.hpp"
#include "subject.hpp"

namespace pleat::driver {

// One direction of a job.
std::unique_ptr<Subject> subject_of(const Job& job, const Device& device, Direction direction);

}  // namespace pleat::driver
