// A list or a log, by its path. "-" is standard input.
#pragma once

#include "problem_list.hpp"

namespace pleat::driver {

// As a message should name it.
std::string list_name(const std::string& path);

// Reads the file once. Its errors name the list, and so do those that come of going through it.
Entries read_list_file(const std::string& path, const Flags& overrides);

}  // namespace pleat::driver
