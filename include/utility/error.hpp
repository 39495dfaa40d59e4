// The one exception that Pleat throws. Host only.
#pragma once

#include <stdexcept>
#include <string>

namespace pleat {

class Error : public std::runtime_error {
 public:
  enum class Kind {
    invalid_argument,  // Nothing was written.
    no_device,
    out_of_memory,
    device_fault,  // The GPU's runtime, or the emulator, reported a failure.
  };

  Error(Kind kind, const std::string& sentence) : std::runtime_error(sentence), kind_(kind) {}

  [[nodiscard]] Kind kind() const noexcept { return kind_; }

 private:
  Kind kind_;
};

}  // namespace pleat
