// Bytes on the current GPU, or on the host for the emulator.
#pragma once

#include <cstddef>
#include <memory>
#include <pleat/runtime/device.hpp>

namespace pleat::driver {

inline bool is_gpu(const Device& device) { return device.kind() != Device::Kind::emulator; }

class Memory {
 public:
  static constexpr std::size_t alignment = 256;

  // Throws out_of_memory before it touches a byte.
  Memory(bool on_gpu, std::size_t bytes);

  [[nodiscard]] bool on_gpu() const { return bytes_.get_deleter().on_gpu; }
  [[nodiscard]] std::size_t size() const { return bytes_.get_deleter().size; }
  template <class T = std::byte>
  [[nodiscard]] T* data() const {
    return static_cast<T*>(bytes_.get());
  }

  void set(int byte);
  // Each copies size() bytes.
  void upload(const void* from);
  void download(void* to) const;

 private:
  struct Release {
    bool on_gpu;
    std::size_t size;
    void operator()(void* bytes) const;
  };

  std::unique_ptr<void, Release> bytes_;
};

}  // namespace pleat::driver
