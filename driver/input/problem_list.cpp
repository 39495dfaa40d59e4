#include "problem_list.hpp"

#include <utility>

#include "driver/harness/text.hpp"

namespace pleat::driver {

void read_problem_list(std::string_view all, const Flags& overrides, const EntryVisitor& visit) {
  bool has_problem = false;
  const EntryVisitor note_and_visit = [&](Entry entry) {
    has_problem = has_problem || entry.job || !entry.error.empty();
    visit(std::move(entry));
  };
  if (read_csv_list(all, overrides, note_and_visit)) {
    if (!has_problem) refuse("It holds no problem: no row follows the header.");
    return;
  }
  read_miopen_log(all, overrides, note_and_visit);
  if (!has_problem) {
    refuse("It holds no problem: no line is a convolution command, or a CSV header with n, c, k, input and filter.");
  }
}

std::vector<Entry> read_problem_list(std::string_view all, const Flags& overrides) {
  std::vector<Entry> entries;
  read_problem_list(all, overrides, [&](Entry entry) {
    if (entry.job || !entry.error.empty()) entries.push_back(std::move(entry));
  });
  return entries;
}

}  // namespace pleat::driver
