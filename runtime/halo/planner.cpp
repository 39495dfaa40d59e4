#include "planner.hpp"

#include <algorithm>
#include <cmath>
#include <pleat/tensor_operation/epilogue/partial_sums.hpp>

#include "../fit.hpp"
#include "../recast.hpp"
#include "layout.hpp"

namespace pleat::detail {
namespace {

constexpr int64 most_index = int64{1} << 30;

// As many groups as fill a block. The adder reads vectors of 4 sums.
int bundle_of(const Task& task, int64 block) {
  int64 count = task.filters % 4 == 0 ? std::max<int64>(block / std::max(task.channels, task.filters), 1) : 1;
  while (task.groups % count != 0) --count;
  return static_cast<int>(count);
}

// The outputs of the widest even strips whose shifts are short enough, or 0.
int64 strip_of(const Task& task, int grain) {
  const TaskAxis& across = task.axes[2];
  const int64 longest_line = ((halo_limit - grain + 1) / (halo_taps - 1) - across.dilation) / task.axes[1].dilation;
  if (halo_length(across, grain) <= longest_line) return across.target;
  const int64 widest = longest_line / grain * grain - round_up(halo_reach(across, grain), grain);
  if (widest < 8 || across.target <= widest) return 0;
  return round_up(ceil_div(across.target, ceil_div(across.target, widest)), grain);
}

const char* objection_to_vectors(Variant variant, const Task& task) {
  if (variant.reading == Reading::pixels) {
    const auto has_pairs = [](const ActivationStrides& strides, int64 width) {
      return strides.axes[2] == 1 && (width | strides.n | strides.c | strides.axes[0] | strides.axes[1]) % 2 == 0;
    };
    if (!has_pairs(task.source, task.axes[2].source) || !has_pairs(task.target, task.axes[2].target))
      return "The activations have no whole, aligned vectors along their pixels.";
    variant.reading = variant.partner = Reading::runs;
  }
  return objection_to_readings(variant, task);
}

OwnPlan plan_for(const Kernel& kernel, const Task& whole, const Machine& machine, int64 workspace_limit, int splits) {
  const auto suits = [](const TaskAxis& axis) { return axis.taps > 1 && axis.taps <= halo_taps && axis.stride == 1; };
  if (whole.inner != 1) return {"It does not take a batch inside the image."};
  if (!suits(whole.axes[1]) || !suits(whole.axes[2])) return {"It takes 2 or 3 taps each way, with strides of 1."};
  const int64 block = kernel.config.tile.k;
  const int grain = halo_grain(kernel.variant);
  Schedule schedule{.taps = whole.taps(), .line = strip_of(whole, grain), .bundle = bundle_of(whole, block)};
  // A product must end within the stage that follows the ring.
  if (schedule.line == 0 || whole.axes[2].dilation > 16) return {"The dilation is longer than its shifts reach."};
  const Task task = bundled(whole, schedule.bundle);
  if (const char* objection = objection_to_vectors(kernel.variant, task)) return {objection};

  const HaloCut cut = halo_cut(task, schedule.line, grain);
  const double pixels = static_cast<double>(task.batch * task.axes[0].target) * cut.strips * cut.lines * cut.line;
  if (pixels > most_index) return {"The problem has too many pixels for its shifts."};
  // The sums lie in the filter's own order, which the adder then stores in vectors.
  schedule.block_size = task.filter.c == 1 && schedule.bundle == 1 ? whole.channels : 1;
  schedule.blocks = whole.channels / schedule.block_size;

  const int64 split_bytes =
      4 * partial_pitches(whole.groups, whole.channels * whole.taps(), whole.filters, schedule.bundle).split;
  const int64 steps = ceil_div(static_cast<int64>(pixels), block);
  const int64 most = std::min(workspace_limit / split_bytes, steps);
  if (most < std::max(splits, 1)) return {"The reduction cannot be split so many ways within the workspace limit."};

  const int multiprocessors = machine.multiprocessors;
  const int64 tiles = task.groups * task.taps(0) * ceil_div(task.channels, block) * ceil_div(task.filters, block);
  const auto cycles_with = [&](int64 count) {
    constexpr double tile_ends = 8000;
    const GemmTile& tile = kernel.config.tile;
    const double step = (kernel.costs.product * tile.m * tile.n + kernel.costs.element * 2 * tile.n) * tile.k / 1024;
    const double waves = std::ceil(static_cast<double>(tiles * count) / multiprocessors);
    return 2 * machine.launch_cycles + waves * (static_cast<double>(ceil_div(steps, count)) * step + tile_ends) +
           static_cast<double>(count * split_bytes) / machine.stream_bytes_per_cycle / multiprocessors;
  };
  // The candidates just fill some number of waves.
  const auto filling = [&](int64 waves) { return std::clamp<int64>(waves * multiprocessors / tiles, 1, most); };
  const int64 waves = std::ranges::min({1, 2, 3, 4}, {}, [&](int each) { return cycles_with(filling(each)); });
  schedule.splits = splits > 0 ? splits : static_cast<int>(filling(waves));
  return {.schedule = schedule,
          .partial_sums_bytes = schedule.splits * split_bytes,
          .cycles = cycles_with(schedule.splits)};
}

std::vector<GemmConfig> no_variations(const Kernel& /*kernel*/, const Task& /*task*/) { return {}; }

}  // namespace

const OwnPlanner halo_planner{plan_for, no_variations};

}  // namespace pleat::detail
