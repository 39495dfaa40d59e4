// The cells of a CSV list that hold a word: a type, a layout or a direction.
#pragma once

#include <string_view>

#include "csv_header.hpp"
#include "flags.hpp"

namespace pleat::driver {

void set_word(Flags& flags, const Column& column, std::string_view cell);

// Refuses a cell of an ignored column, such as `type`, that speaks of the problem after all.
void check_vague_cell(std::string_view title, std::string_view cell);

}  // namespace pleat::driver
