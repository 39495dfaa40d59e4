// Times a kernel as a network would meet it: with its operands out of the L2 cache, and without the host's overhead.
//
// Launches rotate over copies of the operands that total about 150 MB, three times an H100's L2. They are captured in
// a graph, and the median of 7 replays counts.
#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "memory.hpp"
#include "trial.hpp"

namespace pleat::driver {

// How much each of Operands' pointers points to.
struct OperandBytes {
  std::size_t input = 0, filter = 0, output_gradient = 0, bias = 0, residual = 0, result = 0, joined_input = 0;
  std::size_t norm_input = 0;

  [[nodiscard]] std::size_t total() const {
    return input + filter + output_gradient + bias + residual + result + joined_input + norm_input;
  }
};

class GpuTimer {
 public:
  GpuTimer(const Operands& operands, const OperandBytes& bytes);

  // Each gives microseconds for one call. By default a graph has 10 launches, or fewer if they are long. The number
  // is rounded up so that all copies are used alike.
  double time(const Candidate& candidate, std::optional<int> launches);
  double estimate(const Candidate& candidate);

 private:
  void reserve_workspace(std::size_t bytes);

  std::vector<Operands> sets_;  // The first is the caller's.
  std::optional<Memory> copies_;
  std::optional<Memory> workspace_;
};

}  // namespace pleat::driver
