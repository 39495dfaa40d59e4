#include "specialize.hpp"

#include <map>
#include <mutex>
#include <utility>

#include "../device/scope.hpp"
#include "load.hpp"

namespace pleat::detail {
namespace {

// One kernel on one device. Threads that want it together wait for the first.
struct Slot {
  std::mutex mutex;
  std::shared_ptr<const Launcher> launcher;
  std::string why_not;
};

Slot& slot_of(const Device& device, const Source& source) {
  static std::mutex mutex;
  // Never destroyed, since plans may be static too.
  static auto& slots = *new std::map<std::pair<int, std::string>, Slot>;
  std::pair key(device.ordinal(), text_of(source));
  const std::scoped_lock lock(mutex);
  return slots[std::move(key)];
}

class Shared final : public Launcher {
 public:
  explicit Shared(std::shared_ptr<const Launcher> launcher) : launcher_(std::move(launcher)) {}
  void launch(const Pointers& pointers, void* stream) const override { launcher_->launch(pointers, stream); }

 private:
  std::shared_ptr<const Launcher> launcher_;
};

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
  Slot& slot = slot_of(device, source);
  const std::scoped_lock lock(slot.mutex);
  std::string warning;
  if (slot.launcher == nullptr && slot.why_not.empty()) {
    try {
      const Code code = code_for(device.architecture(), source, db);
      warning = code.warning;
      const std::scoped_lock not_timing(gpu::timing_mutex);
      const DeviceScope scope(device);
      slot.launcher = load(device, code);
    } catch (const Error& error) {
      // The GPU's faults, such as a lack of memory, may pass. The others would only take their seconds again.
      if (error.kind() == Error::Kind::device_fault) return {.why_not = error.what(), .warning = warning};
      slot.why_not = error.what();
    }
  }
  if (slot.launcher == nullptr) return {.why_not = slot.why_not, .warning = warning};
  return {.launcher = std::make_unique<Shared>(slot.launcher), .warning = warning};
}

}  // namespace pleat::detail
