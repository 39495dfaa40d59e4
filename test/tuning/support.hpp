// A store of a test's own, and ways to spoil it.
#pragma once

#include <gtest/gtest.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <optional>
#include <sstream>
#include <string>
#include <vector>

namespace pleat::test {

// Sets a variable, or with null removes it, until the end of the scope.
class Variable {
 public:
  Variable(const char* name, const char* value) : name_(name) {
    if (const char* old = std::getenv(name)) old_ = old;
    set(value);
  }
  ~Variable() { set(old_ ? old_->c_str() : nullptr); }
  Variable(const Variable&) = delete;
  Variable& operator=(const Variable&) = delete;

 private:
  void set(const char* value) { value != nullptr ? setenv(name_, value, 1) : unsetenv(name_); }

  const char* name_;
  std::optional<std::string> old_;
};

class WithStore : public testing::Test {
 protected:
  ~WithStore() override { std::filesystem::remove_all(folder); }

  [[nodiscard]] std::vector<std::filesystem::path> files(const char* shelf) const {
    std::error_code ignored;
    return {std::filesystem::directory_iterator(db + "/" + shelf, ignored), std::filesystem::directory_iterator()};
  }

  const std::string folder = [] {
    std::string name = testing::TempDir() + "pleat_store_XXXXXX";
    if (mkdtemp(name.data()) == nullptr) std::abort();
    return name;
  }();
  const std::string db = folder + "/db";
};

inline std::string read(const std::filesystem::path& path) {
  std::ostringstream all;
  all << std::ifstream(path).rdbuf();
  return all.str();
}

inline void write(const std::filesystem::path& path, const std::string& bytes) { std::ofstream(path) << bytes; }

// The child's exit status is 0 if the function returns true.
template <class Function>
pid_t in_child(Function function) {
  const pid_t child = fork();
  if (child < 0) std::abort();
  if (child == 0) _exit(function() ? 0 : 1);
  return child;
}

inline int status_of(pid_t child) {
  int status = -1;
  waitpid(child, &status, 0);
  return status;
}

}  // namespace pleat::test
