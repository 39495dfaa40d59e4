// Launching through CUDA's runtime. Host only.
#pragma once

#include <cuda_runtime.h>

#include <optional>

#include "../gpu.hpp"
#include "../kernel_traits.hpp"
#include "early_start.hpp"

namespace pleat {
namespace detail {
inline namespace on_cuda {

// A kernel whose bytes the two compilers lay out differently would read its arguments from the wrong places. nvcc
// writes a kernel's template arguments into its stub as numbers, so there the host's compiler meets the device's size.
template <class Kernel, int DeviceBytes>
struct OneLayout {
  static_assert(
      sizeof(Kernel) == DeviceBytes,
      "A kernel has one size on the host and another on the device. nvcc misplaces [[no_unique_address]] members.");
  using Void = void;
};

template <class Kernel, int Bytes = sizeof(Kernel)>
__global__ typename OneLayout<Kernel, Bytes>::Void __launch_bounds__(Kernel::threads, min_blocks_of<Kernel>)
    entry(const __grid_constant__ Kernel kernel) {
  extern __shared__ __align__(1024) char shared[];
  kernel(shared);
}

// Code for GPUs before Hopper cannot wait for the previous kernel, even where it runs on a later one.
template <class Kernel>
bool may_start_early() {
  if (!starts_early<Kernel>) return false;
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, entry<Kernel>), "load a kernel");
  return attributes.ptxVersion >= 90;
}

inline int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "find the current device");
  return device;
}

// Of the current device.
inline int multiprocessor_count() {
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, current_device()), "count the multiprocessors");
  return count;
}

// Its launch bounds say which pass of the compiler made the code that a GPU loads. Tag keeps files apart.
template <class Tag>
__global__ void __launch_bounds__(32 * (static_cast<int>(compiled_gpu) + 1)) probe() {}

template <class Tag>
Gpu current_gpu() {
  cudaFuncAttributes attributes{};
  check(cudaFuncGetAttributes(&attributes, probe<Tag>), "load a kernel");
  return static_cast<Gpu>(attributes.maxThreadsPerBlock / 32 - 1);
}

inline void queue_zeros(void* memory, int64 bytes, void* stream) {
  check(cudaMemsetAsync(memory, 0, bytes, static_cast<cudaStream_t>(stream)), "clear memory");
}

// No two contexts of a process have the same, even one after the other.
inline std::optional<uint64> current_context_id() {
  static auto* const get_id = driver_function<decltype(cuCtxGetId)>("cuCtxGetId");
  unsigned long long id = 0;
  return get_id(nullptr, &id) == CUDA_SUCCESS ? std::optional<uint64>(id) : std::nullopt;
}

// More than 48 KiB must be asked for, in each context. Asking takes a good part of a launch's time.
template <class Kernel>
void reserve_shared_memory() {
  thread_local std::optional<uint64> reserved_in;
  if (reserved_in && reserved_in == current_context_id()) return;
  check(cudaFuncSetAttribute(entry<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes_of<Kernel>),
        "reserve a kernel's shared memory");
  reserved_in = current_context_id();
}

}  // namespace on_cuda
}  // namespace detail

inline namespace on_cuda {

// Queues the kernel on a cudaStream_t of the current device.
template <class Kernel>
void launch(const Kernel& kernel, int blocks, void* stream = nullptr) {
  static_cast<void>(detail::entry<Kernel>);  // Named here first, an error in the kernel has a shorter trail.
  if (blocks == 0) return;
  static const bool starts_early = detail::may_start_early<Kernel>();
  constexpr int shared_bytes = detail::shared_bytes_of<Kernel>;
  if constexpr (shared_bytes > 48 * 1024) detail::reserve_shared_memory<Kernel>();
  cudaLaunchAttribute overlap{};
  overlap.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  overlap.val.programmaticStreamSerializationAllowed = 1;
  detail::launch_early_if_it_pays(starts_early, stream, [&](bool early) {
    const cudaLaunchConfig_t config{dim3(blocks), dim3(detail::block_size_of(kernel)),
                                    shared_bytes, static_cast<cudaStream_t>(stream),
                                    &overlap,     early ? 1U : 0U};
    detail::check(cudaLaunchKernelEx(&config, detail::entry<Kernel>, kernel), "launch a kernel");
  });
}

}  // namespace on_cuda
}  // namespace pleat
