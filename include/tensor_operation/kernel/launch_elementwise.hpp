// Runs what elementwise() or conversion() describes. Host only.
#pragma once

#include "../../utility/arch/launch.hpp"
#include "map_elements.hpp"

namespace pleat {
namespace detail {

template <int... I, class... Tensors>
void require_each_aligned(const Slots<Sequence<I...>, Tensors...>& tensors) {
  (require_aligned(get<I>(tensors)), ...);
}

}  // namespace detail

inline namespace PLEAT_BACK_END {

// Queues one kernel on the stream. `threads` is the work-group size: a power of two from 32 to 512.
template <class Problem>
void launch_elementwise(const Problem& problem, void* stream = nullptr, int threads = 256) {
  using Kernel = detail::MapElements<Problem>;
  detail::require_block_size(threads);
  detail::require_aligned(problem.result);
  detail::require_each_aligned(problem.inputs);
  const Kernel kernel(problem, threads);
  launch(kernel, detail::checked_blocks(kernel.blocks()), stream);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat
