#include "task.hpp"

#include <algorithm>
#include <pleat/runtime/plan.hpp>
#include <utility>

#include "refusal.hpp"

namespace pleat::detail {
namespace {

int64 stride_of(const TensorGeometry& tensor, std::size_t dimension) {
  return tensor.lengths[dimension] > 1 ? tensor.strides[dimension] : 0;
}

// Makes a dimension the outer digit of "i", if both activations' strides allow it.
bool fold_into_inner(Task& task, int64 length, int64& source_stride, int64& target_stride) {
  if (task.inner == 1) {
    if (source_stride != 1) return false;
    task.source.i = source_stride;
    task.target.i = target_stride;
  } else if (source_stride != task.inner * task.source.i || target_stride != task.inner * task.target.i) {
    return false;
  }
  task.inner *= length;
  source_stride = target_stride = 0;
  return true;
}

void push_axis(Task& task, TaskAxis axis, int64 source_stride, int64 target_stride, int64 filter_stride) {
  if (axis.taps == 1) axis.dilation = 1;
  // With one place for the filter, any stride will do. Going backward, a shorter one would add taps that meet nothing.
  if (task.form != Form::backward && axis.target == 1) axis.stride = 1;
  if (task.form == Form::backward && axis.source == 1) axis.stride = std::min(axis.stride, axis.target);
  if (axis.pointwise() && (axis.source == 1 || fold_into_inner(task, axis.source, source_stride, target_stride)))
    return;

  const int place = 2 - task.rank++;
  task.axes[place] = axis;
  task.source.axes[place] = source_stride;
  task.target.axes[place] = target_stride;
  task.filter.axes[place] = filter_stride;
}

// Patches that lie side by side in NHWC do not overlap, so a patch's row is one pixel with more channels. That turns
// many narrow phases of a data gradient into one wide one.
void fold_phases_into_channels(Task& task) {
  TaskAxis& axis = task.axes[2];
  const bool tiles =
      axis.taps == axis.stride && axis.dilation == 1 && axis.pad == 0 && axis.source * axis.stride == axis.target;
  const bool contiguous =
      task.target.c == 1 && task.target.axes[2] == task.filters && task.filter.axes[2] == task.filters * task.filter.k;
  if (!tiles || !contiguous || axis.taps == 1 || task.groups > 1) return;
  task.filters *= axis.taps;
  task.target.axes[2] *= axis.taps;
  task.filter.axes[2] = 0;
  axis = {axis.source, axis.source};
}

// The data gradient of a strided 1x1 filter is mostly zeros. Between contiguous pixels, each would be a store of its
// own, so one pass clears them all, and the rest is a forward problem whose target has longer strides.
void clear_what_no_tap_reaches(Task& task, const TensorGeometry& target) {
  int64 elements = 1;
  for (const int64 length : target.lengths) elements *= length;
  const bool pointwise = std::ranges::all_of(task.axes, [](const TaskAxis& axis) {
    return axis.taps == 1 && axis.pad == 0 && (axis.source - 1) * axis.stride < axis.target;
  });
  if (!pointwise || task.axes[2].stride == 1 || task.target.axes[2] != 1 || elements != target.span) return;
  task.form = Form::forward;
  task.cleared_bytes = target.span * target.element_bytes;
  for (int a = 0; a < 3; ++a) {
    task.target.axes[a] *= std::exchange(task.axes[a].stride, 1);
    task.axes[a].target = task.axes[a].source;
  }
}

}  // namespace

bool Task::narrow() const {
  constexpr int64 most_bytes = (int64{1} << 31) - 1;
  constexpr int64 most = int64{1} << 30;  // Leaves room for sums of two, and for rounding up to tiles.
  int64 source_span =
      1 + (batch - 1) * source.n + (groups - 1) * source.g + (channels - 1) * source.c + (inner - 1) * source.i;
  int64 target_span =
      1 + (batch - 1) * target.n + (groups - 1) * target.g + (filters - 1) * target.c + (inner - 1) * target.i;
  int64 filter_span = 1 + (groups - 1) * filter.g + (filters - 1) * filter.k + (channels - 1) * filter.c;
  for (int a = 0; a < 3; ++a) {
    const TaskAxis& axis = axes[a];
    source_span += (axis.source - 1) * source.axes[a];
    target_span += (axis.target - 1) * target.axes[a];
    filter_span += (axis.taps - 1) * filter.axes[a];
    const int64 places = form == Form::backward ? axis.source : axis.target;
    if (std::max({axis.source, axis.target, places * axis.stride, axis.taps * axis.dilation, axis.pad}) > most / 4)
      return false;
  }
  return std::max(source_span, filter_span) <= most_bytes / operand_bytes(type) &&
         target_span <= most_bytes / result_bytes(type) &&
         std::max({pixels(), channels * taps(), groups * channels, groups * filters}) <= most;
}

Task task_of(const Convolution& problem, const Geometry& geometry, Direction direction) {
  // A transposed convolution is the data gradient of an ordinary one, whose input is the large side.
  const TensorGeometry& large = problem.transposed ? geometry.output : geometry.input;
  const TensorGeometry& small = problem.transposed ? geometry.input : geometry.output;
  const TensorGeometry& filter = geometry.filter;

  Task task;
  task.form = direction == Direction::weight_gradient                   ? Form::weight_gradient
              : (direction == Direction::forward) != problem.transposed ? Form::forward
                                                                        : Form::backward;
  const bool backward = task.form == Form::backward;
  const TensorGeometry& source = backward ? small : large;
  const TensorGeometry& target = backward ? large : small;
  task.type = problem.type;
  task.math = problem.type == DataType::fp32 ? problem.math : Math::fp32;
  task.batch = problem.batch;
  task.groups = problem.groups;
  task.channels = source.lengths[1] / task.groups;
  task.filters = target.lengths[1] / task.groups;
  task.source = {.n = stride_of(source, 0), .c = stride_of(source, 1)};
  task.target = {.n = stride_of(target, 0), .c = stride_of(target, 1)};

  if (task.groups > 1) {
    task.source.g = task.channels * task.source.c;
    task.target.g = task.filters * task.target.c;
  }

  const int64 each = filter.lengths[0] / task.groups;
  task.filter = {.g = task.groups > 1 ? each * filter.strides[0] : 0,
                 .k = each > 1 ? filter.strides[0] : 0,
                 .c = stride_of(filter, 1)};
  if (backward) std::swap(task.filter.k, task.filter.c);

  if (fold_into_inner(task, task.batch, task.source.n, task.target.n)) task.batch = 1;
  double parts = static_cast<double>(task.groups);
  for (std::size_t d = source.lengths.size() - 1; d >= 2; --d) {
    const Axis& axis = problem.axes[d - 2];
    push_axis(task, {source.lengths[d], target.lengths[d], axis.filter, axis.stride, axis.dilation, axis.pad_left},
              stride_of(source, d), stride_of(target, d), stride_of(filter, d));
  }
  for (int axis = 0; axis < 3; ++axis) parts *= static_cast<double>(task.phases(axis));
  if (parts >= 0x1p31) reject("The groups times the strides come to ", parts, ", but must be less than 2^31.");
  if (backward && direction == Direction::data_gradient) {
    fold_phases_into_channels(task);
    clear_what_no_tap_reaches(task, target);
  }
  return task;
}

}  // namespace pleat::detail
