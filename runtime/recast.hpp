// The tasks that recasting kernels solve in place of their own. Kernels read this file, so it has no standard header.
#pragma once

#include <pleat/tensor_operation/view/folds.hpp>

#include "work.hpp"

namespace pleat::detail {

// A bundled correlation takes so many groups together, each with so many channels and filters.
inline constexpr int bundled_groups = 4;
inline constexpr int bundled_width = 16;
// Folding fills up to so many columns.
inline constexpr int folded_columns = 32;

// `count` neighbouring groups as one. Only the blocks on its filter's diagonal are real.
PLEAT_HOST_DEVICE constexpr Task bundled(Task task, int64 count) {
  task.groups /= count;
  task.channels *= count;
  task.filters *= count;
  return task;
}

// A data gradient's members are whole rounds of its phases. Across, more than one round would spoil the shifts.
PLEAT_HOST_DEVICE constexpr Fold fold_of(const Task& task, int axis) {
  const bool backward = task.form == Form::backward;
  const TaskAxis& along = task.axes[axis];
  const int64 phases = backward ? along.stride : 1;
  const int64 rounds = axis == 2 ? 1 : lesser(folded_columns / (task.filters * task.phases()), task.positions(1));
  const auto members = static_cast<int>(rounds * phases);
  const auto stride = static_cast<int>(along.stride);
  const auto taps = static_cast<int>(along.taps);
  const auto pad = static_cast<int>(along.pad);
  if (!backward) return {members, (members - 1) * stride + taps, 0, -stride, 1};
  const int before = (taps - 1 - pad) / stride;
  return {members, before + (members - 1 + pad) / stride + 1, pad + before * stride, 1, -stride};
}

PLEAT_HOST_DEVICE constexpr Task folded(const Task& task) {
  Task result = task;
  result.form = Form::forward;
  for (int axis = 1; axis < 3; ++axis) {
    const Fold fold = fold_of(task, axis);
    TaskAxis& along = result.axes[axis];
    const bool backward = task.form == Form::backward;
    if (backward) along.pad = (fold.first_tap - along.pad) / along.stride;
    along.stride = backward ? fold.members / along.stride : fold.members * along.stride;
    along.target = ceil_div(along.target, fold.members);
    along.taps = fold.taps;
    result.filters *= fold.members;
  }
  return result;
}

// A 1x1 filter over a source whose planes are contiguous.
PLEAT_HOST_DEVICE constexpr Task flattened(Task task) {
  task.inner = task.plane();
  task.rank = 0;
  task.axes = {};
  task.source.axes = {};
  task.source.i = 1;
  return task;
}

// (n, c, i, down, across): the target of a flattened task, with the cell of 2 by 2 pixels that each of its own starts.
PLEAT_HOST_DEVICE constexpr auto spread_cells(const Task& task) {
  const auto narrow = [](int64 value) { return static_cast<int>(value); };
  const ActivationStrides& strides = task.target;
  return strided(term<"n">(narrow(task.batch), narrow(strides.n)),
                 term<"c">(narrow(task.groups * task.filters), narrow(strides.c)),
                 term<"h">(narrow(task.axes[1].target), narrow(strides.axes[1])),
                 term<"w">(narrow(task.axes[2].target), 2_c), term<"down">(2_c, narrow(strides.axes[1] / 2)),
                 term<"across">(2_c, 1_c))
      .merge<"i", "h", "w">()
      .reorder<"n", "c", "i", "down", "across">();
}

// With taps of padding that make whole, aligned pairs along the last axis. Its sums lie as the paired task's do.
PLEAT_HOST_DEVICE constexpr Task with_whole_pairs(Task task) {
  TaskAxis& across = task.axes[2];
  across.taps = round_up(across.taps + (across.pad & 1), 2);
  across.pad += across.pad & 1;
  return task;
}

// The source's `g` becomes the stride of its blocks of channels.
PLEAT_HOST_DEVICE constexpr Task paired(const Task& own) {
  Task task = with_whole_pairs(own);
  TaskAxis& across = task.axes[2];
  across = {across.source / 2, across.target, across.taps / 2, across.stride / 2, 1, across.pad / 2};
  task.channels *= 2;
  task.source.g = own.source.axes[2] == 1 ? own.source.c : 0;
  task.source.c = 1;
  task.source.axes[2] *= 2;
  return task;
}

PLEAT_HOST_DEVICE constexpr Task recast(Recast how, const Task& task) {
  if (how == Recast::paired) return paired(task);
  if (how == Recast::bundled) return bundled(task, bundled_groups);
  if (how == Recast::folded) return folded(task);
  return how == Recast::spread ? flattened(task) : task;
}

// A schedule counts one group and single pixels, so that any packer and any stand-in can follow it.
PLEAT_HOST_DEVICE constexpr Schedule recast(Recast how, Schedule schedule) {
  if (how == Recast::bundled) {
    schedule.block_size *= bundled_groups;
    schedule.rows.part_pitch *= bundled_groups;
  } else if (how == Recast::paired) {
    schedule.block_size *= 2;
    schedule.taps /= 2;
  }
  return schedule;
}

}  // namespace pleat::detail
