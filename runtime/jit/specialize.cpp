#include "specialize.hpp"

#include <map>
#include <mutex>
#include <utility>

#include "../device/scope.hpp"
#include "load.hpp"

namespace pleat::detail {
namespace {

// One kernel on one device. Threads that want it together wait for the first.
struct Loading {
  std::mutex mutex;
  std::shared_ptr<const Launcher> launcher;
  std::string why_not;
};

Loading& loading_of(const Device& device, const Source& source) {
  static std::mutex mutex;
  // Never destroyed, since plans may be static too.
  static auto& all = *new std::map<std::pair<int, std::string>, Loading>;
  std::pair key(device.ordinal(), text_of(source));
  const std::scoped_lock lock(mutex);
  return all[std::move(key)];
}

// The emulator cannot load machine code. But this shows, with no GPU, that a target's kernels compile.
Specialized only_compile(const std::string& architecture, const Source& source, const std::string& db) {
  if (architecture == "portable") return {.why_not = "The portable emulator has no run-time compiler."};
  try {
    return {.why_not = "The kernel compiled for " + architecture + ", but an emulated device cannot load it.",
            .warning = code_for(architecture, source, db).warning};
  } catch (const Error& error) {
    return {.why_not = error.what()};
  }
}

}  // namespace

Specialized specialize(const Device& device, const Source& source, const std::string& db) {
  if (device.kind() == Device::Kind::emulator) return only_compile(device.architecture(), source, db);
  Loading& loading = loading_of(device, source);
  const std::scoped_lock lock(loading.mutex);
  std::string warning;
  if (loading.launcher == nullptr && loading.why_not.empty()) {
    try {
      const Code code = code_for(device.architecture(), source, db);
      warning = code.warning;
      const std::scoped_lock not_timing(gpu::timing_mutex);
      const DeviceScope scope(device);
      loading.launcher = load(device, code);
    } catch (const Error& error) {
      // The GPU's faults, such as a lack of memory, may pass. The others would only take their seconds again.
      if (error.kind() == Error::Kind::device_fault) return {.why_not = error.what(), .warning = warning};
      loading.why_not = error.what();
    }
  }
  if (loading.launcher == nullptr) return {.why_not = loading.why_not, .warning = warning};
  return {.launcher = loading.launcher, .warning = warning};
}

}  // namespace pleat::detail
