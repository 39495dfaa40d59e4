#include "estimate.hpp"

#include <algorithm>
#include <cmath>

namespace pleat::detail {
namespace {

// An H100's.
constexpr double launch_cycles = 3500;
constexpr double load_latency = 500;
constexpr double instructions_per_cycle = 2.9;  // Of whole warps.
constexpr double stream_bytes_per_cycle = 11.5;
constexpr double cycles_per_stored_sector = 1.5;

// Counted in the built-in kernels, beside their products, loads and conversions.
constexpr double instructions_of_thread = 270;
constexpr double instructions_of_run = 50;
constexpr double instructions_of_row = 30;
constexpr double instructions_of_access = 3.3;

double real(int64 count) { return static_cast<double>(count); }

// What one thread does.
struct Effort {
  double rounds = 0;  // Of loads, each of which it waits for.
  double loads = 0;
  double stores = 0;
  double instructions = instructions_of_thread;
};

double load_instructions(const DirectPlan& plan, double elements) {
  return elements * (instructions_of_access / plan.width + (plan.task.type == DataType::fp32 ? 0 : 1));
}

Effort effort_of(const DirectPlan& plan) {
  const Task& task = plan.task;
  const DirectConfig& config = plan.config;
  const double depth = std::max(config.depth, 1);
  const double inputs = (config.strip + config.taps - 1) * (config.depth == 0 ? config.columns : depth);
  const double targets = config.strip * config.columns;
  const double runs = plan.cut().runs;
  Effort effort;
  if (task.form == Form::weight_gradient) {
    const double strips = real(ceil_div(plan.strips(), plan.shares()));
    const double rows = real(std::min<int64>(config.rows, task.axes[1].taps));
    const double products = targets * depth * config.taps;
    effort.rounds = strips * rows;
    effort.loads = strips * (rows * inputs + targets) / plan.width;
    effort.instructions += strips * (2 * instructions_of_run + load_instructions(plan, targets)) +
                           effort.rounds * (2 * config.strip + load_instructions(plan, inputs) + products);
    return effort;
  }
  const double rows = real(task.channels * task.taps(1)) / depth;
  const double weights = config.taps * config.columns * depth;
  effort.rounds = rows * runs;
  effort.loads = effort.rounds * inputs / plan.width;
  effort.stores = targets / plan.width;
  effort.instructions += runs * instructions_of_run + load_instructions(plan, targets) +
                         effort.rounds * (instructions_of_row + load_instructions(plan, inputs + weights)) +
                         rows * real(task.taps(2)) * targets * depth;
  return effort;
}

// How many pieces of memory of this size one access of a warp touches.
double pieces_touched(const DirectPlan& plan, const ActivationStrides& strides, double piece_bytes) {
  const Task& task = plan.task;
  const StripCut cut = plan.cut();
  double threads = 32;
  double bytes = plan.width * operand_bytes(task.type);
  double pieces = 1;
  // The innermost digits of a thread's number, each with the elements from one to the next.
  const int64 strip_step = strides.axes[2] * cut.target_step.value * plan.config.strip;
  for (const auto& [count, step] : {std::pair<int64, int64>{plan.schedule.lanes, strides.c * plan.config.columns},
                                    {task.axes[1].target, strides.axes[1]},
                                    {cut.phases, strides.axes[2]},
                                    {cut.strips, strip_step},
                                    {32, strides.c * plan.config.columns}}) {
    const double taken = std::min(threads, real(count));
    const double span = bytes + (taken - 1) * real(step) * operand_bytes(task.type);
    if (span <= taken * std::max(bytes, piece_bytes)) {
      bytes = span;
    } else {
      pieces *= taken;
    }
    threads /= taken;
  }
  return pieces * std::max(bytes / piece_bytes, 1.0);
}

}  // namespace

StripCut DirectPlan::cut() const {
  const TaskAxis& axis = task.axes[2];
  return StripCut::of(direct_axis(task, 2), static_cast<int>(axis.target), static_cast<int>(axis.taps), config.strip,
                      config.taps, schedule.spread);
}

int64 DirectPlan::filter_elements() const {
  return task.groups * task.filters * task.channels * task.axes[1].taps * task.axes[2].taps;
}

int64 DirectPlan::strips() const { return task.batch * task.axes[1].target * cut().strips * cut().phases; }

int64 DirectPlan::team_threads() const {
  const int64 columns = round_up(task.groups * task.filters / config.columns, schedule.lanes);
  if (task.form != Form::weight_gradient) return columns;
  return columns * (task.channels / std::max(config.depth, 1)) * cut().runs * ceil_div(task.axes[1].taps, config.rows);
}

int64 DirectPlan::threads() const {
  return team_threads() * (task.form == Form::weight_gradient ? shares() : strips());
}

double estimate_cycles(const DirectPlan& plan, int multiprocessors) {
  const Task& task = plan.task;
  const Effort effort = effort_of(plan);
  const double blocks = real(ceil_div(ceil_div(plan.threads(), plan.config.threads), multiprocessors));
  const double warps = blocks * plan.config.threads / 32;
  const double elements =
      real(task.batch * task.groups) * real(task.channels * task.axes[1].source * task.axes[2].source +
                                            task.filters * task.axes[1].target * task.axes[2].target);

  // These overlap, but not wholly.
  const double limits[] = {
      warps * effort.instructions / instructions_per_cycle,
      warps * (effort.loads * pieces_touched(plan, task.source, 128) +
               effort.stores * pieces_touched(plan, task.target, 32) * cycles_per_stored_sector),
      elements * operand_bytes(task.type) / stream_bytes_per_cycle / multiprocessors,
      std::ceil(blocks / plan.config.min_blocks) * (effort.rounds * load_latency + effort.instructions)};
  double powers = 0;
  for (const double limit : limits) powers += std::pow(limit, 6);
  const double cycles = launch_cycles + std::pow(powers, 1.0 / 6);

  if (task.form != Form::weight_gradient) return cycles + (plan.width > 1 ? launch_cycles : 0);
  return cycles + launch_cycles +
         4 * real(plan.shares() * plan.filter_elements()) / stream_bytes_per_cycle / multiprocessors;
}

}  // namespace pleat::detail
