// Runs a Gemm or a convolution with an atom, a configuration and a pipeline of your choice. Host only.
//
// Include the atom's header beside this one. With Wgmma, that is kernel/launch_wgmma.hpp.
#pragma once

#include "../../utility/arch/launch.hpp"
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

}  // namespace PLEAT_BACK_END
}  // namespace pleat
