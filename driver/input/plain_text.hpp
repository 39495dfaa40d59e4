// Text files, however they were saved.
#pragma once

#include <cstddef>
#include <iosfwd>
#include <string>

namespace pleat::driver {

inline constexpr std::size_t longest_file = std::size_t{64} << 20;
inline constexpr std::size_t longest_line = std::size_t{64} << 10;

// Reads UTF-8, UTF-16 or Windows-1252 with any line ends, and gives UTF-8 whose lines end in \n. Byte-order marks,
// zero-width spaces and a terminal's colour codes are dropped, and no-break spaces become plain ones.
std::string read_plain_text(std::istream& stream);

}  // namespace pleat::driver
