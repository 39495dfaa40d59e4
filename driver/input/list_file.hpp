// A list or a log, by its path. "-" is standard input.
#pragma once

#include "problem_list.hpp"

namespace pleat::driver {

// As a message should name it.
std::string list_name(const std::string& path);

// Its errors name the list.
std::vector<Entry> read_list_file(const std::string& path, const Flags& overrides);

}  // namespace pleat::driver
