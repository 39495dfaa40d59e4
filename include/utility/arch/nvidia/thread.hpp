// Who a thread is, and how threads meet. Grids and blocks have one dimension.
#pragma once

#include "../../traits.hpp"

namespace pleat {

PLEAT_DEVICE int thread_index() { return static_cast<int>(threadIdx.x); }
PLEAT_DEVICE int block_index() { return static_cast<int>(blockIdx.x); }
PLEAT_DEVICE int block_count() { return static_cast<int>(gridDim.x); }
PLEAT_DEVICE void sync_block() { __syncthreads(); }

namespace detail {

PLEAT_DEVICE int chiplet_count() { return 1; }

// Tells the compiler that a value is the same over the whole warp, all of which must call this.
PLEAT_DEVICE int warp_uniform(int value) { return __shfl_sync(~0U, value, 0); }

// The word of the lane whose number differs by XOR with Mask, which is below 32. The whole warp must call this.
template <int Mask>
PLEAT_DEVICE uint32 exchange_lanes(uint32 word) {
  return __shfl_xor_sync(~0U, word, Mask);
}

PLEAT_DEVICE void sync_warp() { __syncwarp(); }

// A barrier among `threads` threads, in whole warps. Barrier 0 is sync_block's.
PLEAT_DEVICE void sync_group(int barrier, int threads) {
  asm volatile("bar.sync %0, %1;" ::"r"(barrier), "r"(threads) : "memory");
}

// Waits until the stream's previous kernel has finished and its writes are visible.
PLEAT_DEVICE void await_previous_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait;" ::: "memory");
#endif
}

// Lets the stream's next kernel run up to its await_previous_kernel().
PLEAT_DEVICE void release_next_kernel() {
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.launch_dependents;");
#endif
}

// Both flush subnormal numbers. CUDA's __expf and __fdividef spend more instructions to keep them.
PLEAT_DEVICE float fast_exp2(float x) {
  asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}
PLEAT_DEVICE float fast_reciprocal(float x) {
  asm("rcp.approx.ftz.f32 %0, %0;" : "+f"(x));
  return x;
}

}  // namespace detail
}  // namespace pleat
