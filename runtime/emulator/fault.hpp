#pragma once

#include <pleat/utility/error.hpp>
#include <string>
#include <type_traits>

namespace pleat::detail::emulation {

// Joins words and integers.
template <class... Parts>
std::string text(Parts... parts) {
  std::string joined;
  const auto append = [&](auto part) {
    if constexpr (std::is_integral_v<decltype(part)>) {
      joined += std::to_string(part);
    } else {
      joined += part;
    }
  };
  (append(parts), ...);
  return joined;
}

// Ends the launch, which adds the kernel's name and the place.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fault(Parts... parts) {
  throw Error(Error::Kind::device_fault, text(parts...));
}

}  // namespace pleat::detail::emulation
