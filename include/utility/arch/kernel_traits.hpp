// A kernel's optional members, with their defaults.
#pragma once

#include "compiler.hpp"

namespace pleat::detail {

template <class Kernel>
inline constexpr int shared_bytes_of = 0;
template <class Kernel>
  requires requires { Kernel::shared_bytes; }
inline constexpr int shared_bytes_of<Kernel> = Kernel::shared_bytes;

template <class Kernel>
inline constexpr int min_blocks_of = 1;
template <class Kernel>
  requires requires { Kernel::min_blocks; }
inline constexpr int min_blocks_of<Kernel> = Kernel::min_blocks;

// A kernel with block_size() chooses its threads at run time, up to `threads`.
template <class Kernel>
inline constexpr bool chooses_block_size = requires(Kernel kernel) { kernel.block_size(); };

template <class Kernel>
PLEAT_HOST_DEVICE constexpr int block_size_of([[maybe_unused]] const Kernel& kernel) {
  if constexpr (chooses_block_size<Kernel>) {
    return kernel.block_size();
  } else {
    return Kernel::threads;
  }
}

// Such a kernel calls await_previous_kernel() before it touches global memory, so it may start early.
template <class Kernel>
inline constexpr bool starts_early = requires { requires Kernel::starts_early; };

}  // namespace pleat::detail
