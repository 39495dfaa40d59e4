// Launching through HIP's runtime. Host only.
#pragma once

#include <hip/hip_runtime_api.h>

#include "../../error.hpp"
#include "../kernel_traits.hpp"

namespace pleat {
namespace detail {
inline namespace on_hip {

// Whether this pass of the compiler makes code for one of `gpus`, such as "gfx90a,gfx942".
constexpr bool compiling_for([[maybe_unused]] const char* gpus) {
#if defined(PLEAT_DEVICE_PASS)
  for (; *gpus != '\0'; ++gpus) {
    if (__builtin_strncmp(gpus, __amdgcn_processor__, sizeof(__amdgcn_processor__) - 1) == 0) return true;
  }
#endif
  return false;
}

// HIP may refuse a program in which any file lacks code for the GPU at hand. So a file for some GPUs is compiled for
// all, and PLEAT_KERNELS_FOR names those that get more than empty kernels.
#if defined(PLEAT_KERNELS_FOR)
constexpr bool compiles_kernels = compiling_for(PLEAT_KERNELS_FOR);
#else
constexpr bool compiles_kernels = true;
#endif

// The compiler budgets registers by the waves on one SIMD. Four SIMDs share a block.
#if defined(__GFX10__) || defined(__GFX11__) || defined(__GFX12__) || defined(__gfx1030__)
constexpr int lanes_of_four_simds = 4 * 32;
#else
constexpr int lanes_of_four_simds = 4 * 64;
#endif
template <class Kernel>
constexpr int min_waves_of = (min_blocks_of<Kernel> * Kernel::threads + lanes_of_four_simds - 1) / lanes_of_four_simds;

template <class Kernel>
__attribute__((global, amdgpu_flat_work_group_size(chooses_block_size<Kernel> ? 1 : Kernel::threads, Kernel::threads),
               amdgpu_waves_per_eu(min_waves_of<Kernel>))) void
entry(const Kernel kernel) {
  if constexpr (!compiles_kernels) {
    __builtin_trap();
  } else if constexpr (shared_bytes_of<Kernel> == 0) {
    kernel(nullptr);
  } else {
    // Static, so that the compiler knows the occupancy that it allows.
    __attribute__((shared, aligned(1024))) char shared[shared_bytes_of<Kernel>];
    kernel(shared);
  }
}

inline void check(hipError_t status, const char* action) {
  if (status == hipSuccess) return;
  static_cast<void>(hipGetLastError());
  throw Error(Error::Kind::device_fault,
              std::string("HIP could not ") + action + ": " + hipGetErrorString(status) + ".");
}

// Of the current device.
inline int multiprocessor_count() {
  int device = 0;
  int count = 0;
  check(hipGetDevice(&device), "find the current device");
  check(hipDeviceGetAttribute(&count, hipDeviceAttributeMultiprocessorCount, device), "count the multiprocessors");
  return count;
}

}  // namespace on_hip
}  // namespace detail

inline namespace on_hip {

// Queues the kernel on a hipStream_t of the current device.
template <class Kernel>
void launch(const Kernel& kernel, int blocks, void* stream = nullptr) {
  if (blocks == 0) return;
  void* arguments[] = {const_cast<Kernel*>(&kernel)};
  detail::check(hipLaunchKernel(reinterpret_cast<const void*>(&detail::entry<Kernel>), dim3(blocks),
                                dim3(detail::block_size_of(kernel)), arguments, 0, static_cast<hipStream_t>(stream)),
                "launch a kernel");
}

}  // namespace on_hip
}  // namespace pleat
