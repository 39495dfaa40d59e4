#include "memory.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstring>
#include <fstream>
#include <new>

#include "runtime/device/gpu_runtime.hpp"
#include "text.hpp"

namespace pleat::driver {
namespace {

std::atomic<std::size_t> host_bytes_held = 0;

std::size_t host_capacity() {
  const std::size_t physical = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
  std::size_t container_limit = 0;
  const bool limited = static_cast<bool>(std::ifstream("/sys/fs/cgroup/memory.max") >> container_limit);
  return limited ? std::min(physical, container_limit) : physical;
}

// Linux grants more memory than it has, and kills the process that uses it. So count it here.
void* allocate_on_host(std::size_t bytes) {
  static const std::size_t capacity = host_capacity();
  const std::size_t left = capacity - std::min<std::size_t>(capacity, host_bytes_held);
  void* memory = bytes <= left ? operator new(bytes, std::align_val_t{Memory::alignment}, std::nothrow) : nullptr;
  if (memory == nullptr) {
    throw Error(Error::Kind::out_of_memory,
                text("The host is out of memory: it could not allocate {} bytes, with {} of its {} in use.", bytes,
                     capacity - left, capacity));
  }
  host_bytes_held += bytes;
  return memory;
}

void copy(bool on_gpu, void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  if (on_gpu) return detail::gpu::copy(to, from, bytes);
  std::memcpy(to, from, bytes);
}

}  // namespace

Memory::Memory(bool on_gpu, std::size_t bytes)
    : bytes_(on_gpu ? detail::gpu::allocate(bytes) : allocate_on_host(bytes), Release{on_gpu, bytes}) {}

void Memory::Release::operator()(void* bytes) const {
  if (on_gpu) return detail::gpu::release(bytes);
  operator delete(bytes, std::align_val_t{alignment});
  host_bytes_held -= size;
}

void Memory::set(int byte) {
  if (on_gpu()) return detail::gpu::set_bytes(data(), byte, size());
  std::memset(data(), byte, size());
}

void Memory::upload(const void* from) { copy(on_gpu(), data(), from, size()); }
void Memory::download(void* to) const { copy(on_gpu(), to, data(), size()); }

}  // namespace pleat::driver
