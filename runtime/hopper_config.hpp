// Derives a configuration of Hopper's kernel from its tile.
#pragma once

#include <pleat/tensor_operation/kernel/config.hpp>
#include <pleat/tensor_operation/pipeline/tma_limits.hpp>
#include <pleat/tensor_operation/view/shifts.hpp>

namespace pleat::detail {

struct HopperTile {
  int m;
  int n;
  int loader_groups = 1;
  // For the stages of all blocks. What is left of 256 is the cache, where gathered taps meet again.
  int kibibytes = 198;
  int depth_bytes = tma_line_bytes;
  int min_blocks = 1;
  bool split_k = false;
  bool loaders_take_turns = false;

  [[nodiscard]] constexpr HopperTile splitting() const {
    HopperTile tile = *this;
    tile.split_k = true;
    return tile;
  }
  [[nodiscard]] constexpr HopperTile in_turns(bool so = true) const {
    HopperTile tile = *this;
    tile.loaders_take_turns = so;
    return tile;
  }
};

constexpr GemmConfig hopper_config(HopperTile tile, int element_bytes) {
  // Among four warpgroups, none starts with the registers that one product of 256 columns names.
  const int across = tile.n == 256 && tile.loader_groups == 2 ? 2 : 1;
  // Two blocks take turns as two warpgroups would, and one's stores overlap the other's products.
  const int down = tile.min_blocks > 1 ? 1 : tile.m % 128 == 0 ? 2 / across : tile.m / 64;
  return {.tile = {tile.m, tile.n, tile.depth_bytes / element_bytes},
          .warps = {down, across},
          .stages = lesser(tile.kibibytes * 1024 / tile.min_blocks / ((tile.m + tile.n) * tma_line_bytes), 8),
          .min_blocks = tile.min_blocks,
          .loader_groups = tile.loader_groups,
          .split_k = tile.split_k,
          .loaders_take_turns = tile.loaders_take_turns};
}

}  // namespace pleat::detail
