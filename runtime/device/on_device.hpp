#pragma once

#include <optional>

#include "scope.hpp"

#if defined(PLEAT_WITH_EMULATOR)
#include <pleat/utility/arch/host/emulator.hpp>
#endif

namespace pleat::detail {

// While it lives, this thread's launches go to the device.
class OnDevice {
 public:
  explicit OnDevice(const Device& device) : gpu_(device) {
#if defined(PLEAT_WITH_EMULATOR)
    if (device.kind() != Device::Kind::emulator) return;
    const emulator::Scope* outer = emulator::Scope::current();
    emulator::Options options = outer != nullptr ? outer->options() : emulator::Options{};
    options.target = device.architecture();
    emulator_.emplace(options);
#endif
  }

 private:
  DeviceScope gpu_;
#if defined(PLEAT_WITH_EMULATOR)
  std::optional<emulator::Scope> emulator_;
#endif
};

}  // namespace pleat::detail
