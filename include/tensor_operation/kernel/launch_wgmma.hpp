// launch_gemm() for the atom Wgmma, on sm_90a. Host only.
#pragma once

#include "../../utility/arch/launch.hpp"
#include "../algorithm/hopper/kernel.hpp"
#include "launch_checks.hpp"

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
  using LoaderA = detail::ThreadLoader<Atom, Config, typename Part::A, Config.tile.m, Config.a_lanes>;
  using LoaderB = detail::ThreadLoader<Atom, Config, typename Part::B, Config.tile.n, Config.b_lanes>;
  static_assert(!Config.split_k, "launch_gemm() has no workspace to split a sum in. prepare() has.");
  static_assert(Config.teams == 1, "Teams need tiles that are all alike, which only prepare() can check.");
  detail::require_consistent(problem);
  const detail::HopperGemm<Atom, Config, Problem, LoaderA, LoaderB> kernel(
      problem, {}, {}, detail::alignment_of(problem.part(0).c.data));
  detail::launch_with_maps(kernel, kernel.map_shapes(), {}, kernel.blocks(detail::multiprocessor_count()), stream);
}

// The build has already failed: see view/mistakes.hpp.
template <class Atom, GemmConfig Config = GemmConfig{}, class Fault>
  requires Atom::asynchronous
void launch_gemm(const detail::Refused<Fault>& /*problem*/, void* /*stream*/ = nullptr) {}

}  // namespace PLEAT_BACK_END
}  // namespace pleat
