// Reads the environment. Host only.
#pragma once

#include <cstdlib>
#include <string>

namespace pleat::detail {

// A variable that is empty counts as unset.
inline std::string environment(const char* name, const std::string& fallback = {}) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? value : fallback;
}

}  // namespace pleat::detail
