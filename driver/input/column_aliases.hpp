// What frameworks, papers and other drivers call a problem's parts. To ignore such a column would run another problem.
#pragma once

#include <optional>
#include <string_view>

namespace pleat::driver {

// Each takes a title in lower case.

// The column that the title seems to stand for. It is empty for a part of a problem that no column holds.
std::optional<std::string_view> column_meant_by(std::string_view title);

// True for `type`, `kernel` and the like, which as often hold something else.
bool is_vague_title(std::string_view title);

}  // namespace pleat::driver
