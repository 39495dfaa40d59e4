#include "key.hpp"

namespace pleat::detail {

Hardware hardware_of(const Device& device) {
  const std::string& architecture = device.architecture();
  const char* vendor = architecture.starts_with("sm_") ? "nvidia" : architecture.starts_with("gfx") ? "amd" : "none";
  return {vendor, architecture, device.name()};
}

}  // namespace pleat::detail
