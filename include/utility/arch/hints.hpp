// Hints that keep a main loop in shape under AMD's compiler. They change no result, and elsewhere they do nothing.
#pragma once

#include "primitives.hpp"

namespace pleat::detail {

#if defined(PLEAT_HIP)

// A kernel's argument, read anew from memory. Kept through a main loop, it would crowd the loop's own values out of the
// scalar registers.
template <class T>
PLEAT_DEVICE const T& read_again(const T& argument) {
#if defined(PLEAT_HOSTED)
  uint32 zero = 0;
  asm volatile("" : "+s"(zero));
  return (&argument)[zero];
#else
  return argument;  // A kernel that is compiled for one shape is made of constants, which this would put in scratch.
#endif
}

// A copy of a value that the whole block shares. Arguments arrive in tuples of up to 16 scalar registers, which the
// compiler would spill and restore whole. Each word of the copy has a register of its own.
template <class T>
PLEAT_DEVICE T loop_constant(T value) {
  uint32 words[sizeof(T) / 4];
  __builtin_memcpy(words, &value, sizeof(words));
  PLEAT_UNROLL
  for (uint32& word : words) {
    if (!__builtin_constant_p(word)) asm("s_mov_b32 %0, %1" : "=s"(word) : "s"(warp_uniform(word)));
  }
  __builtin_memcpy(&value, words, sizeof(words));
  return value;
}

// No instruction moves across this. To save registers, the compiler would wait for a load soon after it starts.
PLEAT_DEVICE void keep_order() { __builtin_amdgcn_sched_barrier(0); }

// The same values, but in registers by now, and nothing that depends on them moves up past a keep_order().
template <class T>
PLEAT_DEVICE T used_from_here(T values) {
  Payload<greater<int>(sizeof(values), 4)> registers = bit_cast<Payload<sizeof(values)>>(values);
  asm volatile("" : "+v"(registers));
  return bit_cast<T>(static_cast<Payload<sizeof(values)>>(registers));
}

#else

// NOLINTBEGIN(bugprone-return-const-ref-from-parameter)
template <class T>
PLEAT_DEVICE const T& read_again(const T& argument) {
  return argument;
}

template <class T>
PLEAT_DEVICE const T& loop_constant(const T& value) {
  return value;
}

PLEAT_DEVICE void keep_order() {}

template <class T>
PLEAT_DEVICE const T& used_from_here(const T& values) {
  return values;
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

#endif

// The same values. A packed multiply-add reads a pair of registers even for one factor, and the compiler may pair that
// with a register that a load is yet to fill. So the pairs are made here.
template <class T>
PLEAT_DEVICE Vector<T, 4> in_pairs(Vector<T, 4> values) {
#if defined(__gfx90a__) || defined(__gfx942__) || defined(__gfx950__)
  PLEAT_UNROLL
  for (int i = 0; i < 2; ++i) {
    auto pair = bit_cast<Payload<8>>(values.template piece<2>(i));
    asm("" : "+v"(pair));
    values.set_piece(i, bit_cast<Vector<T, 2>>(pair));
  }
#endif
  return values;
}

}  // namespace pleat::detail
