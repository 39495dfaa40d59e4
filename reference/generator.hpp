// Test data as a function of the element's index. The host and a GPU compute the same values, so neither needs a
// copy of the other's tensor.
#pragma once

#include <pleat/utility/traits.hpp>

#include "number.hpp"

namespace pleat::reference {

enum class Pattern {
  random,  // Uniform in (-1, 1), or in -127..127 for integers.
  exact,   // -2, -1, 1 and 2, whose sums are exact in any order. See suites/README.md.
};

// The output function of SplitMix64.
PLEAT_HOST_DEVICE uint64 scramble(uint64 counter) {
  uint64 bits = counter * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9U;
  bits = (bits ^ bits >> 27) * 0x94d049bb133111ebU;
  return bits ^ bits >> 31;
}

struct Generator {
  Pattern pattern = Pattern::exact;
  Number number = Number::fp32;
  uint32 seed = 0;

  // `index` counts in logical order. The type holds the value exactly.
  PLEAT_HOST_DEVICE float operator()(int64 index) const {
    return pattern == Pattern::exact ? small_integer(index) : uniform(index);
  }

 private:
  [[nodiscard]] PLEAT_HOST_DEVICE float small_integer(int64 index) const {
    uint32 hash = (static_cast<uint32>(index) + seed) * 2654435761U;
    hash = (hash ^ hash >> 15) * 2246822519U;
    return static_cast<float>(static_cast<int>((hash >> 30) + (hash >> 31)) - 2);
  }

  [[nodiscard]] PLEAT_HOST_DEVICE float uniform(int64 index) const {
    // Odd multiples of 2^-24 have mean zero, and keep it when cut towards zero. fp16's subnormals hold them too.
    const auto bits = static_cast<int32>(scramble((uint64{seed} << 40) + static_cast<uint64>(index)) >> 32);
    const float value = static_cast<float>(bits >> 7 | 1) * 0x1p-24F;
    if (number == Number::int8 || number == Number::int32) return static_cast<float>(static_cast<int>(value * 128));
    if (number >= Number::e4m3) return cut_to_fp8(value);
    const uint32 kept = number == Number::fp16 ? ~0U << 13 : number == Number::bf16 ? ~0U << 16 : ~0U;
    return detail::bit_cast<float>(detail::bit_cast<uint32>(value) & kept);
  }

  // Multiples of 2^-9 are within every format's range.
  [[nodiscard]] PLEAT_HOST_DEVICE float cut_to_fp8(float value) const {
    const float multiple = static_cast<float>(static_cast<int>(value * 0x1p9F)) * 0x1p-9F;
    const uint32 kept = number == Number::e4m3 || number == Number::e4m3fnuz ? ~0U << 20 : ~0U << 21;
    return detail::bit_cast<float>(detail::bit_cast<uint32>(multiple) & kept);
  }
};

}  // namespace pleat::reference
