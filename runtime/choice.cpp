#include "choice.hpp"

#include <algorithm>

#include "fit.hpp"
#include "recast.hpp"
#include "variations.hpp"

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
  // A product's vectors may run along its rows, and so must not be cut.
  if (whole.form == Form::product && fits >= 16) slice.batch = std::min(round_up(slice.batch, 16), fits / 16 * 16);
  return slice;
}

// Where gathering sets the pace, tiles of fewer rows are faster, and can fill the last wave.
bool has_short_tiles(const Kernel& kernel) {
  return kernel.specialized_warps && !has_vectors(kernel.variant.reading) && kernel.variant.role == Role::correlation;
}

int balanced_rows(int most, int64 m, int64 tiles_across, int64 places) {
  const int64 room = round_up(ceil_div(m, most) * tiles_across, places);
  return static_cast<int>(std::min<int64>(most, round_up(ceil_div(m, room / tiles_across), 8)));
}

void sort_by_estimate(std::vector<Strategy>& strategies) {
  std::ranges::stable_sort(strategies, {},
                           [](const Strategy& s) { return std::pair(s.objection != nullptr, s.cycles); });
}

}  // namespace

Configuration configuration_of(const Strategy& strategy) {
  const Kernel& kernel = *strategy.kernel;
  const GemmConfig& config = kernel.config;
  return {.kernel = strategy.namesake->name,
          .tile = config.tile,
          .warps = config.warps,
          .stages = config.stages,
          .loader_groups = kernel.specialized_warps ? config.loader_groups : 0,
          .splits = strategy.schedule.splits,
          .tile_rows = strategy.schedule.tile_rows,
          .vector_bytes = has_vectors(kernel.variant.reading) ? kernel.variant.vector_bytes : 0,
          .min_blocks = strategy.relaxed_bounds ? 0 : config.min_blocks};
}

Planner::Planner(const Task& whole, const Device& device, const CostModel& model, std::size_t workspace_limit,
                 bool prepared_filter)
    : kernels_(&kernels_of(device)),
      emulated_(device.kind() == Device::Kind::emulator),
      whole_(whole),
      slice_(sliced(whole)),
      narrow_(slice_.narrow()),
      machine_{model, device.multiprocessors()},
      limit_(static_cast<int64>(std::min<std::size_t>(workspace_limit, most_narrow_bytes))),
      prepared_(prepared_filter) {}

std::vector<Strategy> Planner::ranked() const {
  std::vector<Strategy> strategies;
  for (const Kernel& kernel : kernels()) {
    if (serves(kernel)) strategies.push_back(strategy_for(kernel));
  }
  sort_by_estimate(strategies);
  return strategies;
}

Strategy Planner::following(const Configuration& configuration, bool specialized) const {
  const auto kernel = std::ranges::find_if(
      kernels(), [&](const Kernel& each) { return serves(each) && each.name == configuration.kernel; });
  if (kernel == kernels().end()) return {.objection = "This build has no such kernel."};

  GemmConfig config = kernel->config;
  config.tile = configuration.tile;
  config.warps = configuration.warps;
  config.stages = configuration.stages;
  if (kernel->specialized_warps) config.loader_groups = configuration.loader_groups;
  if (configuration.min_blocks > 0) config.min_blocks = configuration.min_blocks;
  const bool relaxed = configuration.min_blocks == 0;
  // A record is a user's file, so only what the tuner could have written is followed.
  const bool built_in = config == kernel->config;
  if (!built_in && (!specialized || std::ranges::count(variations_of(*kernel, slice_), config) == 0))
    return {.objection = "This build does not have the kernel in that configuration."};
  if (configuration.splits < 0 || configuration.tile_rows < 0 || (relaxed && kernel->specialized_warps))
    return {.objection = "The kernel cannot be launched in that way."};

  Strategy strategy = built_in ? strategy_for(*kernel, configuration.splits, configuration.tile_rows)
                               : vary(*kernel, config, configuration.splits, configuration.tile_rows);
  strategy.relaxed_bounds = specialized && relaxed;
  return strategy;
}

