// Launching through HIP's runtime. Host only.
#pragma once

#include <hip/hip_runtime_api.h>

#include "../../error.hpp"
#include "../gpu.hpp"
#include "../kernel_traits.hpp"
#include "thread.hpp"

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

template <class Kernel>
constexpr int min_waves_of = waves_on_a_simd(min_blocks_of<Kernel> * Kernel::threads);

template <class Kernel>
struct Launch {
  int blocks;  // It comes first, for block_count().
  Kernel kernel;
};

template <class Kernel>
__attribute__((global, amdgpu_flat_work_group_size(chooses_block_size<Kernel> ? 1 : Kernel::threads, Kernel::threads),
               amdgpu_waves_per_eu(min_waves_of<Kernel>))) void
entry(const Launch<Kernel> launch) {
  if (block_index() >= launch.blocks) return;
  if constexpr (!compiles_kernels) {
    __builtin_trap();
  } else if constexpr (shared_bytes_of<Kernel> == 0) {
    launch.kernel(nullptr);
  } else {
    // Static, so that the compiler knows the occupancy that it allows.
    __attribute__((shared, aligned(1024))) char shared[shared_bytes_of<Kernel>];
    launch.kernel(shared);
  }
}

inline void check(hipError_t status, const char* action) {
  if (status == hipSuccess) return;
  static_cast<void>(hipGetLastError());
  throw Error(Error::Kind::device_fault,
              std::string("HIP could not ") + action + ": " + hipGetErrorString(status) + ".");
}

inline int current_device() {
  int device = 0;
  check(hipGetDevice(&device), "find the current device");
  return device;
}

inline int multiprocessor_count() {
  int count = 0;
  check(hipDeviceGetAttribute(&count, hipDeviceAttributeMultiprocessorCount, current_device()),
        "count the multiprocessors");
  return count;
}

template <class Tag>
Gpu current_gpu() {
  hipDeviceProp_t properties{};
  check(hipGetDeviceProperties(&properties, current_device()), "describe a device");
  return amd_gpu_named(properties.gcnArchName);
}

inline void queue_zeros(void* memory, int64 bytes, void* stream) {
  check(hipMemsetAsync(memory, 0, bytes, static_cast<hipStream_t>(stream)), "clear memory");
}

}  // namespace on_hip
}  // namespace detail

inline namespace on_hip {

// Queues the kernel on a hipStream_t of the current device.
template <class Kernel>
void launch(const Kernel& kernel, int blocks, void* stream = nullptr) {
  if (blocks == 0) return;
  detail::Launch<Kernel> argument{blocks, kernel};
  void* arguments[] = {&argument};
  const detail::FoldedGrid grid = detail::folded_grid(blocks);
  detail::check(hipLaunchKernel(reinterpret_cast<const void*>(&detail::entry<Kernel>), dim3(grid.columns, grid.rows),
                                dim3(detail::block_size_of(kernel)), arguments, 0, static_cast<hipStream_t>(stream)),
                "launch a kernel");
}

}  // namespace on_hip
}  // namespace pleat
