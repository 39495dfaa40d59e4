// Where plans run.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "../utility/error.hpp"

namespace pleat {

class Device {
 public:
  enum class Kind { emulator, cuda, hip };

  // "auto" (a GPU, else "cpu"), "cuda[:N]", "hip[:N]", "cpu" (the portable kernels, emulated) or a target's own
  // kernels, emulated, such as "cpu:sm_90a". Throws invalid_argument for another spelling, and no_device, with the
  // reason, for a device that is not there.
  explicit Device(std::string_view spelling = "auto");

  // The GPUs, then the emulated targets.
  static std::vector<Device> all();

  [[nodiscard]] Kind kind() const { return kind_; }
  [[nodiscard]] int ordinal() const { return ordinal_; }
  // As the constructor takes it; never "auto".
  [[nodiscard]] const std::string& spelling() const { return spelling_; }
  // "sm_90a" for compute capability 9.0, else "sm_86", "gfx942" and so on. "portable" for "cpu".
  [[nodiscard]] const std::string& architecture() const { return architecture_; }
  // For people: "NVIDIA H100 80GB HBM3".
  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] int multiprocessors() const { return multiprocessors_; }

 private:
  Kind kind_ = Kind::emulator;
  int ordinal_ = 0;
  int multiprocessors_ = 0;
  std::string spelling_;
  std::string architecture_;
  std::string name_;
};

}  // namespace pleat
