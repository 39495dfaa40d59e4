// How a direct kernel takes a task, and how long that takes.
#pragma once

#include "../algorithm.hpp"
#include "config.hpp"

namespace pleat::detail {

// The same task with no "i", and with the axis of the strips last. With several axes, it must have no batch beside "i".
constexpr Task in_strips(Task task) {
  if (task.inner > 1 && task.rank >= 2) {
    task.batch = task.inner;
    task.source.n = task.source.i;
    task.target.n = task.target.i;
  } else if (task.inner > 1) {
    task.axes[1] = TaskAxis{.source = task.inner, .target = task.inner};
    task.source.axes[1] = task.source.i;
    task.target.axes[1] = task.target.i;
  }
  task.inner = 1;
  if (task.source.c == 1 && task.taps(0) > task.taps(1)) task.swap_axes(0, 1);

  // Threads lie along the channels if those are contiguous, and then the longer filter slides best. If not, they lie
  // along the rows, which should be.
  const TaskAxis down = task.axes[1];
  const TaskAxis across = task.axes[2];
  const bool turn = down.target == 1 || across.target == 1 ? down.target > across.target
                    : task.source.c == 1                   ? task.taps(1) > task.taps(2)
                                                           : task.target.axes[2] < task.target.axes[1];
  if (turn) task.swap_axes(1, 2);
  return task;
}

constexpr DirectAxis direct_axis(const Task& task, int axis) {
  const auto any = number<int>;
  const TaskAxis& along = task.axes[axis];
  return task.form == Form::backward
             ? DirectAxis::backward(any(along.taps), any(along.stride), any(along.dilation), any(along.pad))
             : DirectAxis::forward(any(along.stride), any(along.dilation), any(along.pad));
}

// A kernel, and how it takes a task in strips.
struct DirectPlan {
  const Task& task;
  DirectConfig config;
  int width;  // Of its vectors.
  DirectSchedule schedule;
  StripCut cut = StripCut::of(direct_axis(task, 2), static_cast<int>(task.axes[2].target),
                              static_cast<int>(task.axes[2].taps), config.strip, config.taps, schedule.spread);

  [[nodiscard]] constexpr bool gradient() const { return task.form == Form::weight_gradient; }
  [[nodiscard]] constexpr int64 filter_elements() const {
    return task.groups * task.filters * task.channels * task.all_taps();
  }
  // Over all images, layers and rows.
  [[nodiscard]] constexpr int64 strips() const {
    return task.batch * task.axes[0].target * task.axes[1].target * cut.strips * cut.phases;
  }
  // Those that take one strip, or in a weight gradient those that have one share.
  [[nodiscard]] constexpr int64 team_threads() const {
    const int64 columns = round_up(task.groups * task.filters / config.columns, schedule.lanes);
    if (!gradient()) return columns;
    return columns * (task.channels / greater(config.depth, 1)) * cut.runs * task.axes[0].taps *
           ceil_div(task.axes[1].taps, config.rows);
  }
  [[nodiscard]] constexpr int64 shares() const { return int64{schedule.workers} * schedule.splits; }
  [[nodiscard]] constexpr int64 threads() const { return team_threads() * (gradient() ? shares() : strips()); }

  [[nodiscard]] constexpr bool fits_32_bits() const {
    for (const int64 number : Array<int64, 7>{
             cut.source_step.value * task.source.axes[2], cut.target_step.value * task.target.axes[2],
             cut.tap_step.value * task.filter.axes[2],
             cut.tap_step.value * task.groups * task.filters * schedule.splits, strips(), team_threads(), shares()}) {
      if (number > Task::most_index) return false;
    }
    return threads() <= Task::most_index;
  }

  // Of all its launches.
  [[nodiscard]] constexpr double cycles(int multiprocessors) const {
    const Effort effort = effort_of_a_thread();
    const int64 blocks = ceil_div(ceil_div(threads(), config.threads), multiprocessors);
    const double warps = real(blocks) * config.threads / 32;
    const auto in_a_group = [&](Side side) {
      return task.*side.channels * task.axes[0].*side.length * task.axes[1].*side.length * task.axes[2].*side.length;
    };
    const double elements =
        real(task.batch * task.groups) * real(in_a_group(Side::source()) + in_a_group(Side::target()));
    const double own =
        launch_cycles +
        overlapped({warps * effort.instructions / instructions_per_cycle,
                    warps * (effort.loads * pieces_touched(task.source, 128) +
                             effort.stores * pieces_touched(task.target, 32) * cycles_per_stored_sector),
                    elements * task.bytes / stream_bytes_per_cycle / multiprocessors,
                    real(ceil_div(blocks, config.min_blocks)) * (effort.rounds * load_latency + effort.instructions)});
    if (!gradient()) return own + (width > 1 ? launch_cycles : 0);
    return own + launch_cycles +
           4 * real(schedule.splits * filter_elements()) / stream_bytes_per_cycle / multiprocessors;
  }

