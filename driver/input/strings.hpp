// Small helpers for reading text. Letter case is ASCII's.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pleat::driver {

inline constexpr std::size_t none = std::string_view::npos;

std::string lower_case(std::string_view text);
// In lower case, and with ASCII for the full-width letters and digits of an East Asian keyboard.
std::string folded(std::string_view text);
std::string_view trimmed(std::string_view text);
std::vector<std::string_view> split(std::string_view text, char separator);
void replace_all(std::string& text, std::string_view from, std::string_view to);

// Empty unless all of the text is one decimal number that fits.
std::optional<std::int64_t> whole_number(std::string_view text);

// The names are in the order of the enum.
template <class Enum, class Names>
Enum enum_named(const Names& names, std::string_view name) {
  return static_cast<Enum>(std::ranges::find(names, name) - names.begin());
}

// With a ? for each byte that is not UTF-8, and for each character that could steer a terminal and is not `spared`.
std::string printable(std::string_view text, std::string_view spared = {});
// Printable, short and in quotes, for an error message.
std::string quote(std::string_view text);

}  // namespace pleat::driver
