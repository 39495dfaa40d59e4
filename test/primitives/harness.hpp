// What lets one test source run on the emulator, under CUDA and under HIP.
#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <pleat/utility/arch/launch.hpp>
#include <pleat/utility/arch/primitives.hpp>
#include <pleat/utility/convert.hpp>
#include <pleat/utility/error.hpp>
#include <string>
#include <vector>

#if defined(PLEAT_EMULATED)
#include <pleat/utility/arch/host/emulator.hpp>
#endif

// Suites get a prefix on a GPU, because CTest wants each name once.
#if defined(PLEAT_EMULATED)
#define PRIMITIVE_TEST(suite, name) TEST(suite, name)
#define RUN_ON(name) const pleat::emulator::Scope scope({.target = (name), .seed = 1})
#else
#define PRIMITIVE_TEST(suite, name) TEST(Gpu##suite, name)
#define RUN_ON(name) \
  if (!pleat::test::gpu_runs(name)) GTEST_SKIP() << "No GPU here runs " << (name) << " code."
#endif

namespace pleat::test {

#if defined(PLEAT_CUDA)

inline bool gpu_runs(const std::string& target) {
  int major = 0;
  int minor = 0;
  if (cudaDeviceGetAttribute(&major, cudaDevAttrComputeCapabilityMajor, 0) != cudaSuccess) return false;
  if (cudaDeviceGetAttribute(&minor, cudaDevAttrComputeCapabilityMinor, 0) != cudaSuccess) return false;
  if (target == "sm_89") return 10 * major + minor >= 89;
  return target == "portable" || (target == "sm_80" && major >= 8) || (target == "sm_90a" && major == 9);
}
inline void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  detail::check(cudaMalloc(&memory, bytes), "allocate");
  return memory;
}
inline void release(void* memory) { cudaFree(memory); }
inline void copy_bytes(void* to, const void* from, std::size_t bytes) {
  detail::check(cudaMemcpy(to, from, bytes, cudaMemcpyDefault), "copy");
}

#elif defined(PLEAT_HIP)

using detail::compiling_for;
inline constexpr const char* any_amd_gpu = "portable";

inline bool gpu_runs(const std::string& target) {
  hipDeviceProp_t properties;
  if (hipGetDeviceProperties(&properties, 0) != hipSuccess) return false;
  const std::string name = properties.gcnArchName;
  return target == "portable" || target == name.substr(0, name.find(':'));
}
inline void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  detail::check(hipMalloc(&memory, bytes), "allocate");
  return memory;
}
inline void release(void* memory) { static_cast<void>(hipFree(memory)); }
inline void copy_bytes(void* to, const void* from, std::size_t bytes) {
  detail::check(hipMemcpy(to, from, bytes, hipMemcpyDefault), "copy");
}

#else

constexpr bool compiling_for(const char* /*gpus*/) { return true; }
inline constexpr const char* any_amd_gpu = "gfx906";

inline void* allocate(std::size_t bytes) { return operator new(bytes); }
inline void release(void* memory) { operator delete(memory); }
inline void copy_bytes(void* to, const void* from, std::size_t bytes) { std::memcpy(to, from, bytes); }

#endif

template <class T>
class DeviceArray {
 public:
  explicit DeviceArray(const std::vector<T>& values)
      : size_(static_cast<int>(values.size())), data_(static_cast<T*>(allocate(bytes()))) {
    copy_bytes(data_, values.data(), bytes());
  }
  DeviceArray(int size, T value) : DeviceArray(std::vector<T>(size, value)) {}
  ~DeviceArray() { release(data_); }
  DeviceArray(const DeviceArray&) = delete;
  DeviceArray& operator=(const DeviceArray&) = delete;

  [[nodiscard]] T* data() const { return data_; }
  [[nodiscard]] Buffer<T> buffer() const { return {data_, size_}; }
  [[nodiscard]] std::vector<T> read() const {
    std::vector<T> values(size_);
    copy_bytes(values.data(), data_, bytes());
    return values;
  }

 private:
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(T); }

  int size_;
  T* data_;
};

// first, first + 1, ...
template <class T>
std::vector<T> counting(int count, int first = 1) {
  std::vector<T> values(count);
  for (int i = 0; i < count; ++i) values[i] = static_cast<T>(first + i);
  return values;
}

// Integers from -7 to 7, which every operand type holds and sums exactly.
template <class T>
std::vector<T> small_integers(int count, uint32 seed) {
  std::vector<T> values(count);
  for (T& value : values) {
    seed = seed * 1664525U + 1013904223U;
    value = convert<T>(static_cast<int>(seed >> 16) % 15 - 7);
  }
  return values;
}

// sums[i][j] += a[i] . b[j], all row-major.
template <class T>
std::vector<Accumulator<T>> multiply_rows(const std::vector<T>& a, const std::vector<T>& b, int k,
                                          std::vector<Accumulator<T>> sums) {
  const int m = static_cast<int>(a.size()) / k;
  const int n = static_cast<int>(b.size()) / k;
  for (int i = 0; i < m * n; ++i) {
    for (int step = 0; step < k; ++step) {
      sums[i] += convert<Accumulator<T>>(a[i / n * k + step]) * convert<Accumulator<T>>(b[i % n * k + step]);
    }
  }
  return sums;
}

// Where Hopper's 128-byte swizzle puts an element of a tile.
template <class T>
PLEAT_HOST_DEVICE constexpr int swizzled(int element) {
  constexpr int per_chunk = 16 / sizeof(T);
  return element ^ element / (8 * per_chunk) % 8 * per_chunk;
}

}  // namespace pleat::test
