// What the examples share: memory, a stream and a check. Each example compiles as CUDA, as HIP, or as plain C++ for the
// emulator.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <pleat/utility/arch/launch.hpp>
#include <pleat/utility/convert.hpp>

#if defined(PLEAT_CUDA)
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#elif defined(PLEAT_HIP)
#include <hip/hip_runtime_api.h>
#define GPU(name) hip##name
#endif

namespace example {

#if defined(GPU)
inline constexpr const char* device = "auto";

inline void require(GPU(Error_t) status) {
  if (status == GPU(Success)) return;
  int devices = 0;
  const bool absent = GPU(GetDeviceCount)(&devices) != GPU(Success) || devices == 0;
  std::printf("%s: %s.\n", absent ? "Skipped, with no GPU" : "Failed", GPU(GetErrorString)(status));
  std::exit(absent ? 77 : 1);
}

inline void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  require(GPU(MallocManaged)(&memory, bytes + 1));
  return memory;
}
inline void release(void* memory) { require(GPU(Free)(memory)); }
inline void wait_for(void* stream = nullptr) { require(GPU(StreamSynchronize)(static_cast<GPU(Stream_t)>(stream))); }
inline void* new_stream() {
  GPU(Stream_t) stream = nullptr;
  require(GPU(StreamCreate)(&stream));
  return stream;
}
#undef GPU
#else
inline constexpr const char* device = "cpu";

inline void* allocate(std::size_t bytes) { return std::malloc(bytes + 1); }
inline void release(void* memory) { std::free(memory); }
inline void wait_for(void* /*stream*/ = nullptr) {}
inline void* new_stream() { return nullptr; }
#endif

// Launches a kernel that is a template over the types of its members, and waits for it.
template <template <class...> class Kernel, class... Members>
void run(int blocks, const Members&... members) {
  pleat::launch(Kernel<Members...>{members...}, blocks);
  wait_for();
}

// The host and the device both see it. It starts with small whole numbers, so that sums are exact.
template <class T>
class Memory {
 public:
  explicit Memory(std::size_t count) : data_(static_cast<T*>(allocate(count * sizeof(T)))) {
    for (std::size_t i = 0; i < count; ++i) data_[i] = pleat::convert<T>(static_cast<float>(std::rand() % 5 - 2));
  }
  ~Memory() { release(data_); }
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  [[nodiscard]] T* data() const { return data_; }
  float operator[](int offset) const { return pleat::convert<float>(data_[offset]); }

 private:
  T* data_;
};

// One output of a 3 x 3 convolution with padding 1, by its definition: the sum of product(c, h, w, y, x).
template <class Product>
float convolution_at(int channels, int size, int ho, int wo, const Product& product) {
  float sum = 0;
  for (int tap = 0; tap < channels * 9; ++tap) {
    const int y = tap / 3 % 3;
    const int x = tap % 3;
    const int h = ho + y - 1;
    const int w = wo + x - 1;
    if (h >= 0 && h < size && w >= 0 && w < size) sum += product(tap / 9, h, w, y, x);
  }
  return sum;
}

inline bool close(double found, double expected, double tolerance) {
  return std::abs(found - expected) <= tolerance * std::abs(expected);
}

// The exit status of asking is_right(row, column) of every output.
template <class Test>
int check(int rows, int columns, const Test& is_right) {
  int wrong = 0;
  for (int i = 0; i < rows * columns; ++i) {
    if (!is_right(i / columns, i % columns)) ++wrong;
  }
  std::printf("%d of %d outputs are wrong.\n", wrong, rows * columns);
  return wrong == 0 ? 0 : 1;
}

// The same for is_right(n, k, h, w).
template <class Test>
int check(int images, int channels, int size, const Test& is_right) {
  return check(images * channels, size * size, [&](int plane, int pixel) {
    return is_right(plane / channels, plane % channels, pixel / size, pixel % size);
  });
}

}  // namespace example
