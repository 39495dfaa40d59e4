// Runs a Gemm or a convolution with an atom, a configuration and a pipeline of your choice. Host only.
//
// Include the atom's header beside this one. With Wgmma, that is kernel/launch_wgmma.hpp.
#pragma once

#include "../../utility/arch/launch.hpp"
#include "../copy/computed.hpp"
#include "launch_checks.hpp"
#include "tiled_gemm.hpp"

namespace pleat {
inline namespace PLEAT_BACK_END {

// Queues one kernel on the stream. It allocates nothing. A plain C++ compiler runs it in the emulator.
template <concepts::Atom Atom, GemmConfig Config = GemmConfig{},
          template <class, GemmConfig, class, class> class Loop = Buffered, class Problem>
void launch_gemm(const Problem& problem, void* stream = nullptr) {
  static_assert(!Config.split_k, "launch_gemm() has no workspace to split a sum in. prepare() has.");
  detail::require_consistent(problem);
  const detail::TiledGemm<Atom, Config, Problem, Loop> kernel(problem, detail::alignment_of(problem.part(0).c.data));
  launch(kernel, kernel.blocks(), stream);
}

// The same call with a mistake in it: see view/mistakes.hpp.
template <concepts::Atom Atom, GemmConfig Config = GemmConfig{},
          template <class, GemmConfig, class, class> class Loop = Buffered, class Problem>
  requires detail::is_fault<detail::FaultInTile<Atom, Config>>
detail::Refused<detail::FaultInTile<Atom, Config>> launch_gemm(const Problem& /*problem*/, void* /*stream*/ = nullptr) {
  return {};
}
template <concepts::Atom Atom, GemmConfig Config = GemmConfig{},
          template <class, GemmConfig, class, class> class Loop = Buffered, class Fault>
void launch_gemm(const detail::Refused<Fault>& /*problem*/, void* /*stream*/ = nullptr) {}

}  // namespace PLEAT_BACK_END
}  // namespace pleat
