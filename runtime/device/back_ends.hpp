// For functions that come in pairs: NAME_on_emulator and NAME_on_gpu. A build has the first, the second, or both.
#pragma once

#include <pleat/runtime/device.hpp>

#if !defined(PLEAT_WITH_CUDA) && !defined(PLEAT_WITH_HIP)
#define PLEAT_ON_BACK_END(device, name, ...) (static_cast<void>(device), name##_on_emulator(__VA_ARGS__))
#elif !defined(PLEAT_WITH_EMULATOR)
#define PLEAT_ON_BACK_END(device, name, ...) (static_cast<void>(device), name##_on_gpu(__VA_ARGS__))
#else
#define PLEAT_ON_BACK_END(device, name, ...) \
  ((device).kind() == Device::Kind::emulator ? name##_on_emulator : name##_on_gpu)(__VA_ARGS__)
#endif
