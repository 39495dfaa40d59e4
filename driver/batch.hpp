// Runs one job or a list of them, and prints what comes of it.
#pragma once

#include <string>

#include "input/problem_list.hpp"

namespace pleat::driver {

// Where several apply, the greatest counts.
enum class ExitStatus { success = 0, wrong_result = 1, bad_input = 2, no_device_or_memory = 3 };

ExitStatus status_of(const Error& error);

// Its errors name the flag.
Device device_spelled(std::string_view spelling);

// `list` names the entries' file, and is empty for a job from the command line. Bad entries are reported and the rest
// still run. A missing device, a lack of memory or a GPU's fault is thrown.
ExitStatus run_batch(const Entries& entries, const std::string& list, const Flags& flags);

}  // namespace pleat::driver
