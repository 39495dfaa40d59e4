#pragma once

#include <span>
#include <string>

namespace pleat::driver {

struct Flag;

std::string help();
std::string help_section(const char* title, std::span<const Flag> flags);

}  // namespace pleat::driver
