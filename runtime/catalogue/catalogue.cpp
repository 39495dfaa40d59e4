#include <algorithm>
#include <map>
#include <mutex>

#include "../jit/spelling.hpp"
#include "kernel.hpp"

namespace pleat::detail {
namespace {

bool runs_on(const std::string& needs, const std::string& architecture) {
  if (needs.empty()) return true;
  if (needs.starts_with("gfx")) return ("," + needs + ",").find("," + architecture + ",") != std::string::npos;
  if (!architecture.starts_with("sm_")) return false;
  return needs.ends_with("a") ? architecture == "sm_" + needs : std::stoi(architecture.substr(3)) >= std::stoi(needs);
}

DeviceKernels list_kernels(bool emulated, const std::string& architecture) {
  std::vector<Family> usable = families();
  std::erase_if(usable, [&](const Family& f) { return f.emulated != emulated || !runs_on(f.needs, architecture); });
  DeviceKernels kernels;
  for (const Family& family : usable) {
    KernelList own;
    family.list(own);
    kernels.all.insert(kernels.all.end(), own.begin(), own.end());
    const std::string successors = std::string(family.outdone_on) + "a";
    if (std::ranges::none_of(usable, [&](const Family& other) { return other.needs == successors; }))
      kernels.preferred.insert(kernels.preferred.end(), own.begin(), own.end());
  }
  return kernels;
}

}  // namespace

const DeviceKernels& kernels_of(const Device& device) {
  static std::mutex mutex;
  static std::map<std::pair<bool, std::string>, DeviceKernels> lists;
  const bool emulated = device.kind() == Device::Kind::emulator;
  const std::scoped_lock lock(mutex);
  DeviceKernels& kernels = lists[{emulated, device.architecture()}];
  if (kernels.all.empty()) kernels = list_kernels(emulated, device.architecture());
  return kernels;
}

std::string spelled_task(const Task& task) { return spelled(task); }

}  // namespace pleat::detail
