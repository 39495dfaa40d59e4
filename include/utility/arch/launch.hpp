// launch(kernel, blocks, stream) for whichever compiler reads this file. Host only.
//
// A kernel is a trivially copyable object that holds its own arguments:
//
//   struct Scale {
//     static constexpr int threads = 256;
//     static constexpr int shared_bytes = 0;   // optional
//     static constexpr int min_blocks = 2;     // optional: blocks that should fit one multiprocessor's registers
//     Buffer<float> values;
//     PLEAT_DEVICE void operator()(char* shared) const;   // `shared` is aligned to 1024 bytes
//   };
//
// Each back end defines launch in an inline namespace of its own, so one program can hold a GPU's and the emulator's.
#pragma once

#include "compiler.hpp"
#include "tensor_map.hpp"

#if defined(PLEAT_CUDA)
#include "nvidia/launch.hpp"
#elif defined(PLEAT_HIP)
#include "amd/launch.hpp"
#else
#include "host/launch.hpp"
#endif

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

// TMA takes its maps only from a kernel's arguments.
template <class Kernel>
struct WithMaps : Kernel {
  TensorMaps maps;

  PLEAT_DEVICE void operator()(char* shared) const { Kernel::operator()(shared, maps); }
};

// For a kernel that is called as kernel(shared, maps). A shape of rank 0 gets no map.
template <class Kernel, class Shapes>
void launch_with_maps(const Kernel& kernel, const Shapes& shapes, Array<const void*, TensorMaps::size> data, int blocks,
                      void* stream) {
  WithMaps<Kernel> whole{kernel, {}};
  for (int i = 0; i < data.size; ++i) {
    if (shapes[i].rank > 0) whole.maps[i] = encode_tensor_map(shapes[i], data[i]);
  }
  launch(whole, blocks, stream);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
