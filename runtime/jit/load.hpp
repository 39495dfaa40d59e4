// Puts compiled code on a GPU. Each back end has its own definition.
#pragma once

#include <memory>

#include "code.hpp"

namespace pleat::detail {

// The device must be the current one. The code stays on it until the process ends, since a graph may still hold it.
// Throws Error if the device cannot run it.
std::shared_ptr<const Launcher> load(const Device& device, const Code& code);

}  // namespace pleat::detail
