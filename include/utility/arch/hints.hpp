// Hints that keep a loop in shape, most of them under AMD's compiler. They change no result.
#pragma once

#include "primitives.hpp"

namespace pleat::detail {

// Kinds of instruction, by LLVM's masks.
enum class Issue { matrix = 0x008, load = 0x020, lds_read = 0x100, lds_write = 0x200 };

// Whether a load takes a second offset, from a scalar register. The emulator checks the addresses that it then gets.
#if defined(PLEAT_CUDA)
inline constexpr bool has_wave_offsets = false;
#else
inline constexpr bool has_wave_offsets = true;
#endif

#if defined(PLEAT_HIP)

// A kernel's argument, read anew from memory. Kept through a main loop, it would crowd the loop's own values out of the
// scalar registers. Not for a local object, which this would put in scratch.
template <class T>
PLEAT_DEVICE const T& read_again(const T& argument) {
  uint32 zero = 0;
  asm volatile("" : "+s"(zero));
  return (&argument)[zero];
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

// Hides how a lane's value was made. Given a * s and b * s, the compiler would multiply a + b again at each use.
PLEAT_DEVICE void settle(int32& value) {
  if (!__builtin_constant_p(value)) asm("" : "+v"(value));
}
PLEAT_DEVICE void settle(int64& /*value*/) {}

// The same thread, but the compiler now knows that its wave's number is uniform. What depends on that alone is then
// worked out in scalar registers.
PLEAT_DEVICE int with_uniform_wave(int thread) {
  constexpr int lanes = 64;  // Or a pair of waves of 32.
  const int wave = warp_uniform(thread) / uint32{lanes};
  __builtin_assume(wave >= 0 && wave < 1024 / lanes);
  return wave * lanes | (thread & (lanes - 1));
}

// No instruction moves across this. To save registers, the compiler would wait for a load soon after it starts.
PLEAT_DEVICE void keep_order() { __builtin_amdgcn_sched_barrier(0); }

// In one instruction. Shifts and masks would take two or more.
PLEAT_DEVICE uint32 join_halves(uint16 low, uint16 high) { return bit_cast<uint32>(Native<uint16, 2>{low, high}); }

// Since the last keep_order(), or the last of these: Count instructions of a kind are spread among so many products.
template <Issue Kind, int Count, int Products>
PLEAT_DEVICE void interleave() {
#if __has_builtin(__builtin_amdgcn_sched_group_barrier)
  constexpr int turns = lesser(Count, Products);
  PLEAT_UNROLL
  for (int turn = 0; turn < turns; ++turn) {
    __builtin_amdgcn_sched_group_barrier(static_cast<int>(Issue::matrix), Products / turns, 0);
    __builtin_amdgcn_sched_group_barrier(static_cast<int>(Kind), ceil_div(Count, turns), 0);
  }
#endif
}

// The same values, but in registers by now, and nothing that depends on them moves up past a keep_order().
template <class T>
PLEAT_DEVICE T used_from_here(T values) {
  Payload<greater<int>(sizeof(values), 4)> registers = bit_cast<Payload<sizeof(values)>>(values);
  asm volatile("" : "+v"(registers));
  return bit_cast<T>(static_cast<Payload<sizeof(values)>>(registers));
}

// The same thread. What follows from it is worked out anew, and takes no register in the loop before.
PLEAT_DEVICE int found_again(int thread) { return used_from_here(thread) & 1023; }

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

template <class Index>
PLEAT_DEVICE void settle(Index& /*value*/) {}

PLEAT_DEVICE int with_uniform_wave(int thread) { return thread; }

PLEAT_DEVICE int found_again(int thread) { return thread; }

PLEAT_DEVICE uint32 join_halves(uint16 low, uint16 high) { return low | uint32{high} << 16; }

PLEAT_DEVICE void keep_order() {}

template <Issue Kind, int Count, int Products>
PLEAT_DEVICE void interleave() {}

template <class T>
PLEAT_DEVICE const T& used_from_here(const T& values) {
  return values;
}
// NOLINTEND(bugprone-return-const-ref-from-parameter)

#endif

// The same number. nvcc would work out what follows from it before the loop round a rare branch, and keep that in
// registers.
template <class Index>
PLEAT_DEVICE Index known_from_here(Index value) {
#if defined(__CUDA_ARCH__)
  if constexpr (sizeof(Index) == 4) asm volatile("" : "+r"(value));
#endif
  return value;
}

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
