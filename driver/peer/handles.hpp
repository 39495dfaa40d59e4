// A handle of cuDNN or cuBLAS belongs to the GPU that was current when it was made.
#pragma once

#include <cuda_runtime_api.h>

#include <map>
#include <pleat/utility/error.hpp>

namespace pleat::driver {

// Null until the caller fills it. Never destroyed: CUDA may shut down before static objects do.
template <class Handle>
Handle& handle_of_current_gpu() {
  static std::map<int, Handle> handles;
  int ordinal = 0;
  if (cudaGetDevice(&ordinal) != cudaSuccess) throw Error(Error::Kind::no_device, "CUDA has no current device.");
  return handles[ordinal];
}

}  // namespace pleat::driver
