// What HIP 5.2's <hip/hip_runtime.h> expects of an older clang and its device libraries. Pleat's own headers need none
// of it.
#pragma once

#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__)
#define __AMDGCN_WAVEFRONT_SIZE 32
#else
#define __AMDGCN_WAVEFRONT_SIZE 64
#endif

// This rocPRIM does not know that these GPUs lack gfx9's broadcasts between lanes.
#if defined(__GFX11__) || defined(__GFX12__)
#define ROCPRIM_DISABLE_DPP
#define ROCPRIM_DETAIL_USE_DPP false
#endif

#define PLEAT_SUPPLY extern "C" __attribute__((device, always_inline)) inline
#define PLEAT_ALONG(axis, builtin) ((axis) == 0 ? builtin##_x() : (axis) == 1 ? builtin##_y() : builtin##_z())

PLEAT_SUPPLY unsigned long __ockl_get_local_id(unsigned axis) {
  return PLEAT_ALONG(axis, __builtin_amdgcn_workitem_id);
}
PLEAT_SUPPLY unsigned long __ockl_get_group_id(unsigned axis) {
  return PLEAT_ALONG(axis, __builtin_amdgcn_workgroup_id);
}
PLEAT_SUPPLY unsigned long __ockl_get_local_size(unsigned axis) {
  return PLEAT_ALONG(axis, __builtin_amdgcn_workgroup_size);
}
PLEAT_SUPPLY unsigned long __ockl_get_num_groups(unsigned axis) {
  return PLEAT_ALONG(axis, __builtin_amdgcn_grid_size) / __ockl_get_local_size(axis);
}

#undef PLEAT_ALONG
#undef PLEAT_SUPPLY

// The strongest fence serves for every order and scope. HIP declares it with types of its own, so only the symbol is
// the same.
__attribute__((device)) void pleat_fence(unsigned, int, int) __asm("__atomic_work_item_fence");
__attribute__((device, used, always_inline)) inline void pleat_fence(unsigned, int, int) {
  __builtin_amdgcn_fence(__ATOMIC_SEQ_CST, "");
}

__attribute__((device, always_inline)) inline _Float16 __llvm_amdgcn_rcp_f16(_Float16 x) { return 1 / x; }
template <class Pair>
__attribute__((device, always_inline)) Pair __llvm_amdgcn_rcp_2f16(Pair x) {
  return 1 / x;
}
