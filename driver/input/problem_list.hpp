// The problems in a CSV list or a MIOpen log.
#pragma once

#include <cstddef>
#include <functional>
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
  bool skip_if_repeated = false;  // A log repeats its problems by chance, and a CSV list on purpose.
};

// Entries are handed over one at a time, because a job takes a hundred times the memory of its row.
using EntryVisitor = std::function<void(Entry)>;
// Each call goes through the same entries, in order.
using Entries = std::function<void(const EntryVisitor&)>;

// Each takes what read_plain_text() gives, and flags that override each line's.

// False if the text has no header.
bool read_csv_list(std::string_view all, const Flags& overrides, const EntryVisitor& visit);

void read_miopen_log(std::string_view all, const Flags& overrides, const EntryVisitor& visit);

// Either of them. Throws if there is no problem in the text, good or bad.
void read_problem_list(std::string_view all, const Flags& overrides, const EntryVisitor& visit);
// The same without warnings, all at once, for a list that is known to be short.
std::vector<Entry> read_problem_list(std::string_view all, const Flags& overrides);

}  // namespace pleat::driver
