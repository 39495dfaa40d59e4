#include "estimate.hpp"

#include <algorithm>
#include <cmath>
#include <pleat/tensor_operation/pipeline/tma_limits.hpp>

namespace pleat::detail {
namespace {

double count_of(int64 length, int64 piece) { return static_cast<double>(ceil_div(length, piece)); }

// Threads that gather scalars take neighbouring pixels. The further apart those lie, the more lines each load touches.
double scatter(const Kernel& kernel, const Task& task) {
  if (kernel.variant.reading == Reading::channels || kernel.variant.reading == Reading::pixels) return 1;
  const int64 stride = task.form == Form::backward ? 1 : task.axes[2].stride;
  const double apart = static_cast<double>(task.inner > 1  ? task.source.i
                                           : task.rank > 0 ? task.source.axes[2] * stride
                                                           : task.source.n);
  return std::clamp(apart * operand_bytes(task.type) / 8, 1.0, 6.0);
}

double step_cycles(const Kernel& kernel, const Task& task, const Schedule& schedule, const Machine& machine) {
  const GemmTile& tile = kernel.config.tile;
  const TaskAxis& last = task.axes[2];
  const int64 gathers = task.form == Form::backward ? last.stride : std::min(last.stride, last.taps);
  const double share_of_a =
      kernel.variant.shifts ? std::min(1.0, static_cast<double>(gathers) / static_cast<double>(last.taps)) : 1;
  const double rows = share_of_a * tile.m + tile.n;
  const double gathered_rows =
      task.form != Form::forward && task.form != Form::backward ? rows : share_of_a * schedule.tile_rows;

  const double multiplying = kernel.costs.product * tile.m * tile.n * tile.k / 1024;
  const double loading = kernel.costs.element * scatter(kernel, task) * gathered_rows * tile.k / 1024;
  if (!kernel.specialized_warps) {
    return std::max(multiplying + loading, rows * tile.k * operand_bytes(task.type) / machine.cache_bytes_per_cycle);
  }
  // Shared memory moves one row of a tile in each cycle, for the loaders and the products together.
  const double rows_read = tile.m / 64.0 * (64 * kernel.config.warps.n + tile.n);
  const double used = 1.0 * tile.k * operand_bytes(task.type) / tma_line_bytes;
  return std::max(multiplying, used * rows_read + rows + loading);
}

}  // namespace

GemmShape gemm_shape(const Task& task, const Schedule& schedule) {
  const int64 pixels = task.pixels() / task.inner / task.positions(2) * schedule.line * schedule.inner;
  const int64 reduction = schedule.blocks * schedule.taps * schedule.block_size;
  return task.form == Form::weight_gradient ? GemmShape{reduction, task.filters, pixels}
                                            : GemmShape{pixels, task.filters, reduction};
}

double estimate_cycles(const Kernel& kernel, const Task& task, const Schedule& schedule, const Machine& machine) {
  const GemmShape shape = gemm_shape(task, schedule);
  const GemmConfig& config = kernel.config;
  const GemmTile& tile = config.tile;
  const double parts = static_cast<double>(task.parts());
  const double turns = std::ceil(count_of(shape.m, schedule.tile_rows) * count_of(shape.n, tile.n) * parts *
                                 schedule.splits / machine.multiprocessors);
  const double resident = std::clamp<double>(turns, 1, config.min_blocks);

  // Phases share the filter's taps out among them.
  const double all_taps = static_cast<double>(task.axes[0].taps * task.axes[1].taps * task.axes[2].taps);
  const double steps = std::ceil(count_of(shape.k, tile.k) / schedule.splits) * all_taps /
                       static_cast<double>(task.taps()) / static_cast<double>(task.phases());

  const double step =
      std::max(step_cycles(kernel, task, schedule, machine), machine.memory_latency / (config.stages - 1) / resident);
  const double store = config.vector_stores == VectorStores::none && kernel.variant.shifts
                           ? machine.scalar_store_cycles
                           : machine.vector_store_cycles;
  const double ends = (machine.tile_cycles + store * schedule.tile_rows * tile.n) / resident;
  const double cycles = machine.launch_cycles + turns * (steps * step + ends);
  if (schedule.splits == 1) return cycles;

  const double partial_bytes =
      4.0 * schedule.splits * parts * static_cast<double>(shape.m) * static_cast<double>(shape.n);
  return cycles + machine.launch_cycles + 2 * partial_bytes / machine.stream_bytes_per_cycle / machine.multiprocessors;
}

double estimate_packing_cycles(int64 bytes, const Machine& machine) {
  return machine.launch_cycles +
         2 * static_cast<double>(bytes) / machine.stream_bytes_per_cycle / machine.multiprocessors;
}

}  // namespace pleat::detail
