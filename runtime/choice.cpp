#include "choice.hpp"

#include <algorithm>

#include "estimate.hpp"
#include "fit.hpp"

namespace pleat::detail {
namespace {

constexpr int64 most_narrow_bytes = (int64{1} << 31) - 1;
constexpr int64 most_blocks = (int64{1} << 31) - 1;

// The task for the fewest equal slices of the batch that 32-bit indices can take. The whole, if none can.
Task sliced(const Task& whole) {
  if (whole.narrow()) return whole;
  Task slice = whole;
  int64 fits = 0;
  for (int64 too_many = whole.batch; too_many - fits > 1;) {
    slice.batch = (fits + too_many) / 2;
    (slice.narrow() ? fits : too_many) = slice.batch;
  }
  slice.batch = fits == 0 ? whole.batch : ceil_div(whole.batch, ceil_div(whole.batch, fits));
  return slice;
}

class Planner {
 public:
  Planner(const Task& whole, const Device& device, const PlanOptions& options)
      : whole_(whole),
        slice_(sliced(whole)),
        narrow_(slice_.narrow()),
        multiprocessors_(device.multiprocessors()),
        limit_(static_cast<int64>(std::min<std::size_t>(options.workspace_limit, most_narrow_bytes))),
        prepared_(options.prepared_filter) {}

  [[nodiscard]] Strategy strategy_for(const Kernel& kernel) const {
    Strategy strategy{.kernel = &kernel, .task = kernel.variant.wide ? whole_ : slice_, .schedule = {}};
    strategy.objection =
        !kernel.variant.wide && !narrow_ ? "The problem needs 64-bit indices." : objection_to(kernel, strategy.task);
    if (strategy.objection != nullptr) return strategy;

    if (whole_.batch > 0) strategy.slices = ceil_div(whole_.batch, strategy.task.batch);
    strategy.last_batch = whole_.batch - (strategy.slices - 1) * strategy.task.batch;
    strategy.schedule = schedule_for(kernel, strategy.task);
    if (kernel.variant.role == Role::correlation && !kernel.variant.any_filter) arrange_filter(strategy);
    if (strategy.objection == nullptr) choose_splits(strategy);
    return strategy;
  }

 private:
  void arrange_filter(Strategy& strategy) const {
    const Task& task = strategy.task;
    const auto in_place = prepared_ ? std::nullopt : rows_in_place(task, strategy.schedule);
    strategy.schedule.rows = in_place ? *in_place : packed_rows(task, strategy.schedule);
    if (in_place) return;
    if (strategy.schedule.rows.part_pitch > most_narrow_bytes / operand_bytes(task.type) / task.parts()) {
      strategy.objection = "The packed filter would need 64-bit indices.";
      return;
    }
    strategy.packed_filter_bytes = strategy.schedule.rows.part_pitch * task.parts() * operand_bytes(task.type);
    if (prepared_) return;
    if (strategy.packed_filter_bytes > limit_)
      strategy.objection = "The packed filter would exceed the workspace limit.";
    strategy.cycles = estimate_packing_cycles(strategy.packed_filter_bytes, multiprocessors_);
  }

  // Where gathering sets the pace, tiles of fewer rows are faster, and can fill the last wave.
  [[nodiscard]] int balanced_rows(const Strategy& strategy, int64 m, int64 tiles_across) const {
    const Variant& variant = strategy.kernel->variant;
    const int most = strategy.schedule.tile_rows;
    const bool gathers = variant.reading == Reading::runs || variant.reading == Reading::scalars;
    if (!strategy.kernel->specialized_warps || !gathers || variant.role != Role::correlation) return most;
    const int64 room = round_up(ceil_div(m, most) * tiles_across, multiprocessors_);
    return static_cast<int>(std::min<int64>(most, round_up(ceil_div(m, room / tiles_across), 8)));
  }

  void choose_splits(Strategy& strategy) const {
    const Kernel& kernel = *strategy.kernel;
    const Task& task = strategy.task;
    Schedule trial = strategy.schedule;
    const GemmShape shape = gemm_shape(task, trial);
    const bool may_split = kernel.config.split_k && !kernel.variant.wide &&
                           (trial.inner == task.inner || task.form == Form::weight_gradient);

    // Slices of a weight gradient add to the same result, so each has partial sums of its own.
    const int64 sets = task.form == Form::weight_gradient ? strategy.slices : 1;
    const int64 room = limit_ - (prepared_ ? 0 : strategy.packed_filter_bytes);
    const int64 row_bytes = 4 * round_up(shape.n, 4);
    const int64 affordable = may_split && shape.m > 0 ? room / sets / task.parts() / shape.m / row_bytes : 0;
    if (sets > 1 && affordable == 0) {
      strategy.objection = "The partial sums of a problem this big would exceed the workspace limit.";
      return;
    }

    const GemmTile& tile = kernel.config.tile;
    const int64 rows = ceil_div(shape.m, trial.tile_rows);
    if (rows > most_blocks / task.parts() / ceil_div(shape.n, tile.n)) {
      strategy.objection = "The problem has more tiles than a grid has blocks.";
      return;
    }
    const int64 tiles = rows * ceil_div(shape.n, tile.n) * task.parts();
    const int64 most = std::min(affordable, shape.k / tile.k / 2);
    strategy.schedule.tile_rows = balanced_rows(strategy, shape.m, tiles / std::max<int64>(rows, 1));
    double best = estimate_cycles(kernel, task, strategy.schedule, multiprocessors_);
    // The candidates are the splits that just fill some number of waves.
    for (int waves = 1; waves <= 8 && most > 1; ++waves) {
      trial.splits = static_cast<int>(std::clamp<int64>(int64{waves} * multiprocessors_ / tiles, 1, most));
      const double cycles = estimate_cycles(kernel, task, trial, multiprocessors_);
      if (cycles < best) strategy.schedule = trial;
      best = std::min(best, cycles);
    }
    strategy.cycles += best * static_cast<double>(strategy.slices);
    const int64 copies = sets * strategy.schedule.splits;
    if (copies > 1) strategy.partial_sums_bytes = copies * task.parts() * shape.m * row_bytes;
  }

  Task whole_;
  Task slice_;
  bool narrow_;
  int multiprocessors_;
  int64 limit_;
  bool prepared_;
};

}  // namespace

std::vector<Strategy> rank_strategies(const Convolution& problem, const Geometry& geometry, const Device& device,
                                      const PlanOptions& options) {
  const Task task = task_of(problem, geometry, options.direction);
  const Role role = task.form == Form::weight_gradient ? Role::weight_gradient : Role::correlation;
  const Planner planner(task, device, options);

  std::vector<Strategy> strategies;
  for (const Kernel& kernel : kernels_of(device)) {
    const bool precise_enough = kernel.math == task.math || kernel.math == Math::fp32;
    if (kernel.variant.role == role && kernel.type == task.type && precise_enough)
      strategies.push_back(planner.strategy_for(kernel));
  }
  std::ranges::stable_sort(strategies, {},
                           [](const Strategy& s) { return std::pair(s.objection != nullptr, s.cycles); });
  return strategies;
}

}  // namespace pleat::detail
