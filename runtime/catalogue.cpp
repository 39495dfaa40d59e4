#include "catalogue.hpp"

#include <map>
#include <mutex>

#include "refusal.hpp"

namespace pleat::detail {
namespace {

bool runs_on(const std::string& needs, const std::string& architecture) {
  if (needs.empty()) return true;
  if (needs.starts_with("gfx")) return ("," + needs + ",").find("," + architecture + ",") != std::string::npos;
  if (!architecture.starts_with("sm_")) return false;
  return needs.ends_with("a") ? architecture == "sm_" + needs : std::stoi(architecture.substr(3)) >= std::stoi(needs);
}

std::string name_of(Role role, Reading reading, int bytes) {
  constexpr const char* of_activations[] = {"scalars", "runs", "channels", "pixels"};
  constexpr const char* of_matrices[] = {"scalars", "runs", "k", "rows"};
  const std::string name = (role == Role::product ? of_matrices : of_activations)[static_cast<int>(reading)];
  return has_vectors(reading) && bytes != 16 ? sentence(name, bytes, "b") : name;
}

}  // namespace

std::string name_of(const Kernel& kernel) {
  const Variant& variant = kernel.variant;
  const GemmTile& tile = kernel.config.tile;
  std::string name = sentence(kernel.atom, "_", tile.m, "x", tile.n, "x", tile.k, "_");
  if (variant.any_filter && kernel.planner == nullptr) {
    name += "portable";
  } else if (variant.role == Role::product && variant.tma) {
    name += "either";
  } else {
    name += name_of(variant.role, variant.reading, variant.vector_bytes);
    if (variant.partner != variant.reading) name += "_" + name_of(variant.role, variant.partner, variant.partner_bytes);
  }
  if (variant.rank != 3) name += sentence("_", variant.rank, "d");
  if (variant.tap_columns) name += "_columns";
  if (variant.shifts) name += "_shifts";
  constexpr const char* recasts[] = {"", "_bundled", "_folded", "_spread", "_paired"};
  name += recasts[static_cast<int>(variant.recast)];
  if (kernel.config.loaders_take_turns) name += "_turns";
  if (variant.tma) name += "_tma";
  if (variant.wide) name += "_wide";
  return name;
}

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
    for (Kernel& kernel : list) kernel.name = name_of(kernel);
  }
  return list;
}

}  // namespace pleat::detail
