#include "fit.hpp"

#include <algorithm>
#include <numeric>
#include <pleat/tensor_operation/pipeline/tma_limits.hpp>
#include <pleat/tensor_operation/view/shifts.hpp>

namespace pleat::detail {
namespace {

int64 line_elements(const Task& task) { return tma_line_bytes / operand_bytes(task.type); }

bool has_vectors(const ActivationStrides& strides, int64 channels, int64 inner, Reading reading, int64 width) {
  const int64 outer = std::accumulate(strides.axes.begin(), strides.axes.end(), strides.n, std::gcd<int64, int64>);
  if (reading == Reading::channels)
    return strides.c == 1 && std::gcd(std::gcd(outer, strides.i), channels) % width == 0;
  return strides.i == 1 && std::gcd(std::gcd(outer, strides.c), inner) % width == 0;
}

const char* objection_of_im2col(const Task& task) {
  if (task.inner != 1) return "Its copy engine does not take a batch inside the image.";
  const Im2colLimits limits = im2col_limits(task.rank);
  for (const TaskAxis& axis : task.axes) {
    const bool backward = task.form == Form::backward;
    if (!backward && axis.stride > limits.traversal) return "Its copy engine takes strides up to 8.";
    // The filter's first tap at its first and last place, measured from the source's ends. Phases differ by at most
    // one.
    const int64 reach = (axis.taps - 1) * axis.dilation;
    const int64 lower = backward ? -ceil_div(reach - axis.pad, axis.stride) : -axis.pad;
    const int64 upper = lower + (backward ? ceil_div(axis.target, axis.stride) - 1 : (axis.target - 1) * axis.stride) -
                        (axis.source - 1);
    const int64 shift = backward ? reach / axis.stride : reach;
    if (std::max({std::abs(lower), std::abs(upper), shift / 2}) + 2 > limits.corner) {
      return "The padding or the filter reaches further than its copy engine does.";
    }
  }
  return nullptr;
}

const char* objection_of_tma(const Task& task, Reading reading) {
  if (task.groups > 1 && task.channels % line_elements(task) != 0)
    return "Its copy engine would read into the next group.";
  if (reading == Reading::channels) return objection_of_im2col(task);
  const bool fits = task.pixels() / task.inner * round_up(task.inner, line_elements(task)) <= int64{1} << 30;
  return fits ? nullptr : "The problem has too many pixels for its boxes.";
}

int64 longest_shift(const Task& task) {
  const TaskAxis& axis = task.axes[2];
  if (task.form == Form::backward) return (task.taps(2) - 1) * (axis.dilation / std::gcd(axis.stride, axis.dilation));
  return (axis.taps - 1) * axis.dilation / axis.stride;
}

// A line's trailing padding can be the next line's leading padding.
int64 shifted_line(const Task& task) {
  const TaskAxis& axis = task.axes[2];
  const int64 reach = longest_shift(task);
  const int64 leading = task.form == Form::backward ? reach - axis.pad : axis.pad;
  const int64 trailing = axis.target + reach - leading - axis.source;
  return task.positions(2) + reach - (axis.stride == 1 ? std::clamp<int64>(std::min(leading, trailing), 0, reach) : 0);
}

const char* objection_to_shifts(const Task& task) {
  const TaskAxis& axis = task.axes[2];
  const bool regular = task.form == Form::backward || axis.stride == 1 || axis.dilation == 1;
  if (task.inner != 1 || !regular || longest_shift(task) == 0) return "No two taps read the same pixels a row apart.";
  if (longest_shift(task) > shift_limit) return "The filter is wider than its shifts reach.";
  const bool fits = task.pixels() / task.positions(2) * (shifted_line(task) + 8) <= int64{1} << 30 &&
                    shifted_line(task) * axis.stride <= 1 << 29;
  return fits ? nullptr : "The problem has too many pixels for its shifts.";
}

// Blocks of up to 64 channels keep what neighbouring taps share in the cache.
int64 block_of_runs(const Task& task) {
  int64 size = std::min<int64>(task.channels, 64);
  while (task.channels % size != 0 || size % run_length != 0) --size;
  return size;
}

}  // namespace

const char* objection_to(const Kernel& kernel, const Task& task) {
  const Variant& variant = kernel.variant;
  if (task.batch == 0 && !variant.any_filter) return "The batch is empty.";
  if (task.rank > variant.rank) return "The filter slides along more axes than it has.";
  if (variant.tap_columns && task.channels * task.taps(1) > tap_column_length)
    return "A column of taps has more than 32 elements.";
  if (variant.reading == Reading::scalars) return variant.shifts ? objection_to_shifts(task) : nullptr;
  const bool gradient = task.form == Form::weight_gradient;
  if (variant.reading != Reading::runs) {
    const int64 width = variant.vector_bytes / operand_bytes(task.type);
    if (!has_vectors(task.source, task.channels, task.inner, variant.reading, width) ||
        (gradient && !has_vectors(task.target, task.filters, task.inner, variant.reading, width))) {
      return variant.reading == Reading::channels
                 ? "The activations have no whole, aligned vectors along their channels."
                 : "The activations have no whole, aligned vectors along their pixels.";
    }
  }
  if (variant.tma) return objection_of_tma(task, variant.reading);
  if (variant.reading != Reading::channels &&
      (task.channels % run_length != 0 || (gradient && task.filters % run_length != 0)))
    return "A group's channels are not a multiple of 8.";
  return variant.shifts ? objection_to_shifts(task) : nullptr;
}

Schedule schedule_for(const Kernel& kernel, const Task& task) {
  const Variant& variant = kernel.variant;
  Schedule schedule{.blocks = 1,
                    .block_size = task.channels,
                    .taps = task.taps(),
                    .inner = task.inner,
                    .line = task.positions(2),
                    .rows = {}};
  if (variant.tma) {
    schedule.block_size = round_up(task.channels, line_elements(task));
    if (variant.reading == Reading::pixels) schedule.inner = round_up(task.inner, line_elements(task));
  } else if (variant.tap_columns) {
    schedule.block_size = line_elements(task);
    schedule.taps = task.taps(2);
    // The result outweighs the source, so lines and tiles stay aligned to its vectors.
    schedule.line = round_up(shifted_line(task), 8);
    schedule.longest_shift = shift_limit;
  } else if (variant.shifts) {
    schedule.block_size = line_elements(task);
    schedule.blocks = ceil_div(task.channels, schedule.block_size);
    schedule.line = shifted_line(task);
    schedule.longest_shift = longest_shift(task);
  } else if (variant.reading == Reading::scalars) {
    if (task.filter.c != 1) schedule.block_size = 1;  // The filter's own order.
    schedule.blocks = task.channels / schedule.block_size;
  } else if (variant.reading != Reading::channels && task.taps() > 1 && task.filter.c != 1) {
    schedule.block_size = block_of_runs(task);
    schedule.blocks = task.channels / schedule.block_size;
  }
  schedule.tile_rows = kernel.config.tile.m - static_cast<int>(schedule.longest_shift);
  return schedule;
}

std::optional<FilterRows> rows_in_place(const Task& task, const Schedule& schedule) {
  const bool padded = schedule.blocks * schedule.block_size != task.channels;
  if (task.phases() > 1 || (padded && task.taps() > 1) || schedule.taps != task.taps()) return std::nullopt;

  // Each digit of the reduction, innermost first, must step over all those before it.
  int64 length = 1;
  const auto follows = [&](int64 count, int64 stride) {
    const bool chained = count == 1 || stride == length;
    length *= count;
    return chained;
  };
  bool plain = follows(std::min(schedule.block_size, task.channels), task.filter.c);
  for (int a = 2; a >= 0; --a) plain &= follows(task.axes[a].taps, task.filter.axes[a]);
  plain &= follows(schedule.blocks, schedule.block_size * task.filter.c);

  const int64 width = 16 / operand_bytes(task.type);
  if (!plain || std::gcd(length, std::gcd(task.filter.k, task.filter.g)) % width != 0) return std::nullopt;
  return FilterRows{length, task.filter.k, task.filter.g};
}

FilterRows packed_rows(const Task& task, const Schedule& schedule) {
  const int64 length = round_up(schedule.blocks * schedule.taps * schedule.block_size, 16 / operand_bytes(task.type));
  return {length, length, length * task.filters};
}

}  // namespace pleat::detail
