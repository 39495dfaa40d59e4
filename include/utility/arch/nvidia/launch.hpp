// Launching through CUDA's runtime. Host only.
#pragma once

#include <cuda.h>
#include <cuda_runtime.h>

#include "../../error.hpp"
#include "../kernel_traits.hpp"
#include "../tensor_map.hpp"

namespace pleat {
namespace detail {
inline namespace on_cuda {

template <class Kernel>
__global__ void __launch_bounds__(Kernel::threads, min_blocks_of<Kernel>) entry(const __grid_constant__ Kernel kernel) {
  extern __shared__ __align__(1024) char shared[];
  kernel(shared);
}

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw Error(Error::Kind::device_fault,
              std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status) + ".");
}

// A kernel whose bytes the two compilers lay out differently would read its arguments from the wrong places.
template <class Kernel>
bool require_one_layout() {
  size_t offset = 0;
  size_t bytes = 0;
  check(cudaFuncGetParamInfo(reinterpret_cast<const void*>(entry<Kernel>), 0, &offset, &bytes), "load a kernel");
  if (bytes == sizeof(Kernel)) return true;
  throw Error(Error::Kind::invalid_argument, "A kernel has " + std::to_string(sizeof(Kernel)) +
                                                 " bytes on the host and " + std::to_string(bytes) +
                                                 " on the device. nvcc misplaces [[no_unique_address]] members.");
}

// Of the current device.
inline int multiprocessor_count() {
  int device = 0;
  int count = 0;
  check(cudaGetDevice(&device), "find the current device");
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device), "count the multiprocessors");
  return count;
}

// Found at run time, so that programs link and start where there is no driver.
template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault), "find the tensor map encoder");
  if (function == nullptr) throw Error(Error::Kind::no_device, std::string("The CUDA driver lacks ") + name + ".");
  return reinterpret_cast<Function*>(function);
}

inline TensorMap encode_tensor_map(const TensorMapShape& shape, const void* data) {
  static auto* const encode_tiled = driver_function<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  static auto* const encode_im2col = driver_function<decltype(cuTensorMapEncodeIm2col)>("cuTensorMapEncodeIm2col");

  cuuint64_t lengths[5];
  cuuint64_t byte_strides[5];
  cuuint32_t box[5];
  cuuint32_t traversal[5];
  for (int i = 0; i < shape.rank; ++i) {
    lengths[i] = shape.lengths[i];
    byte_strides[i] = shape.strides[i] * shape.element_bytes;
    box[i] = shape.box[i];
    traversal[i] = shape.im2col && i > 0 && i < shape.rank - 1 ? shape.traversal[i - 1] : 1;
  }
  const CUtensorMapDataType type = shape.rounds_to_tf32       ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32
                                   : shape.element_bytes == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32
                                   : shape.element_bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                                                              : CU_TENSOR_MAP_DATA_TYPE_UINT8;
  TensorMap map;
  auto* encoded = reinterpret_cast<CUtensorMap*>(&map);
  void* base = const_cast<void*>(data);
  const CUresult status = shape.im2col
                              ? encode_im2col(encoded, type, shape.rank, base, lengths, byte_strides + 1,
                                              shape.lower_corner.items, shape.upper_corner.items, box[0], box[1],
                                              traversal, CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                                              CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE)
                              : encode_tiled(encoded, type, shape.rank, base, lengths, byte_strides + 1, box, traversal,
                                             CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_128B,
                                             CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) {
    throw Error(Error::Kind::device_fault, "CUDA refused a tensor map, with status " + std::to_string(status) + ".");
  }
  return map;
}

}  // namespace on_cuda
}  // namespace detail

inline namespace on_cuda {

// Queues the kernel on a cudaStream_t of the current device.
template <class Kernel>
void launch(const Kernel& kernel, int blocks, void* stream = nullptr) {
  if (blocks == 0) return;
  [[maybe_unused]] static const bool checked = detail::require_one_layout<Kernel>();
  constexpr int shared_bytes = detail::shared_bytes_of<Kernel>;
  if constexpr (shared_bytes > 48 * 1024) {
    detail::check(
        cudaFuncSetAttribute(detail::entry<Kernel>, cudaFuncAttributeMaxDynamicSharedMemorySize, shared_bytes),
        "reserve a kernel's shared memory");
  }
  cudaLaunchAttribute early{};
  early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
  early.val.programmaticStreamSerializationAllowed = 1;
  const cudaLaunchConfig_t config{dim3(blocks), dim3(Kernel::threads),
                                  shared_bytes, static_cast<cudaStream_t>(stream),
                                  &early,       detail::starts_early<Kernel> ? 1U : 0U};
  detail::check(cudaLaunchKernelEx(&config, detail::entry<Kernel>, kernel), "launch a kernel");
}

}  // namespace on_cuda
}  // namespace pleat
