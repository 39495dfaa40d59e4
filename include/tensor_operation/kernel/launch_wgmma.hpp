// launch_gemm() for the atom Wgmma, on sm_90a. Host only.
#pragma once

#include "../../utility/arch/launch.hpp"
#include "launch_checks.hpp"
#include "specialized_gemm.hpp"

namespace pleat {
inline namespace PLEAT_BACK_END {

// The loaders' threads copy both operands, asynchronously where their views have vectors.
template <class Atom,
          GemmConfig Config =
              GemmConfig{.tile = {128, 128, (Atom::keeps_remainders ? 2 : 4) * Atom::k}, .warps = {2, 1}, .stages = 4},
          class Problem>
  requires Atom::asynchronous
void launch_gemm(const Problem& problem, void* stream = nullptr) {
  using Part = detail::PartOf<Problem>;
  using FeedA = detail::ThreadFeed<Atom, Config, typename Part::A, Config.tile.m, Config.a_lanes>;
  using FeedB = detail::ThreadFeed<Atom, Config, typename Part::B, Config.tile.n, Config.b_lanes>;
  detail::require_consistent(problem);
  const detail::SpecializedGemm<Atom, Config, Problem, FeedA, FeedB> kernel(
      problem, {}, {}, detail::alignment_of(problem.part(0).c.data));
  detail::launch_with_maps(kernel, Array<detail::TensorMapShape, 2>{}, {},
                           kernel.blocks(detail::multiprocessor_count()), stream);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat
