#pragma once

#include <string>

#include "flags.hpp"

namespace pleat::driver {

// Refuses an output that is also an input, the list or another output, under any name. The list "-" is standard input.
void refuse_overwriting(const Flags& flags, const std::string& list = {});

}  // namespace pleat::driver
