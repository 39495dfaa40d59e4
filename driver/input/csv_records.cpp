#include "csv_records.hpp"

#include <algorithm>

#include "plain_text.hpp"
#include "strings.hpp"

namespace pleat::driver {
namespace {

// Where the quote that opens the text closes.
std::size_t closing_quote(std::string_view cell) {
  cell = cell.substr(0, longest_line);
  std::size_t at = cell.find('"', 1);
  while (at != none && cell.substr(at).starts_with("\"\"")) at = cell.find('"', at + 2);
  return at;
}

std::size_t after_spaces(std::string_view all, std::size_t at) {
  return std::min(all.find_first_not_of(' ', at), all.size());
}

}  // namespace

Record first_record(std::string_view all, char delimiter) {
  const auto ends_cell = [&](std::size_t at) { return at == all.size() || all[at] == delimiter || all[at] == '\n'; };
  Record record;
  for (std::size_t at = 0;; ++at) {
    at = after_spaces(all, at);
    std::string cell;
    if (all.substr(at).starts_with('"')) {
      const std::size_t close = closing_quote(all.substr(at));
      if (close != none) cell = all.substr(at + 1, close - 1);
      // Text after the closing quote of several lines means that the quote belongs to a later row.
      if (close == none || at + close > longest_line ||
          (cell.find('\n') != none && !ends_cell(after_spaces(all, at + close + 1)))) {
        return {{}, std::min(all.find('\n', at), all.size() - 1) + 1, true};
      }
      replace_all(cell, "\"\"", "\"");
      at += close + 1;
    }
    while (!ends_cell(at)) cell += all[at++];
    record.cells.emplace_back(trimmed(cell));
    if (at == all.size() || all[at] == '\n') {
      record.length = std::min(at + 1, all.size());
      return record;
    }
  }
}

}  // namespace pleat::driver
