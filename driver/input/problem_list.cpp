#include "problem_list.hpp"

#include <algorithm>
#include <utility>

#include "driver/harness/text.hpp"

namespace pleat::driver {

std::vector<Entry> read_problem_list(std::string_view all, const Flags& overrides) {
  if (auto rows = read_csv_list(all, overrides)) {
    if (std::ranges::none_of(*rows, [](const Entry& row) { return row.job || !row.error.empty(); })) {
      refuse("It holds no problem: no row follows the header.");
    }
    return std::move(*rows);
  }
  std::vector<Entry> commands = read_miopen_log(all, overrides);
  if (commands.empty()) {
    refuse("It holds no problem: no line is a convolution command, or a CSV header with n, c, k, input and filter.");
  }
  return commands;
}

}  // namespace pleat::driver
