#pragma once

#include <pleat/runtime/device.hpp>

#include "gpu_runtime.hpp"

namespace pleat::detail {

// Makes a GPU the thread's current one, and restores the old one at the end. It does nothing for the emulator.
class DeviceScope {
 public:
  explicit DeviceScope(const Device& device) {
    if (device.kind() == Device::Kind::emulator) return;
    const int current = gpu::current_device();
    // Even if it is the current one: a new thread has no context until then, and the driver's calls need one.
    if (!gpu::make_current(device.ordinal())) {
      throw Error(Error::Kind::no_device, "The device " + device.spelling() + " could not be made current.");
    }
    if (current != device.ordinal()) previous_ = current;
  }
  ~DeviceScope() {
    if (previous_ >= 0) gpu::make_current(previous_);
  }
  DeviceScope(const DeviceScope&) = delete;
  DeviceScope& operator=(const DeviceScope&) = delete;

 private:
  int previous_ = -1;
};

}  // namespace pleat::detail
