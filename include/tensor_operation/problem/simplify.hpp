// From three tensors' lengths and strides to a task, with no more axes than the filter slides along.
#pragma once

#include "task.hpp"

namespace pleat::detail {

// Makes a dimension the outer digit of "i", if both activations' strides allow it.
constexpr bool join_inner(Task& task, int64 length, int64 source_stride, int64 target_stride) {
  if (task.inner == 1) {
    if (source_stride != 1) return false;
    task.source.i = source_stride;
    task.target.i = target_stride;
  } else if (source_stride != task.inner * task.source.i || target_stride != task.inner * task.target.i) {
    return false;
  }
  task.inner *= length;
  return true;
}

// Patches that lie side by side in NHWC do not overlap, so a patch's row is one pixel with more channels. That turns
// many narrow phases of a data gradient into one wide one.
constexpr bool join_phases(Task& task) {
  TaskAxis& axis = task.axes[2];
  const bool tiles =
      axis.taps == axis.stride && axis.dilation == 1 && axis.pad == 0 && axis.source * axis.stride == axis.target;
  const int64 k = task.filters == 1 ? task.filter.axes[2] : task.filter.k;
  const bool contiguous = (task.target.c == 1 || task.filters == 1) && task.target.axes[2] == task.filters &&
                          task.filter.axes[2] == task.filters * k;
  if (!tiles || !contiguous || axis.taps == 1 || task.groups > 1) return false;
  task.target.c = 1;
  task.filter.k = k;
  task.filters *= axis.taps;
  task.target.axes[2] *= axis.taps;
  task.filter.axes[2] = 0;
  axis = {axis.source, axis.source};
  return true;
}

// Where a patch is as wide as the image, that leaves a trivial axis, and the next may follow.
constexpr void join_all_phases(Task& task) {
  while (join_phases(task) && task.axes[2].source == 1) {
    task.target.axes[2] = 0;
    task.swap_axes(2, 1);
    task.swap_axes(1, 0);
    --task.rank;
  }
}

// Drops trivial axes, and makes "i" of contiguous pixels that the filter does not slide along.
constexpr Task simplified(const Task& whole) {
  Task task = whole;
  task.rank = 0;
  task.axes = {};
  task.source.axes = task.target.axes = task.filter.axes = {};
  if (join_inner(task, task.batch, task.source.n, task.target.n)) {
    task.batch = 1;
    task.source.n = task.target.n = 0;
  }
  for (int a = 2; a >= 3 - whole.rank; --a) {
    TaskAxis axis = whole.axes[a];
    if (axis.taps == 1) axis.dilation = 1;
    // With one place for the filter, any stride will do. Going backward, this one gives each position a phase, with
    // only the tap that reaches it.
    if (task.form != Form::backward && axis.target == 1) axis.stride = 1;
    if (task.form == Form::backward && axis.source == 1) axis.stride = axis.target;
    if (axis.pointwise() &&
        (axis.source == 1 || join_inner(task, axis.source, whole.source.axes[a], whole.target.axes[a])))
      continue;

    const int place = 2 - task.rank++;
    task.axes[place] = axis;
    task.source.axes[place] = whole.source.axes[a];
    task.target.axes[place] = whole.target.axes[a];
    task.filter.axes[place] = whole.filter.axes[a];
  }
  if (task.form == Form::backward && task.extras == Extras::no_epilogue) join_all_phases(task);
  return task;
}

// The data gradient of a strided 1x1 filter is mostly zeros. Between contiguous pixels, each would be a store of its
// own, so it is quicker to clear the whole target first. This gives its bytes, or 0 for any other task.
constexpr int64 bytes_to_clear(const Task& task) {
  if (task.form != Form::backward || task.extras != Extras::no_epilogue || !task.target.strided ||
      task.axes[2].stride == 1 || task.target.axes[2] != 1)
    return 0;
  int64 elements = task.batch * task.inner * task.groups * task.filters;
  for (const TaskAxis& axis : task.axes) {
    if (axis.taps != 1 || axis.pad != 0 || (axis.source - 1) * axis.stride >= axis.target) return 0;
    elements *= axis.target;
  }
  return elements == task.span(task.target, task.filters, &TaskAxis::target) ? elements * task.result_bytes : 0;
}

// What is then left: a forward task whose target has longer strides.
constexpr Task after_clearing(Task task) {
  task.form = Form::forward;
  task.target.vectors = {};
  for (int a = 0; a < 3; ++a) {
    task.target.axes[a] *= task.axes[a].stride;
    task.axes[a] = {task.axes[a].source, task.axes[a].source};
  }
  return task;
}

}  // namespace pleat::detail
