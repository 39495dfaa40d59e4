// Who a thread is, and how threads meet. Grids and blocks have one dimension. A warp is a wave, of 32 or 64 lanes.
#pragma once

#include "grid.hpp"
#include "target.hpp"

namespace pleat {
namespace detail {

#if PLEAT_GFX >= 12
__attribute__((device)) void wait_for_lds_counter(uint16 pending) __asm("llvm.amdgcn.s.wait.dscnt");
#endif

// Until this wave's reads and writes of the LDS are done.
PLEAT_DEVICE void await_lds() {
#if PLEAT_GFX >= 12
  wait_for_lds_counter(0);
#else
  __builtin_amdgcn_s_waitcnt(PLEAT_GFX == 11 ? 0xfc07 : 0xc07f);  // lgkmcnt(0)
#endif
}

// The bare barrier. It waits for no access to memory.
PLEAT_DEVICE void meet_waves() { __builtin_amdgcn_s_barrier(); }

}  // namespace detail

PLEAT_DEVICE int thread_index() { return static_cast<int>(__builtin_amdgcn_workitem_id_x()); }
PLEAT_DEVICE int block_index() {
  return static_cast<int>(__builtin_amdgcn_workgroup_id_y() * detail::longest_grid_row +
                          __builtin_amdgcn_workgroup_id_x());
}
PLEAT_DEVICE int block_count() {
  // A folded grid's own size is rounded up, so launch() gives the true one as the first argument.
  if (__builtin_amdgcn_grid_size_y() > 1) {
    return *(const __attribute__((address_space(4))) int*)__builtin_amdgcn_kernarg_segment_ptr();
  }
  return static_cast<int>(__builtin_amdgcn_grid_size_x() / __builtin_amdgcn_workgroup_size_x());
}

PLEAT_DEVICE void sync_block() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  detail::await_lds();  // LLVM drops the fence's own wait if only a loop's earlier pass needs it.
  detail::meet_waves();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

namespace detail {

// A barrier that orders only the LDS. On RDNA, sync_block() would also wait for the global loads in flight.
PLEAT_DEVICE void sync_lds() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  await_lds();
  meet_waves();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// Moves a value that is the same over the whole wave to a scalar register.
PLEAT_DEVICE int warp_uniform(int value) { return __builtin_amdgcn_readfirstlane(value); }

// The word of the lane whose number differs by XOR with Mask, which is below 32. The whole wave must call this.
template <int Mask>
PLEAT_DEVICE uint32 exchange_lanes(uint32 word) {
  return __builtin_amdgcn_ds_swizzle(static_cast<int>(word), Mask << 10 | 0x1f);
}

// A wave's lanes run in step, so this only keeps the compiler from moving accesses across it.
PLEAT_DEVICE void sync_warp() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// A stream's kernels never overlap.
PLEAT_DEVICE void await_previous_kernel() {}
PLEAT_DEVICE void release_next_kernel() {}

PLEAT_DEVICE float fast_exp2(float x) { return __builtin_exp2f(x); }
PLEAT_DEVICE float fast_reciprocal(float x) { return __builtin_amdgcn_rcpf(x); }

}  // namespace detail
}  // namespace pleat
