#include "planner.hpp"

#include <algorithm>
#include <numeric>

#include "estimate.hpp"

namespace pleat::detail {
namespace {

constexpr int64 widest_group = 16;
constexpr int64 most_places = 63;
constexpr int widest_spread = 32;
constexpr int64 most_index = int64{1} << 30;

bool has_vectors(const ActivationStrides& strides, int64 width) {
  return strides.c == 1 && std::gcd(strides.n, std::gcd(strides.axes[1], strides.axes[2])) % width == 0;
}

const char* objection_to_shape(const DirectPlan& plan) {
  const Task& task = plan.task;
  const DirectConfig& config = plan.config;
  const bool depthwise = task.channels * task.filters == 1;
  if (!depthwise && (task.groups == 1 || std::max(task.channels, task.filters) > widest_group))
    return "It takes only depthwise layers, and several groups of up to 16 channels.";
  if (config.depth == 0 && !depthwise) return "A group has more than one channel or filter.";
  if ((config.depth == 0 ? task.groups : task.filters) % config.columns != 0 ||
      task.channels % std::max(config.depth, 1) != 0)
    return "The channels are not a multiple of those that a thread takes.";
  if (plan.width > 1 && !(has_vectors(task.source, plan.width) && has_vectors(task.target, plan.width)))
    return "The activations have no whole, aligned vectors along their channels.";
  const bool far_apart = std::ranges::any_of(task.axes, [](const TaskAxis& axis) {
    return axis.stride > DirectAxis::most_spacing ||
           axis.stride * axis.dilation > most_index / most_places / widest_spread;
  });
  return far_apart ? "The stride and the dilation are too long for its strips." : nullptr;
}

bool fits_32_bits(const DirectPlan& plan) {
  const Task& task = plan.task;
  const StripCut cut = plan.cut();
  const int64 pitch = std::max(
      {cut.source_step.value * task.source.axes[2], cut.target_step.value * task.target.axes[2],
       cut.tap_step.value * task.filter.axes[2],
       cut.tap_step.value * task.groups * task.filters * (task.form == Form::weight_gradient ? plan.shares() : 1)});
  return std::max({pitch, plan.strips(), plan.team_threads(), plan.shares()}) <= most_index &&
         plan.threads() <= most_index;
}

// Chooses how many threads share each sum of a weight gradient. Returns false if the workspace has no room for them.
bool share_out(DirectPlan& plan, int multiprocessors, int64 workspace_limit, int splits) {
  const int64 room = workspace_limit / 4 / plan.filter_elements();
  const int64 workers = plan.schedule.lanes > 1 || plan.width > 1 ? 1 : std::min<int64>({32, plan.strips(), room});
  if (room < std::max(splits, 1) * std::max<int64>(workers, 1)) return false;
  plan.schedule.workers = static_cast<int>(workers);
  plan.schedule.splits = splits;
  if (splits > 0) return true;

  // The candidates just fill some number of waves, or with little work a part of one.
  const int64 wave = int64{multiprocessors} * plan.config.min_blocks * plan.config.threads;
  const int64 most = std::min(room / workers, ceil_div(plan.strips(), workers));
  const auto cycles_with = [&](int64 quarters) {
    plan.schedule.splits =
        static_cast<int>(std::clamp<int64>(wave * quarters / 4 / workers / plan.team_threads(), 1, most));
    return estimate_cycles(plan, multiprocessors);
  };
  cycles_with(std::ranges::min({1, 2, 4, 8, 16}, {}, cycles_with));
  return true;
}

template <bool Depthwise>
OwnPlan plan_for(const Kernel& kernel, const Task& whole, const Machine& machine, int64 workspace_limit, int splits) {
  if (whole.rank == 2 && whole.inner > 1 && whole.batch > 1) return {"The image has more than two axes."};
  const Variant& variant = kernel.variant;
  const int width = variant.reading == Reading::channels ? variant.vector_bytes / operand_bytes(whole.type) : 1;
  DirectPlan plan{in_strips(whole), direct_config(kernel.config, variant, Depthwise), width};
  if (const char* objection = objection_to_shape(plan)) return {objection};
  const Task& task = plan.task;
  const bool gradient = task.form == Form::weight_gradient;
  if (!gradient && splits > 1) return {"It splits only a weight gradient."};

  const bool along_channels = task.source.c == 1;
  if (along_channels)
    plan.schedule.lanes = lanes_along_channels(static_cast<int>(task.groups * task.filters / plan.config.columns));

  // With no rows for threads to lie along, they lie along the strips' phases.
  const int spreads = !along_channels && task.axes[1].target == 1 ? widest_spread : 1;
  OwnPlan best{"The problem is too big for its 32-bit indices."};
  for (plan.schedule.spread = 1; plan.schedule.spread <= spreads; plan.schedule.spread *= 2) {
    if (gradient && !share_out(plan, machine.multiprocessors, workspace_limit, splits))
      return {"Its partial sums would exceed the workspace limit."};
    if (!fits_32_bits(plan)) continue;
    const double cycles = estimate_cycles(plan, machine.multiprocessors);
    if (best.objection == nullptr && cycles >= best.cycles) continue;
    const int64 packed_bytes = variant.any_filter ? 0 : plan.filter_elements() * operand_bytes(task.type);
    best = {.schedule = stored(plan.schedule, width),
            .packed_filter_bytes = round_up(packed_bytes, 16),
            .partial_sums_bytes = gradient ? 4 * plan.shares() * plan.filter_elements() : 0,
            .cycles = cycles};
  }
  return best;
}

// Runs that fit the filter, and strips that fit the target, each with the blocks that its registers allow.
template <bool Depthwise>
std::vector<GemmConfig> variations_for(const Kernel& kernel, const Task& whole) {
  if (plan_for<Depthwise>(kernel, whole, Machine{{}, 1}, most_index, 0).objection != nullptr) return {};
  const Task task = in_strips(whole);
  const bool gradient = task.form == Form::weight_gradient;
  const DirectConfig own = direct_config(kernel.config, kernel.variant, Depthwise);
  const auto even_piece = [](int64 length, int64 most) {
    return static_cast<int>(ceil_div(length, ceil_div(length, most)));
  };
  const int64 contacts = task.form == Form::backward ? task.taps(2) : ceil_div(task.axes[2].taps, task.axes[2].stride);
  const double registers_each = kernel.variant.reading == Reading::channels ? operand_bytes(task.type) / 4.0 : 1;
  const int depth = std::max(own.depth, 1);

  std::vector<GemmConfig> configs;
  for (const int longest_strip : {8, 16, 32}) {
    for (const int longest_run : {8, 16}) {
      GemmConfig config = kernel.config;
      config.tile.m = even_piece(task.positions(2), longest_strip);
      config.tile.k = even_piece(contacts, longest_run);
      if (gradient) config.stages = even_piece(task.axes[1].taps, own.rows);
      const int inputs = (config.tile.m + config.tile.k - 1) * (Depthwise ? own.columns : depth);
      const int targets = config.tile.m * own.columns;
      const int weights = config.tile.k * own.columns * depth;
      const double registers = 32 + (gradient ? config.stages * weights + (inputs + targets) * registers_each + weights
                                              : targets + inputs + weights * registers_each);
      config.min_blocks = std::min(static_cast<int>(65536.0 / own.threads / registers), 8);
      if (config.min_blocks >= 2 && config != kernel.config && std::ranges::count(configs, config) == 0)
        configs.push_back(config);
    }
  }
  return configs;
}

}  // namespace

const OwnPlanner depthwise_planner{plan_for<true>, variations_for<true>};
const OwnPlanner grouped_planner{plan_for<false>, variations_for<false>};

}  // namespace pleat::detail
