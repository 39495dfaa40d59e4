// How the direct kernels' numbers lie in the library's tasks, configurations and schedules. Kernels read this file.
#pragma once

#include <pleat/tensor_operation/kernel/direct_config.hpp>

#include "../work.hpp"

namespace pleat::detail {

// The tile is (strip, columns, taps), and the stages are a weight gradient's rows.
PLEAT_HOST_DEVICE constexpr DirectConfig direct_config(const GemmConfig& config, const Variant& variant,
                                                       bool depthwise) {
  // In scalars, a deeper step of a correlation would save no load.
  const bool shallow = variant.role == Role::correlation && variant.reading == Reading::scalars;
  return {.strip = config.tile.m,
          .taps = config.tile.k,
          .columns = config.tile.n,
          .depth = depthwise ? 0
                   : shallow ? 1
                             : config.tile.n,
          .rows = config.stages,
          .threads = 32 * config.warps.m,
          .min_blocks = config.min_blocks};
}

// `width` is that of the kernel's vectors.
PLEAT_HOST_DEVICE constexpr Schedule stored(const DirectSchedule& schedule, int width) {
  return {.blocks = schedule.workers,
          .block_size = width,
          .inner = schedule.lanes,
          .line = schedule.spread,
          .splits = schedule.splits};
}

PLEAT_HOST_DEVICE constexpr DirectSchedule direct_schedule(const Schedule& schedule) {
  return {.lanes = static_cast<int>(schedule.inner),
          .spread = static_cast<int>(schedule.line),
          .workers = static_cast<int>(schedule.blocks),
          .splits = schedule.splits};
}

// The same task with no "i", and with the axis of the strips last. With two axes, it must have no batch beside "i".
PLEAT_HOST_DEVICE constexpr Task in_strips(Task task) {
  if (task.inner > 1 && task.rank == 2) {
    task.batch = task.inner;
    task.source.n = task.source.i;
    task.target.n = task.target.i;
  } else if (task.inner > 1) {
    task.axes[1] = {.source = task.inner, .target = task.inner};
    task.source.axes[1] = task.source.i;
    task.target.axes[1] = task.target.i;
  }
  task.inner = 1;

  // Threads lie along the channels if those are contiguous, and then the longer filter slides best. If not, they lie
  // along the rows, which should be.
  const TaskAxis down = task.axes[1];
  const TaskAxis across = task.axes[2];
  const bool turn = down.target == 1 || across.target == 1 ? down.target > across.target
                    : task.source.c == 1                   ? down.taps > across.taps
                                                           : task.target.axes[2] < task.target.axes[1];
  if (!turn) return task;
  const auto swap = [](auto& axes) { axes = {axes[0], axes[2], axes[1]}; };
  swap(task.axes);
  swap(task.source.axes);
  swap(task.target.axes);
  swap(task.filter.axes);
  return task;
}

PLEAT_HOST_DEVICE constexpr DirectAxis direct_axis(const Task& task, int axis) {
  const TaskAxis& along = task.axes[axis];
  const auto stride = static_cast<int>(along.stride);
  const auto dilation = static_cast<int>(along.dilation);
  const auto pad = static_cast<int>(along.pad);
  return task.form == Form::backward ? DirectAxis::backward(static_cast<int>(along.taps), stride, dilation, pad)
                                     : DirectAxis::forward(stride, dilation, pad);
}

}  // namespace pleat::detail