std::vector<Configuration> Planner::candidates(bool specialized) const {
  // The model is rough, but not wrong by so much.
  constexpr double widest_miss = 2.5;
  std::vector<Strategy> all = ranked();
  const double least = all.empty() ? 0 : all.front().cycles;
  const auto hopeless = [&](const Strategy& s) { return s.objection != nullptr || s.cycles > widest_miss * least; };

  for (const Strategy& plain : std::vector(all)) {
    if (plain.objection != nullptr) continue;
    const Kernel& kernel = *plain.kernel;
    const int splits = plain.schedule.splits;
    for (const int other : {1, splits / 2, splits * 2, splits + 1, splits - 1}) {
      if (other > 0) all.push_back(strategy_for(kernel, other));
    }
    all.push_back(strategy_for(kernel, splits, schedule_for(kernel, slice_).tile_rows));
    if (!specialized) continue;
    for (const GemmConfig& config : variations_of(kernel, slice_)) all.push_back(vary(kernel, config));
    if (kernel.specialized_warps) continue;
    all.push_back(plain);
    all.back().relaxed_bounds = true;
  }
  std::erase_if(all, hopeless);
  sort_by_estimate(all);

  std::vector<Configuration> configurations;
  for (const Strategy& strategy : all) {
    Configuration configuration = configuration_of(strategy);
    const auto same_but_for_its_name = [&](const Strategy& earlier) {
      const Configuration other = configuration_of(earlier);
      return earlier.kernel->name == strategy.kernel->name && earlier.kernel->config == strategy.kernel->config &&
             std::tie(other.splits, other.tile_rows, other.min_blocks) ==
                 std::tie(configuration.splits, configuration.tile_rows, configuration.min_blocks);
    };
    if (&*std::ranges::find_if(all, same_but_for_its_name) == &strategy)
      configurations.push_back(std::move(configuration));
  }
  return configurations;
}

bool Planner::serves(const Kernel& kernel) const {
  const Role role = whole_.form == Form::weight_gradient ? Role::weight_gradient
                    : whole_.form == Form::product       ? Role::product
                                                         : Role::correlation;
  const bool precise_enough = kernel.math == whole_.math || kernel.math == Math::fp32;
  return kernel.duty == Duty::multiply && kernel.variant.role == role && kernel.type == whole_.type && precise_enough;
}

Strategy Planner::strategy_for(const Kernel& kernel, int splits, int tile_rows) const {
  Strategy strategy{.kernel = &kernel, .task = kernel.variant.wide ? whole_ : slice_};
  strategy.objection =
      !kernel.variant.wide && !narrow_ ? "The problem needs 64-bit indices." : objection_to(kernel, strategy.task);
  if (strategy.objection != nullptr) return strategy;

  if (whole_.batch > 0) strategy.slices = ceil_div(whole_.batch, strategy.task.batch);
  strategy.last_batch = whole_.batch - (strategy.slices - 1) * strategy.task.batch;
  if (strategy.last_batch != strategy.task.batch) {
    Task last = strategy.task;
    last.batch = strategy.last_batch;
    strategy.objection = objection_to(kernel, last);
    if (strategy.objection != nullptr) return strategy;
  }
  if (kernel.planner != nullptr) {
    take_own_plan(strategy, splits);
    return strategy;
  }
  strategy.schedule = schedule_for(kernel, strategy.task);
  if (kernel.variant.role == Role::correlation && !kernel.variant.any_filter) arrange_filter(strategy);
  if (strategy.objection == nullptr) choose_splits(strategy, splits, tile_rows);
  if (whole_.cleared_bytes > 0 && kernel.variant.recast != Recast::spread)
    strategy.cycles += estimate_packing_cycles(whole_.cleared_bytes / 2, machine_);
  return strategy;
}

Strategy Planner::vary(const Kernel& namesake, const GemmConfig& config, int splits, int tile_rows) const {
  const auto kernel = std::make_shared<Kernel>(namesake);
  kernel->config = config;
  kernel->prepare = nullptr;
  kernel->name = name_of(*kernel);
  Strategy strategy = strategy_for(*kernel, splits, tile_rows);
  strategy.variation = kernel;
  strategy.namesake = &namesake;
  return strategy;
}

void Planner::take_own_plan(Strategy& strategy, int splits) const {
  const Kernel& kernel = *strategy.kernel;
  const OwnPlan plan = kernel.planner->plan(kernel, strategy.task, machine_, limit_, splits);
  strategy.schedule = plan.schedule;
  strategy.schedule.partial_sums = plan.partial_sums_bytes > 0;
  strategy.packed_filter_bytes = plan.packed_filter_bytes;
  strategy.partial_sums_bytes = plan.partial_sums_bytes;
  strategy.cycles = plan.cycles * static_cast<double>(strategy.slices);
  strategy.objection = plan.objection;
  if (plan.objection != nullptr) return;
  if (strategy.slices > 1 && whole_.form == Form::weight_gradient)
    strategy.objection = "It does not add up slices of a batch.";
  if (prepared_ && plan.packed_filter_bytes > 0) strategy.objection = "It does not take a prepared filter.";
  if (plan.packed_filter_bytes + plan.partial_sums_bytes > limit_)
    strategy.objection = "It would exceed the workspace limit.";
}

