// The instructions that only NVIDIA's GPUs have.
#pragma once

#include "memory.hpp"

namespace pleat::detail {

template <int N, class T, class Index>
void copy_async(Plain<T>* shared, Buffer<T, Index> buffer, Index offset, bool valid, int64 displacement = 0) {
  static_assert(N * sizeof(T) >= 4, "An asynchronous copy has 4, 8 or 16 bytes.");
  const T* source = valid ? emulation::locate<N>(emulation::Access::load, buffer, offset, displacement) : nullptr;
  emulation::copy_async(shared, source, N * sizeof(T));
}
template <class T, class Index>
void prefetch(Buffer<T, Index> buffer, Index offset, bool valid, int64 displacement) {
  if (valid) emulation::locate<1>(emulation::Access::load, buffer, offset, displacement);
}
inline void commit_copies() { emulation::commit_copies(); }
template <int Pending>
void await_copies() {
  emulation::await_copies(Pending);
}

inline void mbarrier_init(uint64* barrier, int arrivals) { emulation::mbarrier_init(barrier, arrivals); }
inline void mbarrier_arrive(uint64* barrier) { emulation::mbarrier_arrive(barrier, 0); }
inline void mbarrier_arrive_expecting(uint64* barrier, int bytes) { emulation::mbarrier_arrive(barrier, bytes); }
inline void mbarrier_arrive_after_copies(uint64* barrier) { emulation::mbarrier_arrive_after_copies(barrier); }
inline void mbarrier_wait(uint64* barrier, int parity) { emulation::mbarrier_wait(barrier, parity); }
inline void fence_async_proxy() { emulation::fence_async_proxy(); }

template <bool Transposed, class T>
Vector<T, 16 / sizeof(T)> load_matrices(const T* row) {
  Vector<T, 16 / sizeof(T)> values;
  emulation::load_matrices(row, values.words, Transposed);
  return values;
}

template <bool Transposed, class T>
void store_matrices(T* row, Vector<T, 16 / sizeof(T)> values) {
  emulation::store_matrices(row, values.words, Transposed);
}

template <class T>
void mma_sync(Array<Accumulator<T>, 4>& c, Vector<T, 16 / sizeof(T)> a, Vector<T, 8 / sizeof(T)> b) {
  emulation::mma_sync(emulation::operand_of<T>, {&c, &a, &b});
}

inline void prefetch_map(const TensorMap& /*map*/) {}

template <int Rank = 4>
void tma_load(void* shared, const TensorMap& map, uint64* barrier, Array<int, Rank> at) {
  emulation::tma_load(shared, map, barrier, at.size, at.items, nullptr);
}
inline void tma_load_im2col(void* shared, const TensorMap& map, uint64* barrier, Array<int, 4> at,
                            Array<uint16, 2> shift) {
  emulation::tma_load(shared, map, barrier, at.size, at.items, shift.items);
}
inline void tma_load_im2col(void* shared, const TensorMap& map, uint64* barrier, Array<int, 5> at,
                            Array<uint16, 3> shift) {
  emulation::tma_load(shared, map, barrier, at.size, at.items, shift.items);
}

inline uint64 wgmma_operand(const void* shared, int panel_bytes, int group_bytes) {
  return emulation::wgmma_operand(shared, panel_bytes, group_bytes);
}
inline uint64 wgmma_advanced(uint64 operand, int bytes) { return operand + (bytes >> 4); }
inline void wgmma_begin() { emulation::wgmma_begin(); }
inline void wgmma_commit() { emulation::wgmma_commit(); }
template <int Pending>
void wgmma_await() {
  emulation::wgmma_await(Pending);
}
template <int N>
void pin_registers(Array<float, N>& /*sums*/) {}  // The compiler has seen their address escape.
inline float copy_register(float value) { return value; }

template <class T, int N, bool AMnMajor, bool BMnMajor>
void wgmma(Array<float, N / 2>& sums, uint64 a, uint64 b, bool accumulate) {
  static_assert(N == 16 || (N % 32 == 0 && N <= 256), "A warpgroup's tile is 16 wide, or a multiple of 32 up to 256.");
  static_assert(sizeof(T) == 2 || (!AMnMajor && !BMnMajor), "tf32 and fp8 operands are K-major.");
  emulation::wgmma({emulation::operand_of<T>, N, a, b, AMnMajor, BMnMajor, accumulate}, sums.items);
}

template <int Registers>
void lower_registers() {
  emulation::set_registers(Registers);
}
template <int Registers>
void raise_registers() {
  emulation::set_registers(Registers);
}

}  // namespace pleat::detail
