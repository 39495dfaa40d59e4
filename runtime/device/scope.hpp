#pragma once

#include <pleat/runtime/device.hpp>

#include "gpu_runtime.hpp"

namespace pleat::detail {

// Makes a GPU the thread's current one, and leaves the thread as it was at the end. It does nothing for the emulator.
class DeviceScope {
 public:
  explicit DeviceScope(const Device& device) {
    if (device.kind() != Device::Kind::emulator) entered_ = gpu::enter(device.ordinal());
  }
  ~DeviceScope() {
    if (entered_) gpu::leave(*entered_);
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  std::optional<int> entered_;
};

}  // namespace pleat::detail
