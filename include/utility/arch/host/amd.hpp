// The instructions that only AMD's GPUs have.
#pragma once

#include "../../vector.hpp"
#include "../convert.hpp"
#include "engine.hpp"

namespace pleat::detail {

template <class T, int N>
void mfma(Array<Accumulator<T>, 4>& c, Vector<T, N> a, Vector<T, N> b) {
  emulation::mfma(emulation::operand_of<T>, N, {&c, &a, &b});
}

template <class T, int N>
void wmma(Array<Accumulator<T>, 8>& c, Vector<T, N> a, Vector<T, N> b) {
  emulation::wmma(emulation::operand_of<T>, N, {&c, &a, &b});
}

// These are too small for a call each. The block checks at its end that the target has them.
inline float dot(float c, Vector<float16, 2> a, Vector<float16, 2> b) {
  ++emulation::running.float16_dots;
  return c + widen(a[0]) * widen(b[0]) + widen(a[1]) * widen(b[1]);
}

inline int32 dot(int32 c, Vector<int8, 4> a, Vector<int8, 4> b) {
  ++emulation::running.int8_dots;
  const int32 products = a[0] * b[0] + a[1] * b[1] + a[2] * b[2] + a[3] * b[3];
  return static_cast<int32>(static_cast<uint32>(c) + static_cast<uint32>(products));
}

}  // namespace pleat::detail
