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

}  // namespace

const KernelList& kernels_of(const Device& device) {
  static std::mutex mutex;
  static std::map<std::pair<bool, std::string>, KernelList> lists;
  const bool emulated = device.kind() == Device::Kind::emulator;
  const std::scoped_lock lock(mutex);
  KernelList& list = lists[{emulated, device.architecture()}];
  if (list.empty()) {
    for (const Family& family : families()) {
      if (family.emulated == emulated && runs_on(family.needs, device.architecture())) family.list(list);
    }
  }
  return list;
}

std::string spelled_task(const Task& task) { return spelled(task); }

}  // namespace pleat::detail
