// Splits CSV into cells, whatever they mean.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace pleat::driver {

struct Record {
  std::vector<std::string> cells;  // Unquoted and trimmed.
  std::size_t length = 0;          // In bytes, with the line's end.
  bool unclosed_quote = false;     // The record is then the first line alone.
};

// The record at the start of the text. A quoted cell may hold delimiters, doubled quotes and line ends.
Record first_record(std::string_view all, char delimiter);

}  // namespace pleat::driver
