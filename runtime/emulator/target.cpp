#include "target.hpp"

#include <pleat/utility/arch/host/emulator.hpp>

#include "fault.hpp"

namespace pleat {
namespace detail::emulation {

const Target& find_target(std::string_view name) {
  if (name.empty()) return unrestricted;
  std::string names;
  for (const Target& target : known_targets) {
    if (target.name == name) return target;
    names += sentence(names.empty() ? "" : ", ", target.name);
  }
  throw Error(Error::Kind::invalid_argument, sentence("The emulator has no target '", name, "', only ", names, "."));
}

void reject_instruction() { fault("runs a matrix instruction that no target has for these operands."); }

}  // namespace detail::emulation

std::vector<std::string_view> emulator::targets() {
  std::vector<std::string_view> names;
  names.reserve(detail::emulation::known_targets.size());
  for (const auto& target : detail::emulation::known_targets) names.push_back(target.name);
  return names;
}

}  // namespace pleat
