#include "variations.hpp"

#include "hopper_config.hpp"
#include "recast.hpp"

namespace pleat::detail {
namespace {

bool has_registers_for(const Kernel& kernel, const GemmConfig& config) {
  const Variant& variant = kernel.variant;
  const int multipliers = config.warps.m * config.warps.n;
  const int sums = config.tile.m * config.tile.n / multipliers / 128;
  const bool gathers_b = variant.role == Role::weight_gradient && !has_vectors(variant.partner);
  const int gathered_rows = (has_vectors(variant.reading) ? 0 : config.tile.m) + (gathers_b ? config.tile.n : 0);
  const int team = config.loaders_take_turns ? 128 : config.loader_groups * 128;
  const int loader = variant.tma ? 56 : 48 + gathered_rows * config.tile.k / team;
  const int groups = multipliers + config.loader_groups;
  const int even = 512 / config.min_blocks / groups / 8 * 8;
  return sums <= 192 && config.tile.n / config.warps.n / 2 + 24 <= even &&
         multipliers * (sums + 40) + config.loader_groups * loader <= even * groups;
}

std::vector<GemmConfig> hopper_variations(const Kernel& kernel, const Task& task) {
  const GemmConfig& own = kernel.config;
  const Variant& variant = kernel.variant;
  const int bytes = operand_bytes(task.type);
  const int kibibytes = ceil_div(own.stages * own.min_blocks * (own.tile.m + own.tile.n) * tma_line_bytes, 1024);
  std::vector<GemmConfig> configs;
  const auto offer = [&](HopperTile tile) {
    tile.depth_bytes = own.tile.k * bytes;
    tile.split_k = own.split_k;
    tile.loaders_take_turns = own.loaders_take_turns;
    GemmConfig config = hopper_config(tile, bytes);
    config.a_lanes = own.a_lanes;
    config.b_lanes = own.b_lanes;
    config.vector_stores = own.vector_stores;
    if (config.stages >= 3 && has_registers_for(kernel, config)) configs.push_back(config);
  };
  for (const int n : {16, 32, 64, 96, 128, 160, 192, 224, 256}) {
    // Only a correlation's B is sure to come in one box.
    const bool whole_panels = n % 64 == 0 || variant.role == Role::correlation;
    if (variant.recast == Recast::bundled && n != own.tile.n) continue;
    if (!whole_panels || (n > 16 && n - 32 >= round_up(task.filters, 32))) continue;
    for (const int m : {64, 128, 192, 256}) {
      for (int loaders = own.loaders_take_turns ? 2 : 1; loaders <= (variant.tma ? 1 : 2); ++loaders) {
        offer({.m = m, .n = n, .loader_groups = loaders, .kibibytes = variant.tma ? 198 : kibibytes});
        offer({.m = m, .n = n, .loader_groups = loaders, .kibibytes = 184, .min_blocks = 2});
      }
    }
  }
  // Each copy of a pair waits for the last one's address registers, so more warps issue more of them.
  if (variant.recast == Recast::paired && own.tile.n == 64) {
    configs.push_back(own);
    configs.back().loader_groups = 4;
  }
  // With both operands gathered, half a step of so wide a tile fits the loaders' registers, if the shape is static.
  if (variant.role == Role::weight_gradient && variant.partner == Reading::runs && bytes == 2) {
    configs.push_back(own);
    configs.back().tile = {128, 256, 32};
    configs.back().warps = {1, 2};
    configs.back().stages = 3;
  }
  return configs;
}

// Each warp keeps its share of the tile, so the atom still divides it.
std::vector<GemmConfig> tiled_variations(const GemmConfig& own) {
  std::vector<GemmConfig> configs;
  const int warps = own.warps.m * own.warps.n;
  for (const int down : {1, 2, 4}) {
    for (const int across : {1, 2, 4}) {
      for (const int k : {own.tile.k, own.tile.k * 2}) {
        GemmConfig config = own;
        config.warps = {down, across};
        config.tile = {own.tile.m / own.warps.m * down, own.tile.n / own.warps.n * across, k};
        config.min_blocks = greater(own.min_blocks * warps / (down * across), 1);
        if (down * across >= 2 && down * across <= 8 && config != own) configs.push_back(config);
      }
    }
  }
  return configs;
}

}  // namespace

std::vector<GemmConfig> variations_of(const Kernel& kernel, const Task& task) {
  if (kernel.planner != nullptr) return kernel.planner->variations(kernel, task);
  if (kernel.variant.any_filter) return {};
  return kernel.specialized_warps ? hopper_variations(kernel, recast(kernel.variant.recast, task))
                                  : tiled_variations(kernel.config);
}

}  // namespace pleat::detail
