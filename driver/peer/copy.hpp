// The device's own copy, as the baseline of a kernel that only moves memory.
#pragma once

#include "peer.hpp"

namespace pleat::driver {

// cudaMemcpyAsync or hipMemcpyAsync of so many bytes, between buffers of its own.
PeerTime time_copy(const Device& device, std::size_t bytes, std::optional<int> launches);

}  // namespace pleat::driver
