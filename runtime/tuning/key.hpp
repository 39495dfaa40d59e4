// What a tuning record is filed under.
#pragma once

#include <compare>
#include <pleat/runtime/device.hpp>
#include <pleat/runtime/types.hpp>
#include <string>

namespace pleat::detail {

// Stores outlive builds, so the spelling of a problem must never change. Leave out whatever has its usual value.
struct Key {
  std::string operation{};  // "conv_fwd", "gemm", "gemv", "elementwise" and so on.
  std::string type{};       // As the table of elements names it.
  std::string layout{};     // "NHWC", "NT".
  std::string problem{};    // "m4096 n4096 k4096".
  bool specialized = false;

  auto operator<=>(const Key&) const = default;
};

// From the widest to the narrowest. Shipped defaults leave the narrower ones empty.
struct Hardware {
  std::string vendor{};
  std::string architecture{};
  std::string device{};

  auto operator<=>(const Hardware&) const = default;
};

// An emulated target has its architecture's vendor, and a name of its own.
Hardware hardware_of(const Device& device);

}  // namespace pleat::detail