  // An H100's.
  static constexpr double launch_cycles = 3500;
  static constexpr double load_latency = 500;
  static constexpr double instructions_per_cycle = 2.9;  // Of whole warps.
  static constexpr double stream_bytes_per_cycle = 11.5;
  static constexpr double cycles_per_stored_sector = 1.5;

 private:
  // Counted in the built-in kernels, beside their products, loads and conversions.
  static constexpr double instructions_of_thread = 270;
  static constexpr double instructions_of_run = 50;
  static constexpr double instructions_of_row = 30;
  static constexpr double instructions_of_access = 3.3;

  struct Effort {
    double rounds;  // Of loads, each of which it waits for.
    double loads;
    double stores;
    double instructions;
  };

  // Limits overlap, but not wholly: this is their 6-norm, by Newton's method.
  static constexpr double overlapped(const Array<double, 4>& limits) {
    const auto fifth = [](double x) { return x * x * x * x * x; };
    double powers = 0;
    double root = 0;
    for (const double limit : limits) {
      powers += fifth(limit) * limit;
      root = greater(root, limit);
    }
    for (int round = 0; round < 8; ++round) root = (5 * root + powers / fifth(root)) / 6;
    return root;
  }

  [[nodiscard]] constexpr Effort effort_of_a_thread() const {
    const auto loading = [&](double elements) {
      return elements * (instructions_of_access / width + (task.bytes == 4 ? 0 : 1));
    };
    const double depth = greater(config.depth, 1);
    const double inputs = (config.strip + config.taps - 1) * (config.depth == 0 ? config.columns : depth);
    const double targets = config.strip * config.columns;
    if (gradient()) {
      const double own_strips = real(ceil_div(strips(), shares()));
      const double rows = real(lesser<int64>(config.rows, task.axes[1].taps));
      return {own_strips * rows, own_strips * (rows * inputs + targets) / width, 0,
              instructions_of_thread + own_strips * (2 * instructions_of_run + loading(targets)) +
                  own_strips * rows * (2 * config.strip + loading(inputs) + targets * depth * config.taps)};
    }
    const int64 height = config.skips_padding ? lesser(task.taps(1), task.axes[1].source) : task.taps(1);
    const double rows = real(task.channels * task.taps(0) * height) / depth;
    const double rounds = rows * cut.runs;
    return {rounds, rounds * inputs / width, targets / width,
            instructions_of_thread + real(task.taps(0) * cut.runs) * instructions_of_run + loading(targets) +
                rounds * (instructions_of_row + loading(inputs + config.taps * config.columns * depth)) +
                rows * real(task.taps(2)) * targets * depth};
  }

  // How many pieces of memory of this size one access of a warp touches.
  [[nodiscard]] constexpr double pieces_touched(const ActivationStrides& strides, double piece_bytes) const {
    struct Digit {
      int64 count;
      int64 step;
    };
    double lanes = 32;
    double bytes = width * task.bytes;
    double pieces = 1;
    // The innermost digits of a thread's number.
    for (const Digit& digit : Array<Digit, 5>{{{schedule.lanes, strides.c * config.columns},
                                               {task.axes[1].target, strides.axes[1]},
                                               {cut.phases, strides.axes[2]},
                                               {cut.strips, strides.axes[2] * cut.target_step.value * config.strip},
                                               {32, strides.c * config.columns}}}) {
      const double taken = lesser(lanes, real(digit.count));
      const double span = bytes + (taken - 1) * real(digit.step) * task.bytes;
      if (span <= taken * greater(bytes, piece_bytes)) {
        bytes = span;
      } else {
        pieces *= taken;
      }
      lanes /= taken;
    }
    return pieces * greater(bytes / piece_bytes, 1.0);
  }
};

}  // namespace pleat::detail
