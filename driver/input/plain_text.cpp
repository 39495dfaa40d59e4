#include "plain_text.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <istream>
#include <optional>

#include "driver/harness/text.hpp"
#include "strings.hpp"

namespace pleat::driver {
namespace {

std::string read_bytes(std::istream& stream) {
  std::string bytes;
  std::array<char, 1 << 16> chunk{};
  while (stream.read(chunk.data(), chunk.size()).gcount() > 0) {
    bytes.append(chunk.data(), stream.gcount());
    if (bytes.size() > longest_file) refuse("It is over 64 MiB, which is the most that a list may be.");
  }
  if (stream.bad()) refuse("It could not be read.");
  return bytes;
}

// UTF-16 with no byte-order mark shows in its ASCII characters, every other byte of which is 0.
const char* wide_encoding(std::string_view bytes) {
  if (bytes.starts_with(std::string_view("\xff\xfe\0\0", 4))) return "UTF-32LE";
  if (bytes.starts_with("\xff\xfe")) return "UTF-16LE";
  if (bytes.starts_with("\xfe\xff")) return "UTF-16BE";
  const std::size_t pairs = std::min<std::size_t>(bytes.size() / 2, 256);
  std::size_t little = 0;
  std::size_t big = 0;
  for (std::size_t i = 0; i < 2 * pairs; i += 2) {
    little += static_cast<std::size_t>(bytes[i] != 0 && bytes[i + 1] == 0);
    big += static_cast<std::size_t>(bytes[i] == 0 && bytes[i + 1] != 0);
  }
  return 2 * little > pairs ? "UTF-16LE" : 2 * big > pairs ? "UTF-16BE" : nullptr;
}

// Bytes that the encoding lacks become `replacement`. If there is none, they make the conversion fail.
std::optional<std::string> to_utf8(std::string& bytes, const char* encoding, std::optional<char> replacement = {}) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) refuse("This system's iconv cannot read {}.", encoding);
  std::string converted;
  std::array<char, 1 << 14> chunk{};
  char* from = bytes.data();
  std::size_t left = bytes.size();
  while (left > 0) {
    char* to = chunk.data();
    std::size_t room = chunk.size();
    const bool invalid = iconv(converter, &from, &left, &to, &room) == static_cast<std::size_t>(-1) && errno != E2BIG;
    converted.append(chunk.data(), to);
    if (!invalid) continue;
    if (!replacement) break;
    converted += *replacement;
    ++from;
    --left;
  }
  iconv_close(converter);
  return left == 0 ? std::optional(std::move(converted)) : std::nullopt;
}

std::string decode(std::string& bytes) {
  if (const char* encoding = wide_encoding(bytes)) {
    if (auto decoded = to_utf8(bytes, encoding)) return std::move(*decoded);
    refuse("It starts as {} text, but is damaged or cut off.", encoding);
  }
  if (auto decoded = to_utf8(bytes, "UTF-8")) return std::move(*decoded);
  // A byte-order mark or a times sign shows that it is UTF-8 after all, with some damage.
  const bool utf8 = bytes.starts_with("\xef\xbb\xbf") || bytes.find("×") != std::string::npos;
  return to_utf8(bytes, utf8 ? "UTF-8" : "WINDOWS-1252", '?').value_or("");
}

void refuse_long_lines(std::string_view all) {
  for (std::size_t line = 1; !all.empty(); ++line) {
    const std::size_t length = std::min(all.find('\n'), all.size());
    if (length > longest_line) refuse("Line {} has {} bytes, but a line may have at most 64 KiB.", line, length);
    all.remove_prefix(std::min(length + 1, all.size()));
  }
}

void drop_colour_codes(std::string& all) {
  std::size_t kept = 0;
  for (std::size_t i = 0; i < all.size(); ++i) {
    const bool code = all[i] == '\x1b' && all[i + 1] == '[';
    const std::size_t last = code ? all.find_first_not_of("0123456789;", i + 2) : std::string::npos;
    if (last != std::string::npos && (all[last] == 'm' || all[last] == 'K')) {
      i = last;
    } else {
      all[kept++] = all[i];
    }
  }
  all.resize(kept);
}

}  // namespace

std::string read_plain_text(std::istream& stream) {
  std::string bytes = read_bytes(stream);
  if (bytes.starts_with("PK\3\4")) refuse("It is a spreadsheet or another zip archive. Save it as CSV.");
  if (bytes.starts_with("\x1f\x8b")) refuse("It is compressed. Pipe it through gunzip into `pleat run -`.");
  std::string all = decode(bytes);
  for (const char* line_end : {"\r\r\n", "\r\n", "\r"}) replace_all(all, line_end, "\n");
  refuse_long_lines(all);
  for (const char* invisible : {"\ufeff", "\u200b", "\x1a"}) replace_all(all, invisible, "");
  for (const char* space : {"\u00a0", "\u202f", "\u2009"}) replace_all(all, space, " ");
  drop_colour_codes(all);
  return all;
}

}  // namespace pleat::driver
