#include "key.hpp"

#include <array>

namespace pleat::detail {

std::string type_name(DataType type, Math math) {
  constexpr std::array types{"fp32", "fp16", "bf16", "int8"};
  constexpr std::array maths{"fp32", "tf32", "tf32x3"};
  return type == DataType::fp32 ? maths.at(static_cast<std::size_t>(math)) : types.at(static_cast<std::size_t>(type));
}

Hardware hardware_of(const Device& device) {
  const std::string& architecture = device.architecture();
  const char* vendor = architecture.starts_with("sm_") ? "nvidia" : architecture.starts_with("gfx") ? "amd" : "none";
  return {vendor, architecture, device.name()};
}

}  // namespace pleat::detail
