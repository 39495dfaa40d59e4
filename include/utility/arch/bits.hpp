// A word's bits as the conditions of accesses.
#pragma once

#include "../traits.hpp"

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

}  // namespace pleat::detail
