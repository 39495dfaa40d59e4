// The user's folder of records and compiled code. It takes no locks: a file is written under a name of its own and then
// renamed, so a reader sees the old one or the new one, whole.
//
// A file holds a line with the format and a checksum, then its label, then its body. Its name is the label's hash. If
// that name is taken by something that cannot be read, the file steps on to the next: NAME.1, NAME.2 and so on.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pleat::detail {

class Store {
 public:
  enum class Shelf { records, searches, code };

  struct File {
    std::string path{};
    std::optional<std::string> body{};
    std::string warning{};  // If there is no body, and something else lay in its place.
  };

  // An empty `db` means PLEAT_DB, or else the XDG cache folder.
  explicit Store(std::string db);

  [[nodiscard]] const std::string& folder() const { return folder_; }

  [[nodiscard]] File read(Shelf shelf, std::string_view label) const;
  // Each body starts with its label.
  [[nodiscard]] std::vector<File> read_all(Shelf shelf) const;
  // Returns a warning if it could not. What the store held is then as it was.
  [[nodiscard]] std::string write(Shelf shelf, std::string_view label, std::string_view body) const;

 private:
  [[nodiscard]] std::string folder_of(Shelf shelf) const;

  std::string folder_;
};

// Writes and renames. Returns why it could not, or nothing.
std::string replace_file(const std::string& path, std::string_view bytes);

}  // namespace pleat::detail
