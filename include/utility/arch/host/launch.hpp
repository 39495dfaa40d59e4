// Launching on the emulator. Link pleat::emulator; emulator.hpp has its controls.
#pragma once

#include "../gpu.hpp"
#include "../kernel_traits.hpp"
#include "engine.hpp"

namespace pleat {
namespace detail {
inline namespace on_emulator {

template <class Kernel>
const char* name_of() {
  if constexpr (requires { static_cast<const char*>(Kernel::name); }) {
    return Kernel::name;
  } else {
    return __PRETTY_FUNCTION__;  // The library cuts the type out of this.
  }
}

inline int multiprocessor_count() { return emulation::multiprocessor_count(); }

template <class Tag>
Gpu current_gpu() {
  return Gpu::portable;
}

inline void queue_zeros(void* memory, int64 bytes, void* /*stream*/) { __builtin_memset(memory, 0, bytes); }

inline TensorMap encode_tensor_map(const TensorMapShape& shape, const void* data) {
  return emulation::encode_tensor_map(shape, data);
}

}  // namespace on_emulator
}  // namespace detail

inline namespace on_emulator {

// Runs the kernel to its end. Throws Error (device_fault) for what a GPU would refuse or might get wrong.
template <class Kernel>
void launch(const Kernel& kernel, int blocks, void* /*stream*/ = nullptr) {
  static_assert(__is_trivially_copyable(Kernel), "A kernel is copied to the device as bytes.");
  detail::emulation::run({
      .name = detail::name_of<Kernel>(),
      .kernel = &kernel,
      .kernel_bytes = sizeof(Kernel),
      .call = [](const void* self, char* shared) { (*static_cast<const Kernel*>(self))(shared); },
      .blocks = blocks,
      .threads = detail::block_size_of(kernel),
      .shared_bytes = detail::shared_bytes_of<Kernel>,
      .starts_early = detail::starts_early<Kernel>,
  });
}

}  // namespace on_emulator
}  // namespace pleat
