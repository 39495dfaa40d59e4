// An atom for float16 that every GPU of the compiler's vendor has. docs/blocks.md lists those of particular GPUs.
#pragma once

#include <pleat/utility/arch/compiler.hpp>

#if defined(PLEAT_HIP)
#include <pleat/tensor_operation/atom/dot.hpp>
#else
#include <pleat/tensor_operation/atom/mma_sync.hpp>
#endif

namespace example {

#if defined(PLEAT_HIP)
using Atom = pleat::Dot<pleat::float16>;
inline constexpr int most_stages = 2;
#else
using Atom = pleat::MmaSync<pleat::float16>;
inline constexpr int most_stages = 4;
#endif

}  // namespace example
