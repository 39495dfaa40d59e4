// Tensor maps from CUDA's driver. Host only, and any compiler can read it.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>

#include "../../error.hpp"
#include "../tensor_map.hpp"

namespace pleat::detail {
inline namespace on_cuda {

inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();
  throw Error(Error::Kind::device_fault,
              std::string("CUDA could not ") + action + ": " + cudaGetErrorString(status) + ".");
}

// Found at run time, so that programs link and start where there is no driver.
template <class Function>
Function* driver_function(const char* name) {
  void* function = nullptr;
  check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault), "find a function of its driver");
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
}  // namespace pleat::detail
