// A job's .npy files. Their arrays are in memory order, and a trial's are in logical order.
#pragma once

#include <span>

#include "harness/trial.hpp"
#include "input/job.hpp"

namespace pleat::driver {

TrialData load_data(const Job& job, const Geometry& geometry);

void save_result(const Job& job, const Geometry& geometry, Direction direction, std::span<const double> values);

}  // namespace pleat::driver
