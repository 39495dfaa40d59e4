// Guesses how long a kernel takes, from the shape alone. It only has to put kernels in order.
#pragma once

#include "kernel.hpp"

namespace pleat::detail {

// The matrix product of one part.
struct GemmShape {
  int64 m;
  int64 n;
  int64 k;
};

GemmShape gemm_shape(const Task& task, const Schedule& schedule);

// In cycles, with the reduction of the schedule's splits.
double estimate_cycles(const Kernel& kernel, const Task& task, const Schedule& schedule, const Machine& machine);

double estimate_packing_cycles(int64 bytes, const Machine& machine);

}  // namespace pleat::detail
