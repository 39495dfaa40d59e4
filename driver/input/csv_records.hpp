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
  bool unclosed_quote = false;     // The record then ends with the line where it opens.
};

// The record at the start of the text. A quoted cell may hold delimiters, doubled quotes and line ends, but
// must close within 64 KiB of the record's start.
Record first_record(std::string_view all, char delimiter);

}  // namespace pleat::driver
