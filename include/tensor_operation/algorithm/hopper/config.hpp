// What the author of a Hopper kernel chooses. The rest follows from it.
#pragma once

#include "../../feed/tma_limits.hpp"
#include "../../kernel/config.hpp"
#include "../../problem/task.hpp"

namespace pleat {

struct HopperConfig {
  int m = 128;  // The tile.
  int n = 128;
  int depth_bytes = detail::tma_line_bytes;
  int loader_groups = 1;  // The warpgroups that only load.
  // For the stages of all blocks. What is left of 256 is the cache, where gathered taps meet again.
  int kibibytes = 198;
  int min_blocks = 1;  // On each multiprocessor.
  // Whether several blocks may share one tile's reduction. Those of a weight gradient always may.
  bool split_k = false;
  // Each of two loader groups gathers whole tiles, in turn, so that two tiles are in flight.
  bool loaders_take_turns = false;
  GemmWarps warps{};  // The warpgroups that multiply, if not the usual ones.
  // Along which dimension a correlation's result has its vectors, if it does not lie as its source does.
  VectorStores vector_stores = VectorStores::any;
  // Two or three warpgroups take whole tiles in turn, so that one's stores overlap another's products.
  bool ping_pong = false;
  int most_stages = 8;

  bool operator==(const HopperConfig&) const = default;

  [[nodiscard]] constexpr GemmConfig for_elements_of(int bytes) const {
    // Among four warpgroups, none starts with the registers that one product of 256 columns names.
    const int across = n == 256 && loader_groups == 2 ? 2 : 1;
    // Two blocks take turns as two warpgroups would, and one's stores overlap the other's products.
    const int down = min_blocks > 1 || ping_pong ? 1 : m % 128 == 0 ? 2 / across : m / 64;
    return {.tile = {m, n, depth_bytes / bytes},
            .warps = {warps.m > 0 ? warps.m : down, warps.m > 0 ? warps.n : across},
            .stages = detail::lesser(kibibytes * 1024 / min_blocks / stage_bytes(), most_stages),
            .min_blocks = min_blocks,
            .loader_groups = loader_groups,
            .split_k = split_k,
            .loaders_take_turns = loaders_take_turns,
            .teams = !ping_pong                                ? 1
                     : m * n <= 64 * 128 && loader_groups == 1 ? 3
                                                               : 2};
  }

  [[nodiscard]] constexpr int stage_bytes() const { return (m + n) * detail::tma_line_bytes; }
};

}  // namespace pleat
