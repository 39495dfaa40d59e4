// Small helpers for reading text. Letter case is ASCII's.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pleat::driver {

std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
void replace_all(std::string& text, std::string_view from, std::string_view to);

// Empty unless all of the text is one decimal number that fits.
std::optional<std::int64_t> whole_number(std::string_view text);

// With no character that could steer a terminal.
std::string printable(std::string_view text);
// Printable, short and in quotes, for an error message.
std::string quote(std::string_view text);

}  // namespace pleat::driver
