#pragma once

#include "../refusal.hpp"

namespace pleat::detail::emulation {

// Ends the launch, which adds the kernel's name and the place.
template <class... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void fault(const Parts&... parts) {
  throw Error(Error::Kind::device_fault, sentence(parts...));
}

}  // namespace pleat::detail::emulation
