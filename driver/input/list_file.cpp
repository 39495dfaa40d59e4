#include "list_file.hpp"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "driver/harness/text.hpp"
#include "plain_text.hpp"

namespace pleat::driver {

std::string list_name(const std::string& path) { return path == "-" ? "standard input" : path; }

std::vector<Entry> read_list_file(const std::string& path, const Flags& overrides) {
  try {
    if (path == "-") return read_problem_list(read_plain_text(std::cin), overrides);
    if (std::error_code ignored; std::filesystem::is_directory(path, ignored))
      refuse("It is a folder, but must be a file.");
    std::ifstream file(path, std::ios::binary);
    if (!file) refuse("It could not be opened: {}.", std::strerror(errno));
    return read_problem_list(read_plain_text(file), overrides);
  } catch (const Error& error) {
    refuse("{}: {}", list_name(path), error.what());
  }
}

}  // namespace pleat::driver
