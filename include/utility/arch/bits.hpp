// A word's bits as conditions.
#pragma once

#include "primitives.hpp"

namespace pleat::detail {

template <class Bits>
PLEAT_DEVICE bool has_bit(Bits bits, int bit) {
  uint32 alone = static_cast<uint32>(bits >> bit / 32 * 32) & 1U << bit % 32;
#if defined(__CUDA_ARCH__)
  // Else nvcc shifts each bit down. Left in place, seven become predicates in one instruction.
  asm("" : "+r"(alone));
#endif
  return alone != 0;
}

// A bit for each of the 32 lanes that this one is among. The whole warp or wave must call it.
PLEAT_DEVICE uint32 lanes_where(bool condition) {
#if defined(__CUDA_ARCH__)
  return __ballot_sync(~0U, condition);
#else
  uint32 bits = uint32{condition} << (thread_index() & 31);
  bits |= exchange_lanes<1>(bits);
  bits |= exchange_lanes<2>(bits);
  bits |= exchange_lanes<4>(bits);
  bits |= exchange_lanes<8>(bits);
  return bits | exchange_lanes<16>(bits);
#endif
}

// The value of the lane that has this number among Count neighbours. The whole warp or wave must call it, with one
// number.
template <int Count>
PLEAT_DEVICE int of_neighbour(int value, [[maybe_unused]] int number) {
#if defined(__CUDA_ARCH__)
  return __shfl_sync(~0U, value, number, Count);
#else
  if constexpr (Count > 1) {
    const auto other = static_cast<int>(exchange_lanes<Count / 2>(value));
    return of_neighbour<Count / 2>(((thread_index() ^ number) & Count / 2) != 0 ? other : value, number);
  }
  return value;
#endif
}

PLEAT_DEVICE int count_ones(uint64 bits) {
#if defined(__CUDA_ARCH__)
  return __popcll(bits);
#else
  return __builtin_popcountll(bits);
#endif
}

}  // namespace pleat::detail
