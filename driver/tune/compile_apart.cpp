#include "compile_apart.hpp"

#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <optional>
#include <pleat/utility/error.hpp>

#include "runtime/jit/code.hpp"

namespace pleat::driver {
namespace {

// Not 1, which a sanitizer or the loader may also give.
constexpr int complaint_status = 7;

std::string read_from_start(int file) {
  std::string all;
  std::array<char, 1 << 16> piece{};
  for (ssize_t count = 0; (count = pread(file, piece.data(), piece.size(), std::ssize(all))) > 0;) {
    all.append(piece.data(), count);
  }
  return all;
}

bool write_at_start(int file, const std::string& bytes) {
  return pwrite(file, bytes.data(), bytes.size(), 0) == std::ssize(bytes);
}

// Unlike a pipe it never fills, so neither side can block the other.
struct MemoryFile {
  const int number = memfd_create("pleat", MFD_CLOEXEC);

  MemoryFile() = default;
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile() { close(number); }
};

// Its status as waitpid() gives it, or nothing if it could not be run.
std::optional<int> run_copy(std::string architecture, const MemoryFile& input, const MemoryFile& output) {
  std::string name = "pleat";
  std::string word(compile_word);
  const std::array<char*, 4> words{name.data(), word.data(), architecture.data(), nullptr};

  posix_spawn_file_actions_t actions;
  if (posix_spawn_file_actions_init(&actions) != 0) return {};
  pid_t copy = 0;
  const bool started = posix_spawn_file_actions_adddup2(&actions, input.number, STDIN_FILENO) == 0 &&
                       posix_spawn_file_actions_adddup2(&actions, output.number, STDOUT_FILENO) == 0 &&
                       posix_spawn(&copy, "/proc/self/exe", &actions, nullptr, words.data(), environ) == 0;
  posix_spawn_file_actions_destroy(&actions);
  if (!started) return {};

  int status = 0;
  while (waitpid(copy, &status, 0) < 0) {
    if (errno != EINTR) return {};
  }
  return status;
}

std::string compile_in_copy(const std::string& architecture, const std::string& source) {
  const MemoryFile input;
  const MemoryFile output;
  const auto status = write_at_start(input.number, source) ? run_copy(architecture, input, output) : std::nullopt;
  if (status && WIFSIGNALED(*status)) throw Error(Error::Kind::no_device, "The run-time compiler crashed.");
  if (status && WEXITSTATUS(*status) == 0) return read_from_start(output.number);
  if (status && WEXITSTATUS(*status) == complaint_status)
    throw Error(Error::Kind::no_device, read_from_start(output.number));
  return detail::compile_here(architecture, source);
}

}  // namespace

void compile_in_copies() { detail::compile_text = compile_in_copy; }

int compile_for_parent(const std::string& architecture) {
  // Whatever the compiler prints must not end up in the code.
  const int answer = dup(STDOUT_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  try {
    return write_at_start(answer, detail::compile_here(architecture, read_from_start(STDIN_FILENO))) ? 0 : 1;
  } catch (const Error& error) {
    return write_at_start(answer, error.what()) ? complaint_status : 1;
  }
}

}  // namespace pleat::driver
