#include "plain_text.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <istream>
#include <optional>
#include <utility>
#include <vector>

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

// Empty unless all of the bytes are valid in the encoding.
std::optional<std::string> to_utf8(std::string& bytes, const char* encoding) {
  iconv_t converter = iconv_open("UTF-8", encoding);
  if (reinterpret_cast<std::intptr_t>(converter) == -1) refuse("This system's iconv cannot read {}.", encoding);
  std::string converted(3 * bytes.size(), 0);
  char* from = bytes.data();
  char* to = converted.data();
  std::size_t left = bytes.size();
  std::size_t room = converted.size();
  iconv(converter, &from, &left, &to, &room);
  iconv_close(converter);
  return left == 0 ? std::optional(std::string(converted.data(), to)) : std::nullopt;
}

// In the order to try them. A list has too few words for a detector: ICU's and uchardet's misread even UTF-8 ones.
std::vector<const char*> encodings_of(std::string_view bytes) {
  if (bytes.starts_with("\xff\xfe") || bytes.starts_with("\xfe\xff")) return {"UTF-16"};
  if (bytes.size() > 1 && (bytes[0] == 0) != (bytes[1] == 0)) return {bytes[0] == 0 ? "UTF-16BE" : "UTF-16LE"};
  return {"UTF-8", "WINDOWS-1252", "ISO-8859-1"};  // The last takes any stray byte in a log.
}

std::string decode(std::string bytes) {
  for (const char* encoding : encodings_of(bytes)) {
    if (auto decoded = to_utf8(bytes, encoding)) return std::move(*decoded);
  }
  refuse("It starts as UTF-16 text, but is damaged or cut off.");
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
  if (bytes.starts_with("\xef\xbb\xbf")) bytes.erase(0, 3);
  std::string all = decode(std::move(bytes));
  for (const char* line_end : {"\r\r\n", "\r\n", "\r"}) replace_all(all, line_end, "\n");
  refuse_long_lines(all);
  for (const char* invisible : {"\ufeff", "\u200b", "\x1a"}) replace_all(all, invisible, "");
  for (const char* space : {"\u00a0", "\u202f", "\u2009"}) replace_all(all, space, " ");
  drop_colour_codes(all);
  return all;
}

}  // namespace pleat::driver
