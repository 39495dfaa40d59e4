// pleat tune.
#pragma once

#include <span>
#include <string>

#include "driver/batch.hpp"

namespace pleat::driver {

// The words after "tune".
ExitStatus tune(std::span<const std::string> words);

}  // namespace pleat::driver
