#pragma once

#include <string>

namespace pleat::driver {

std::string help();

}  // namespace pleat::driver
