#include "list_file.hpp"

#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <iostream>

#include "driver/harness/text.hpp"
#include "plain_text.hpp"

namespace pleat::driver {
namespace {

std::string text_of(const std::string& path) {
  if (path == "-") return read_plain_text(std::cin);
  if (std::error_code ignored; std::filesystem::is_directory(path, ignored)) {
    refuse("It is a folder, but must be a file.");
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) refuse("It could not be opened: {}.", std::strerror(errno));
  return read_plain_text(file);
}

template <class Read>
auto blaming(const std::string& path, const Read& read) {
  try {
    return read();
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::invalid_argument) throw;
    refuse("{}: {}", list_name(path), error.what());
  }
}

}  // namespace

std::string list_name(const std::string& path) { return path == "-" ? "standard input" : path; }

Entries read_list_file(const std::string& path, const Flags& overrides) {
  return [path, overrides, all = blaming(path, [&] { return text_of(path); })](const EntryVisitor& visit) {
    blaming(path, [&] { read_problem_list(all, overrides, visit); });
  };
}

}  // namespace pleat::driver
