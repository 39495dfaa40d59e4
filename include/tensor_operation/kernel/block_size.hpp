// The rules for a kernel that takes its work-group size at run time.
#pragma once

#include "../../utility/require.hpp"

namespace pleat::detail {

inline constexpr int most_block_size = 512;

PLEAT_HOST_DEVICE constexpr bool is_block_size(int threads) {
  return threads >= 32 && threads <= most_block_size && count_bits(threads) == 1;
}

PLEAT_HOST_DEVICE constexpr void require_block_size(int threads) {
  if (is_block_size(threads)) return;
  refuse("A work-group size must be a power of two from 32 to 512", nullptr, threads, most_block_size);
}

PLEAT_HOST_DEVICE constexpr int checked_blocks(int64 blocks) {
  constexpr int most = 0x7fffffff;
  if (blocks > most) refuse("A launch must have fewer than 2^31 blocks", nullptr, blocks, most);
  return static_cast<int>(blocks);
}

}  // namespace pleat::detail
