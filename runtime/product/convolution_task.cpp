#include <pleat/tensor_operation/problem/simplify.hpp>
#include <utility>

#include "../refusal.hpp"
#include "tasks.hpp"

namespace pleat::detail {
namespace {

int64 stride_along(const TensorGeometry& tensor, std::size_t dimension) {
  return tensor.lengths[dimension] > 1 ? tensor.strides[dimension] : 0;
}

Array<int64, 3> strides_along_axes(const TensorGeometry& tensor) {
  Array<int64, 3> strides{};
  for (std::size_t d = 2; d < tensor.lengths.size(); ++d)
    strides[static_cast<int>(d + 3 - tensor.lengths.size())] = stride_along(tensor, d);
  return strides;
}

ActivationStrides strides_of(const TensorGeometry& tensor, int64 groups) {
  const int64 c = stride_along(tensor, 1);
  return {.n = stride_along(tensor, 0),
          .c = c,
          .axes = strides_along_axes(tensor),
          .g = groups > 1 ? tensor.lengths[1] / groups * c : 0};
}

}  // namespace

Task task_of(const Convolution& problem, const Geometry& geometry, Direction direction) {
  // A transposed convolution is the data gradient of an ordinary one, whose input is the large side.
  const bool backward =
      direction != Direction::weight_gradient && (direction == Direction::forward) == problem.transposed;
  const TensorGeometry& source = backward != problem.transposed ? geometry.output : geometry.input;
  const TensorGeometry& target = backward != problem.transposed ? geometry.input : geometry.output;
  const TensorGeometry& filter = geometry.filter;
  const int64 groups = problem.groups;
  const int64 each = filter.lengths[0] / groups;
  Task task{.form = direction == Direction::weight_gradient ? Form::weight_gradient
                    : backward                              ? Form::backward
                                                            : Form::forward,
            .type = problem.type,
            .math = facts_of(problem.type, problem.math).math,
            .result_type = problem.result_type.value_or(DataType::fp16),
            .bytes = geometry.input.element_bytes,
            .result_bytes = geometry.output.element_bytes,
            .extras = direction == Direction::forward ? Extras::for_each_channel : Extras::no_epilogue,
            .batch = problem.batch,
            .groups = groups,
            .channels = source.lengths[1] / groups,
            .filters = target.lengths[1] / groups,
            .rank = static_cast<int>(problem.axes.size()),
            .source = strides_of(source, groups),
            .target = strides_of(target, groups),
            .filter = {groups > 1 ? each * filter.strides[0] : 0, each > 1 ? filter.strides[0] : 0,
                       stride_along(filter, 1), strides_along_axes(filter)}};
  if (backward) std::swap(task.filter.k, task.filter.c);
  for (int a = 0; a < task.rank; ++a) {
    const Axis& axis = problem.axes[a];
    task.axes[3 - task.rank + a] = {source.lengths[a + 2], target.lengths[a + 2], axis.filter,
                                    axis.stride,           axis.dilation,         axis.pad_left};
  }
  task = simplified(task);

  auto parts = static_cast<double>(groups);
  for (int axis = 0; axis < 3; ++axis) parts *= static_cast<double>(task.phases(axis));
  if (parts >= 0x1p31) reject("The groups times the strides come to ", parts, ", but must be less than 2^31.");
  return task;
}

Task joined_task_of(const Convolution& problem, Geometry geometry, const Prologue& prologue, Direction direction) {
  const auto lying_as = [&](const TensorGeometry& part) {
    geometry.input.strides = part.strides;
    return task_of(problem, geometry, direction);
  };
  const auto [first, second] = input_parts(problem, prologue);
  Task task = lying_as(first);
  const Task other = lying_as(second);
  task.joined_channels = prologue.joined_channels;
  task.joined = other.source;
  task.joined.strided = other.narrow() && other.inner == task.inner;
  return task;
}

}  // namespace pleat::detail
