#include "store.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <random>
#include <system_error>
#include <utility>

#include "../environment.hpp"

namespace pleat::detail {
namespace {

constexpr int format = 1;
constexpr std::string_view before_format = R"({"format": )";
constexpr int most_steps = 16;
constexpr off_t largest_file = 64 << 20;
constexpr std::string_view unfinished = ".unfinished";

std::string hexadecimal(std::uint64_t number) {
  std::string digits(16, '0');
  for (auto digit = digits.rbegin(); number != 0; number /= 16) *digit++ = "0123456789abcdef"[number % 16];
  return digits;
}

// FNV-1a, which is the same in every build, as std::hash is not.
std::string hash(std::string_view bytes) {
  std::uint64_t state = 0xcbf29ce484222325;
  for (const unsigned char byte : bytes) state = (state ^ byte) * 0x100000001b3;
  return hexadecimal(state);
}

std::string first_line(std::string_view rest) {
  return std::string(before_format) + std::to_string(format) + R"(, "checksum": ")" + hash(rest) + "\"}\n";
}

std::string last_error() { return std::generic_category().message(errno); }

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  ~Descriptor() { close(); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  [[nodiscard]] int get() const { return number_; }
  bool close() { return number_ < 0 || ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

// Repeats a read or a write until all is done.
template <class Call, class Byte>
bool transfer(Call call, const Descriptor& file, Byte* bytes, std::size_t size) {
  for (std::size_t done = 0; done < size;) {
    const ssize_t count = call(file.get(), bytes + done, size - done);
    if (count == 0) errno = EIO;
    if (count <= 0 && errno != EINTR) return false;
    done += std::max<ssize_t>(count, 0);
  }
  return true;
}

Store::File unseal(const std::string& path, std::string bytes) {
  int found = 0;
  if (bytes.starts_with(before_format)) {
    std::from_chars(bytes.data() + before_format.size(), bytes.data() + bytes.size(), found);
  }
  if (found > format) {
    return {path,
            {},
            path + " has format " + std::to_string(found) + ", but this version of Pleat reads only format " +
                std::to_string(format) + ", so it is passed over."};
  }
  const std::size_t start = bytes.find('\n') + 1;
  if (!bytes.starts_with(first_line(std::string_view(bytes).substr(start)))) {
    return {path, {}, path + " is corrupt, so it is passed over."};
  }
  return {path, std::move(bytes.erase(0, start))};
}

// With neither a body nor a warning, there is no such file.
Store::File read_file(const std::string& path) {
  const auto unreadable = [&](const std::string& reason) {
    return Store::File{path, {}, path + " cannot be read, so it is passed over: " + reason + "."};
  };
  // Without O_NONBLOCK, a pipe of this name would hold the plan up for ever.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (file.get() < 0) return errno == ENOENT ? Store::File{path} : unreadable(last_error());
  struct stat status{};
  if (fstat(file.get(), &status) != 0) return unreadable(last_error());
  if (!S_ISREG(status.st_mode) || status.st_size > largest_file) return unreadable("Not a file of Pleat's");
  std::string bytes(status.st_size, 0);
  if (!transfer(::read, file, bytes.data(), bytes.size())) return unreadable(last_error());
  return unseal(path, std::move(bytes));
}

std::string usual_folder() {
  if (std::string db = environment("PLEAT_DB"); !db.empty()) return db;
  // XDG has a relative path ignored.
  if (const std::string cache = environment("XDG_CACHE_HOME"); cache.starts_with('/')) return cache + "/pleat";
  const std::string home = environment("HOME");
  return home.empty() ? "" : home + "/.cache/pleat";
}

}  // namespace

std::string replace_file(const std::string& path, std::string_view bytes) {
  // Process ids repeat across the machines that share a file system.
  std::random_device random;
  const std::string draft = path + "." + hexadecimal(std::uint64_t{random()} << 32 | random()).append(unfinished);
  Descriptor file(open(draft.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (file.get() < 0) return last_error();
  // A shared file system may report a full disk only at the flush or the close.
  if (transfer(::write, file, bytes.data(), bytes.size()) && fsync(file.get()) == 0 && file.close() &&
      rename(draft.c_str(), path.c_str()) == 0) {
    return {};
  }
  std::string reason = last_error();
  unlink(draft.c_str());
  return reason;
}

Store::Store(std::string db) : folder_(db.empty() ? usual_folder() : std::move(db)) {}

std::string Store::folder_of(Shelf shelf) const {
  constexpr std::array names{"/records/", "/searches/", "/code/"};
  return folder_ + names.at(static_cast<std::size_t>(shelf));
}

// With no body, the path is the first free one, or empty if there is none.
Store::File Store::read(Shelf shelf, std::string_view label) const {
  if (folder_.empty()) return {};
  const std::string name = folder_of(shelf) + hash(label);
  std::string warning;
  for (int step = 0; step < most_steps; ++step) {
    File file = read_file(step == 0 ? name : name + "." + std::to_string(step));
    if (!file.body && file.warning.empty()) return {file.path, {}, warning};
    if (file.body && file.body->starts_with(label)) {
      file.body->erase(0, label.size());
      return file;
    }
    if (warning.empty()) warning = file.warning;
  }
  return {"", {}, warning};
}

std::vector<Store::File> Store::read_all(Shelf shelf) const {
  std::vector<File> files;
  if (folder_.empty()) return files;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder_of(shelf), error), end; entry != end; entry.increment(error)) {
    if (entry->path().extension() != unfinished) files.push_back(read_file(entry->path()));
  }
  std::ranges::sort(files, {}, &File::path);
  return files;
}

std::string Store::write(Shelf shelf, std::string_view label, std::string_view body) const {
  if (folder_.empty()) return "Nothing is kept, since none of PLEAT_DB, XDG_CACHE_HOME and HOME names a store.";
  const auto failure = [&](const std::string& reason) {
    return "The store " + folder_ + " cannot be written, so nothing new is kept: " + reason + ".";
  };
  std::error_code error;
  std::filesystem::create_directories(folder_of(shelf), error);
  if (error) return failure(error.message());
  const std::string path = read(shelf, label).path;
  if (path.empty()) return failure("Its files cannot be read");
  const std::string rest = std::string(label).append(body);
  const std::string reason = replace_file(path, first_line(rest) + rest);
  return reason.empty() ? "" : failure(reason);
}

}  // namespace pleat::detail
