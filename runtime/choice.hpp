// Ranks the ways in which a device can run a problem.
#pragma once

#include "kernel.hpp"

namespace pleat::detail {

// A kernel with all that it needs around it. Scratch memory holds the packed filter, then the partial sums.
struct Strategy {
  const Kernel* kernel = nullptr;
  const char* objection = nullptr;
  // For one slice of the batch. Slices keep the offsets of a big problem within 32 bits.
  Task task;
  int64 slices = 1;
  int64 last_batch = 0;
  Schedule schedule;
  int64 packed_filter_bytes = 0;  // 0 if the kernel reads the filter where it is.
  int64 partial_sums_bytes = 0;
  double cycles = 0;
};

// One for each kernel of the problem's type and direction: the fastest first, and those with an objection last.
std::vector<Strategy> rank_strategies(const Convolution& problem, const Geometry& geometry, const Device& device,
                                      const PlanOptions& options);

}  // namespace pleat::detail