void Planner::arrange_filter(Strategy& strategy) const {
  const Task task = strategy.kernel->variant.recast == Recast::folded ? folded(strategy.task) : strategy.task;
  const auto in_place = prepared_ ? std::nullopt : rows_in_place(*strategy.kernel, task, strategy.schedule);
  strategy.schedule.rows = in_place ? *in_place : packed_rows(task, strategy.schedule);
  if (in_place) return;
  if (strategy.schedule.rows.part_pitch > most_narrow_bytes / operand_bytes(task.type) / task.parts()) {
    strategy.objection = "The packed filter would need 64-bit indices.";
    return;
  }
  strategy.packed_filter_bytes = strategy.schedule.rows.part_pitch * task.parts() * operand_bytes(task.type);
  if (prepared_) return;
  if (strategy.packed_filter_bytes > limit_) strategy.objection = "The packed filter would exceed the workspace limit.";
  strategy.cycles = estimate_packing_cycles(strategy.packed_filter_bytes, machine_);
}

void Planner::choose_splits(Strategy& strategy, int splits, int tile_rows) const {
  const Kernel& kernel = *strategy.kernel;
  const Recast how = kernel.variant.recast;
  const Task task = recast(how, strategy.task);
  Schedule& schedule = strategy.schedule;
  const GemmShape shape = gemm_shape(task, schedule);
  const bool may_split = kernel.config.split_k && !kernel.variant.wide && !kernel.variant.shifts &&
                         (schedule.inner == task.inner || task.form == Form::weight_gradient);

  // Slices of a weight gradient add to the same result, so each has partial sums of its own.
  const int64 sets = task.form == Form::weight_gradient ? strategy.slices : 1;
  const int64 room = limit_ - (prepared_ ? 0 : strategy.packed_filter_bytes);
  const int64 row_bytes = 4 * round_up(shape.n, 4);
  const int64 affordable = may_split && shape.m > 0 ? room / sets / task.parts() / shape.m / row_bytes : 0;
  const GemmTile& tile = kernel.config.tile;
  const int64 most = std::max<int64>(std::min(affordable, shape.k / tile.k / 2), 1);
  const int64 rows = ceil_div(shape.m, schedule.tile_rows);
  const int64 across = ceil_div(shape.n, tile.n);
  const bool short_tiles = has_short_tiles(kernel);
  if (sets > 1 && affordable == 0) {
    strategy.objection = "The partial sums of a problem this big would exceed the workspace limit.";
  } else if (rows > most_blocks / task.parts() / across) {
    strategy.objection = "The problem has more tiles than a grid has blocks.";
  } else if (splits > most) {
    strategy.objection = "The reduction cannot be split so many ways within the workspace limit.";
  } else if (tile_rows > schedule.tile_rows || (tile_rows > 0 && tile_rows < (short_tiles ? 8 : schedule.tile_rows))) {
    strategy.objection = "Its tiles cannot take that many rows.";
  }
  if (strategy.objection != nullptr) return;

  const int64 places = int64{multiprocessors()} * (kernel.specialized_warps ? kernel.config.min_blocks : 1);
  Schedule trial = schedule;
  schedule.splits = std::max(splits, 1);
  if (tile_rows > 0) {
    schedule.tile_rows = tile_rows;
  } else if (short_tiles && schedule.splits == 1) {
    schedule.tile_rows = balanced_rows(schedule.tile_rows, shape.m, across * task.parts(), places);
  }
  double best = estimate_cycles(kernel, task, recast(how, schedule), machine_);
  // The candidates are the splits that just fill some number of waves.
  for (int waves = 1; waves <= 8 && most > 1 && splits == 0; ++waves) {
    trial.splits = static_cast<int>(std::clamp<int64>(waves * places / (rows * across * task.parts()), 1, most));
    const double cycles = estimate_cycles(kernel, task, trial, machine_);
    if (cycles < best) schedule = trial;
    best = std::min(best, cycles);
  }
  strategy.cycles += best * static_cast<double>(strategy.slices);
  const int64 copies = sets * schedule.splits;
  schedule.partial_sums = copies > 1;
  if (copies > 1) strategy.partial_sums_bytes = copies * task.parts() * shape.m * row_bytes;
}

}  // namespace pleat::detail
