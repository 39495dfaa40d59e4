#pragma once

#include "../../buffer.hpp"
#include "../../vector.hpp"
#include "engine.hpp"

namespace pleat {
namespace detail::emulation {

template <int Bytes>
bool is_aligned(const void* address) {
  static_assert(Bytes <= 16, "An access has at most 16 bytes.");
  return reinterpret_cast<uint64>(address) % Bytes == 0;
}

// Where a valid access of N elements lands. The rules are those of AMD's buffer instructions, which are the strictest.
template <int N, class T, class Index>
T* locate(Access access, Buffer<T, Index> buffer, int64 offset, int64 displacement) {
  constexpr int64 element = sizeof(T);
  const int64 size = buffer.size;
  const int64 first = offset + displacement;
  const bool addressable = sizeof(Index) == 8 || size * element < int64{1} << 31;
  if (!addressable || offset < 0 || offset >= size || first < 0 || first + N > size ||
      !is_aligned<N * element>(buffer.data + first)) [[unlikely]] {
    reject_global(access, buffer.data, size * element, offset * element, displacement * element, N * element);
  }
  return buffer.data + first;
}

}  // namespace detail::emulation

template <int N, class T, class Index>
auto global_load(Buffer<T, Index> buffer, Index offset, bool valid, int64 displacement = 0) {
  using namespace detail::emulation;
  Vector<detail::Plain<T>, N> values{};
  if (valid) __builtin_memcpy(&values, locate<N>(Access::load, buffer, offset, displacement), sizeof(values));
  return values;
}

template <int N, class T, class Index>
void global_store(Buffer<T, Index> buffer, Index offset, bool valid, Vector<T, N> values, int64 displacement = 0) {
  using namespace detail::emulation;
  if (valid) __builtin_memcpy(locate<N>(Access::store, buffer, offset, displacement), values.words, sizeof(values));
}

template <int N, class T>
Vector<T, N> shared_load(const T* address) {
  using namespace detail::emulation;
  Vector<T, N> values;
  const uint64 offset = reinterpret_cast<uint64>(address) - reinterpret_cast<uint64>(running.shared);
  if (offset >= running.inline_shared_bytes || !is_aligned<sizeof(values)>(address)) [[unlikely]] {
    check_shared(Access::load, address, sizeof(values));
  }
  __builtin_memcpy(&values, address, sizeof(values));
  return values;
}

template <int N, class T>
void shared_store(T* address, Vector<T, N> values) {
  static_assert(sizeof(values) <= 16, "An access has at most 16 bytes.");
  detail::emulation::check_shared(detail::emulation::Access::store, address, sizeof(values));
  __builtin_memcpy(address, values.words, sizeof(values));
}

}  // namespace pleat
