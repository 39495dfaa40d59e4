// The problems in a CSV list or a MIOpen log.
#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "job.hpp"

namespace pleat::driver {

// A line that gave a job, an error or a warning.
struct Entry {
  std::size_t line = 0;
  std::optional<Job> job{};
  std::string error{};
  std::string warning{};
};

// Each takes what read_plain_text() gives, and flags that override each line's.

// Empty if the text has no header.
std::optional<std::vector<Entry>> read_csv_list(std::string_view all, const Flags& overrides);

// Each distinct problem and direction comes once.
std::vector<Entry> read_miopen_log(std::string_view all, const Flags& overrides);

// Either of them. Throws if there is no problem in the text, good or bad.
std::vector<Entry> read_problem_list(std::string_view all, const Flags& overrides);

}  // namespace pleat::driver
