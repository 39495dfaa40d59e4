#include "overwriting.hpp"

#include <filesystem>

#include "driver/harness/text.hpp"
#include "flag_table.hpp"
#include "strings.hpp"

namespace pleat::driver {
namespace {

namespace fs = std::filesystem;

// Where a file that does not exist yet would be made. Opening follows even a link that leads nowhere.
fs::path destination(fs::path path) {
  constexpr int most_links = 40;
  std::error_code ignored;
  for (int i = 0; i < most_links && fs::is_symlink(path, ignored); ++i) {
    path = path.parent_path() / fs::read_symlink(path, ignored);
  }
  return fs::weakly_canonical(fs::absolute(path, ignored), ignored);
}

// A device or a pipe, such as /dev/null, has nothing to lose.
bool would_overwrite(const fs::path& output, const fs::path& other) {
  std::error_code ignored;
  if (fs::exists(output, ignored))
    return fs::is_regular_file(output, ignored) && fs::equivalent(output, other, ignored);
  const fs::path place = destination(output);
  return !other.empty() && !place.empty() && place == destination(other);
}

}  // namespace

void refuse_overwriting(const Flags& flags, const std::string& list) {
  for (const std::string_view output : {"save", "csv", "svg"}) {
    if (!flags.has(output)) continue;
    const std::string_view path = flags.word(output);
    if (path.empty()) refuse("{} is empty, but must name a file.", flags.origin(output));
    if (would_overwrite(path, list == "-" ? "/dev/stdin" : list)) {
      refuse("{} is {}, but must not be the list itself.", flags.origin(output), quote(path));
    }
    for (const Flag& other : file_flags) {
      if (other.name == output || !would_overwrite(path, flags.word(other.name))) continue;
      refuse("{} is {}, but must not be the same file as {}, which it would overwrite.", flags.origin(output),
             quote(path), flags.origin(other.name));
    }
  }
}

}  // namespace pleat::driver
