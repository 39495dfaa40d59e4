// Packed arithmetic that keeps subnormal operands away from the instructions that flush them.
#pragma once

#include "../../element.hpp"
#include "memory.hpp"

namespace pleat::detail {

// Times 1,024, which makes every subnormal normal. That is exact below 64, and gives an infinity from there on.
template <int N>
PLEAT_DEVICE Vector<float16, N> without_subnormals(Vector<float16, N> values) {
  PLEAT_UNROLL
  for (auto& word : values.words) {
    word = bit_cast<uint32>(bit_cast<Native<_Float16, 2>>(uint32{word}) * static_cast<_Float16>(1024));
  }
  return values;
}

// The same values if none is subnormal. Else the first word becomes NaN.
template <int N>
PLEAT_DEVICE Vector<bfloat16, N> without_subnormals(Vector<bfloat16, N> values) {
  using Pair = Native<uint16, 2>;
  // Doubling drops the sign, and then zero wraps round to the top.
  constexpr uint16 least_normal = 2 * 0x80 - 1;
  uint32 two = 0x00020002;
  asm("" : "+s"(two));  // Else one multiply-add becomes a shift and an addition.
  Pair least = 0xffff;
  PLEAT_UNROLL
  for (const uint32 word : values.words) {
    least = __builtin_elementwise_min(least, bit_cast<Pair>(word) * bit_cast<Pair>(two) + Pair(0xffff));
  }
  if (bit_cast<uint32>(__builtin_elementwise_sub_sat(Pair(least_normal), least)) != 0) values.words[0] = -1;
  return values;
}

}  // namespace pleat::detail
