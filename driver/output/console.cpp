#include "console.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "driver/harness/text.hpp"
#include "driver/input/strings.hpp"

namespace pleat::driver {
namespace {

bool progress_is_shown = false;

bool write(std::FILE* stream, std::string_view bytes) {
  if (progress_is_shown) std::fputs("\r\x1b[K", stderr);
  progress_is_shown = false;
  return std::fwrite(bytes.data(), 1, bytes.size(), stream) == bytes.size() && std::fflush(stream) == 0;
}

}  // namespace

void print(std::string_view lines) {
  if (!write(stdout, printable(lines, "\n")))
    throw std::runtime_error(text("Standard output could not be written: {}.", std::strerror(errno)));
}

void print_aside(std::string_view lines) { write(stderr, printable(lines, "\n")); }

void complain(std::string_view sentence) { print_aside(text("pleat: {}\n", printable(sentence))); }

void show_progress(std::string_view line) {
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  if (terminal) progress_is_shown = write(stderr, printable(line.substr(0, 78)));
}

std::string progress_bar(std::size_t done, std::size_t all) {
  constexpr std::size_t width = 20;
  return text("[{:.<{}}] {}/{}", std::string(all == 0 ? width : width * done / all, '#'), width, done, all);
}

}  // namespace pleat::driver
