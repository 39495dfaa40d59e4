#include "strings.hpp"

#include <algorithm>
#include <charconv>
#include <locale>
#include <memory>
#include <utility>

namespace pleat::driver {
namespace {

// Controls, line and paragraph separators, and what sets the direction of text.
bool steers_terminal(char32_t code) {
  const auto within = [&](char32_t first, char32_t last) { return first <= code && code <= last; };
  return code < ' ' || within(0x7f, 0x9f) || code == 0x61c || within(0x200e, 0x200f) || within(0x2028, 0x202e) ||
         within(0x2066, 0x206f);
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string lowered(text);
  for (char& c : lowered) c = 'A' <= c && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lowered;
}

std::string folded(std::string_view text) {
  std::string narrow;
  for (std::size_t i = 0; i < text.size(); ++i) {
    // U+FF01 to U+FF5E are ! to ~.
    const int half = text.substr(i).starts_with("\xef\xbc") ? 0 : text.substr(i).starts_with("\xef\xbd") ? 1 : -1;
    const int ascii = half >= 0 && i + 2 < text.size() ? ' ' + 64 * half + (text[i + 2] & 63) : 0;
    const bool is_wide = '!' <= ascii && ascii <= '~';
    narrow += is_wide ? static_cast<char>(ascii) : text[i];
    i += is_wide ? 2 : 0;
  }
  return lower_case(narrow);
}

std::string_view trimmed(std::string_view text) {
  constexpr std::string_view blanks = " \t\n";
  const std::size_t first = text.find_first_not_of(blanks);
  return first == std::string_view::npos ? "" : text.substr(first, text.find_last_not_of(blanks) + 1 - first);
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> parts;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    parts.push_back(text.substr(0, end));
    text.remove_prefix(end + 1);
  }
  parts.push_back(text);
  return parts;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::string replaced;
  std::size_t done = 0;
  for (std::size_t at = text.find(from); at != std::string::npos; at = text.find(from, done)) {
    replaced.append(text, done, at - done).append(to);
    done = at + from.size();
  }
  if (done > 0) text = std::move(replaced.append(text, done));
}

std::optional<std::int64_t> whole_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  std::int64_t number = 0;
  const char* end = std::to_address(text.end());
  const auto [stop, error] = std::from_chars(std::to_address(text.begin()), end, number);
  return error == std::errc{} && stop == end ? std::optional(number) : std::nullopt;
}

std::string printable(std::string_view text, std::string_view spared) {
  static const auto& utf8 = std::use_facet<std::codecvt<char32_t, char8_t, std::mbstate_t>>(std::locale::classic());
  std::string shown;
  shown.reserve(text.size());
  while (!text.empty()) {
    char32_t code = static_cast<unsigned char>(text.front());
    std::size_t length = 1;
    if (code >= 0x80) {
      const auto* first = reinterpret_cast<const char8_t*>(text.data());
      const char8_t* next = first;
      char32_t* end = nullptr;
      std::mbstate_t state{};
      code = 0;  // It stays so for a byte that starts no character.
      utf8.in(state, first, first + text.size(), next, &code, &code + 1, end);
      length = std::max<std::size_t>(next - first, 1);
    }
    const bool safe = !steers_terminal(code) || spared.find(text.front()) != std::string_view::npos;
    shown += safe ? text.substr(0, length) : "?";
    text.remove_prefix(length);
  }
  return shown;
}

std::string quote(std::string_view text) {
  std::size_t length = 60;
  if (text.size() <= length) return "'" + printable(text) + "'";
  while (length > 0 && (text[length] & 0xc0) == 0x80) --length;  // Keep a UTF-8 character whole.
  return "'" + printable(text.substr(0, length)) + "...'";
}

}  // namespace pleat::driver
