// NVRTC or hipRTC, loaded at its first use. Threads may share one.
#pragma once

#include <cstddef>
#include <string>
#include <vector>

namespace pleat::detail {

class Compiler {
 public:
  // For "sm_90a", "gfx942" and so on. PLEAT_NVRTC or PLEAT_HIPRTC may name the library. Throws Error if there is none.
  static const Compiler& for_architecture(const std::string& architecture);

  [[nodiscard]] const std::string& version() const { return version_; }
  // Throws Error if the architecture is known to be too new for it.
  [[nodiscard]] std::vector<std::string> options(const std::string& architecture) const;

  // The source may include the device headers. Returns machine code, or throws Error with the first complaint.
  [[nodiscard]] std::string compile(const std::string& source, const std::vector<std::string>& options) const;

  struct Vendor;

 private:
  Compiler(const Vendor& vendor, void* library);

  // The two libraries differ in little but their prefix. Each call returns 0 for success.
  using Program = void*;
  struct Output {
    int (*size)(Program, std::size_t*) = nullptr;
    int (*copy)(Program, char*) = nullptr;

    std::string of(Program program) const;
  };

  const Vendor& vendor_;
  std::string version_;
  bool in_hip_runtime_ = false;
  int (*create_)(Program*, const char*, const char*, int, const char* const*, const char* const*) = nullptr;
  int (*compile_)(Program, int, const char* const*) = nullptr;
  int (*destroy_)(Program*) = nullptr;
  Output log_;
  Output code_;
};

}  // namespace pleat::detail
