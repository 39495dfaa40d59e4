// The numbers with which convolution and GEMM rank their kernels where no record answers.
#pragma once

namespace pleat::detail {

// In cycles of one multiprocessor.
struct CostModel {
  double launch_cycles = 0;
  double memory_latency = 0;
  double cache_bytes_per_cycle = 0;
  double stream_bytes_per_cycle = 0;
  double vector_store_cycles = 0;  // For each element.
  double scalar_store_cycles = 0;
  double tile_cycles = 0;
};

struct Machine : CostModel {
  int multiprocessors;
};

}  // namespace pleat::detail
