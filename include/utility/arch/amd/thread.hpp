// Who a thread is, and how threads meet. Grids and blocks have one dimension. A warp is a wave, of 32 or 64 lanes.
#pragma once

#include "../../traits.hpp"

namespace pleat {

PLEAT_DEVICE int thread_index() { return static_cast<int>(__builtin_amdgcn_workitem_id_x()); }
PLEAT_DEVICE int block_index() { return static_cast<int>(__builtin_amdgcn_workgroup_id_x()); }
PLEAT_DEVICE int block_count() {
  return static_cast<int>(__builtin_amdgcn_grid_size_x() / __builtin_amdgcn_workgroup_size_x());
}

PLEAT_DEVICE void sync_block() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup");
  __builtin_amdgcn_s_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup");
}

namespace detail {

// Moves a value that is the same over the whole wave to a scalar register.
PLEAT_DEVICE int warp_uniform(int value) { return __builtin_amdgcn_readfirstlane(value); }

// A wave's lanes run in step, so this only keeps the compiler from moving accesses across it.
PLEAT_DEVICE void sync_warp() {
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "wavefront");
  __builtin_amdgcn_wave_barrier();
  __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "wavefront");
}

// A stream's kernels never overlap.
PLEAT_DEVICE void await_previous_kernel() {}
PLEAT_DEVICE void release_next_kernel() {}

PLEAT_DEVICE float fast_exp(float x) { return __builtin_exp2f(x * 1.44269504F); }
PLEAT_DEVICE float fast_reciprocal(float x) { return __builtin_amdgcn_rcpf(x); }

}  // namespace detail
}  // namespace pleat
