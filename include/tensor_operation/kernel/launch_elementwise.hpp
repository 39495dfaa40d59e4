// Runs what elementwise() or conversion() describes. Host only.
#pragma once

#include "../../utility/arch/launch.hpp"
#include "../algorithm/map/kernel.hpp"
#include "../copy/aliasing.hpp"

namespace pleat {
inline namespace PLEAT_BACK_END {

// Queues one kernel on the stream. `threads` is the work-group size: a power of two from 32 to 512.
template <class Problem>
void launch_elementwise(const Problem& problem, void* stream = nullptr, int threads = 256) {
  using Kernel = detail::MapElements<Problem>;
  detail::require_block_size(threads);
  detail::require_aligned(problem.result);
  detail::require_writable("result", problem.result);
  detail::for_each_tensor(problem.inputs, [&](const auto& input) {
    detail::require_aligned(input);
    detail::require_disjoint_or_in_place("result", problem.result, "input", input);
  });
  const Kernel kernel(problem, threads);
  launch(kernel, detail::checked_blocks(kernel.blocks()), stream);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat
