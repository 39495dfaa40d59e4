// Runs what gemv() describes. Host only.
#pragma once

#include "../../utility/arch/launch.hpp"
#include "../algorithm/gemv/kernel.hpp"
#include "launch_checks.hpp"

namespace pleat {
inline namespace PLEAT_BACK_END {

// Queues one kernel on the stream, with no workspace. `threads` is the work-group size: a power of two from 32 to 512.
template <class Problem>
void launch_gemv(const Problem& problem, void* stream = nullptr, int threads = 256) {
  using Kernel = detail::TiledGemv<Problem>;
  const int64 m = problem.a.view.lengths()[0];
  const int64 k = problem.a.view.lengths()[1];
  detail::require_block_size(threads);
  detail::require_sound_gemv(problem.a, problem.x, problem.y);

  const detail::GemvPatch patch = Kernel::patch();
  const int row_lanes = patch.row_lanes(m, k, threads);
  const int blocks = detail::checked_blocks(detail::ceil_div(m, row_lanes * patch.rows));
  launch(Kernel(problem, {threads, row_lanes, 1}), blocks, stream);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat
