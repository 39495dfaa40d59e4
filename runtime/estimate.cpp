#include "estimate.hpp"

#include <algorithm>
#include <cmath>

namespace pleat::detail {
namespace {

// An H100's, in cycles of one multiprocessor.
constexpr double launch_cycles = 3500;
constexpr double memory_latency = 900;
constexpr double cache_bytes_per_cycle = 44;
constexpr double stream_bytes_per_cycle = 16;
constexpr double store_cycles_per_element = 0.06;
constexpr double tile_cycles = 1200;

double count_of(int64 length, int piece) { return static_cast<double>(ceil_div(length, piece)); }

}  // namespace

GemmShape gemm_shape(const Task& task, const Schedule& schedule) {
  const int64 pixels = task.pixels() / task.inner * schedule.inner;
  const int64 reduction = schedule.blocks * task.taps() * schedule.block_size;
  return task.form == Form::weight_gradient ? GemmShape{reduction, task.filters, pixels}
                                            : GemmShape{pixels, task.filters, reduction};
}

double estimate_cycles(const Kernel& kernel, const Task& task, const Schedule& schedule, int multiprocessors) {
  const GemmShape shape = gemm_shape(task, schedule);
  const GemmConfig& config = kernel.config;
  const GemmTile& tile = config.tile;
  const double parts = static_cast<double>(task.parts());
  const double turns =
      std::ceil(count_of(shape.m, tile.m) * count_of(shape.n, tile.n) * parts * schedule.splits / multiprocessors);
  const double resident = std::clamp<double>(turns, 1, config.min_blocks);

  // Phases share the filter's taps out among them.
  const double all_taps = static_cast<double>(task.axes[0].taps * task.axes[1].taps * task.axes[2].taps);
  const double steps = std::ceil(count_of(shape.k, tile.k) / schedule.splits) * all_taps /
                       static_cast<double>(task.taps()) / static_cast<double>(task.phases());

  const int loaded_rows = task.form == Form::weight_gradient ? tile.m + tile.n : tile.m;
  const double multiplying = kernel.costs.product * tile.m * tile.n * tile.k / 1024;
  const double loading = kernel.costs.element * loaded_rows * tile.k / 1024;
  const double step = std::max({kernel.specialized_warps ? std::max(multiplying, loading) : multiplying + loading,
                                (tile.m + tile.n) * tile.k * operand_bytes(task.type) / cache_bytes_per_cycle,
                                memory_latency / (config.stages - 1) / resident});
  const double ends = (tile_cycles + store_cycles_per_element * tile.m * tile.n) / resident;
  const double cycles = launch_cycles + turns * (steps * step + ends);
  if (schedule.splits == 1) return cycles;

  const double partial_bytes =
      4.0 * schedule.splits * parts * static_cast<double>(shape.m) * static_cast<double>(shape.n);
  return cycles + launch_cycles + 2 * partial_bytes / stream_bytes_per_cycle / multiprocessors;
}

double estimate_packing_cycles(int64 bytes, int multiprocessors) {
  return launch_cycles + 2 * static_cast<double>(bytes) / stream_bytes_per_cycle / multiprocessors;
}

}  // namespace pleat::detail
