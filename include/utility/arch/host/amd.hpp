// The instructions that only AMD's GPUs have.
#pragma once

#include "../../vector.hpp"
#include "../convert.hpp"
#include "memory.hpp"

namespace pleat::detail {

template <class T, int N>
void mfma(Array<Accumulator<T>, 4>& c, Vector<T, N> a, Vector<T, N> b) {
  emulation::mfma(emulation::operand_of<T>, N, {&c, &a, &b});
}

template <class T, int N>
void wmma(Array<Accumulator<T>, 8>& c, Vector<T, N> a, Vector<T, N> b) {
  emulation::wmma(emulation::operand_of<T>, N, {&c, &a, &b});
}

template <class T>
void load_into_lds(Plain<T>* first, Buffer<T, int32> buffer, int32 offset, bool valid, int64 displacement) {
  using namespace emulation;
  emulation::load_into_lds(first, valid ? locate<16 / sizeof(T)>(Access::load, buffer, offset, displacement) : nullptr);
}
inline void await_direct_loads() { emulation::await_direct_loads(); }
inline void await_lds() { emulation::await_lds(); }
inline void meet_waves() { emulation::meet_waves(); }
inline void sync_lds() {
  await_lds();
  meet_waves();
}

inline int chiplet_count() { return emulation::running.chiplets; }

inline constexpr bool may_flush_subnormals = true;
inline bool flushes_subnormals() { return emulation::running.flushes_subnormals; }

template <int N>
Vector<float16, N> without_subnormals(Vector<float16, N> values) {
  for (int i = 0; i < N; ++i) values.set(i, round_to_float16(widen(values[i]) * 1024));
  return values;
}

template <int N>
Vector<bfloat16, N> without_subnormals(Vector<bfloat16, N> values) {
  for (int i = 0; i < N; ++i) {
    if ((values[i].bits & 0x7f80) == 0 && (values[i].bits & 0x7f) != 0) values.words[0] = -1;
  }
  return values;
}

// These are too small for a call each. The block checks at its end that the target has them.
inline float dot(float c, Vector<float16, 2> a, Vector<float16, 2> b) {
  ++emulation::running.float16_dots;
  const auto read = [](float16 x) { return flushes_subnormals() && (x.bits & 0x7c00) == 0 ? 0 : widen(x); };
  return c + read(a[0]) * read(b[0]) + read(a[1]) * read(b[1]);
}

inline int32 dot(int32 c, Vector<int8, 4> a, Vector<int8, 4> b) {
  ++emulation::running.int8_dots;
  const int32 products = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
  return static_cast<int32>(static_cast<uint32>(c) + static_cast<uint32>(products));
}

}  // namespace pleat::detail
