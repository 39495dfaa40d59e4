#include "fit.hpp"

#include <algorithm>
#include <numeric>
#include <pleat/tensor_operation/pipeline/tma_limits.hpp>
#include <pleat/tensor_operation/view/shifts.hpp>

#include "recast.hpp"

namespace pleat::detail {
namespace {

int64 line_elements(const Task& task) { return tma_line_bytes / operand_bytes(task.type); }

bool has_vectors(const ActivationStrides& strides, int64 channels, int64 inner, Reading reading, int64 width) {
  const int64 outer = std::accumulate(strides.axes.begin(), strides.axes.end(), strides.n, std::gcd<int64, int64>);
  if (reading == Reading::channels)
    return strides.c == 1 && std::gcd(std::gcd(outer, strides.i), channels) % width == 0;
  return strides.i == 1 && std::gcd(std::gcd(outer, strides.c), inner) % width == 0;
}

// Each of the dimensions that it is given, innermost first, must step over all those before it.
struct Chain {
  int64 step;
  int64 length = 1;
  bool holds = true;

  void add(int64 count, int64 stride) {
    holds &= count == 1 || stride == step * length;
    length *= count;
  }
};

bool has_vectors_across_lines(const Task& task, int64 width) {
  Chain plane{1};
  plane.add(task.inner, task.target.i);
  for (int a = 2; a >= 0; --a) plane.add(task.axes[a].target, task.target.axes[a]);
  return plane.holds && std::gcd(plane.length, std::gcd(task.target.n, task.target.c)) % width == 0;
}

const char* objection_to_reading(const Task& task, const Variant& variant, bool partner) {
  const Reading reading = partner ? variant.partner : variant.reading;
  const int64 channels = partner ? task.filters : task.channels;
  const int64 width = (partner ? variant.partner_bytes : variant.vector_bytes) / operand_bytes(task.type);
  const bool planes = partner && reading == Reading::pixels && !variant.tma;
  if (detail::has_vectors(reading) &&
      !(planes ? has_vectors_across_lines(task, width)
               : has_vectors(partner ? task.target : task.source, channels, task.inner, reading, width))) {
    return reading == Reading::channels ? "The activations have no whole, aligned vectors along their channels."
                                        : "The activations have no whole, aligned vectors along their pixels.";
  }
  const bool needs_runs = reading == Reading::runs || (reading == Reading::pixels && !variant.tma && !planes);
  return needs_runs && channels % run_length != 0 ? "A group's channels are not a multiple of 8." : nullptr;
}

const char* objection_to_product(const Kernel& kernel, const Task& task) {
  const Variant& variant = kernel.variant;
  const int64 width = variant.vector_bytes / operand_bytes(task.type);
  const auto fits = [&](Reading reading, int64 rows, int64 row_stride, int64 k_stride, int64 batch_stride) {
    const bool along_k = k_stride == 1 && std::gcd(row_stride, batch_stride) % width == 0;
    const bool along_rows = row_stride == 1 && std::gcd(k_stride, batch_stride) % width == 0;
    if (variant.tma) return along_k || (along_rows && operand_bytes(task.type) == 2);
    if (reading == Reading::channels) return along_k && task.channels % width == 0;
    return reading == Reading::scalars || (along_rows && rows % width == 0);
  };
  if (task.channels == 0 && !variant.any_filter) return "The reduction is empty.";
  return fits(variant.reading, task.batch, task.source.n, task.source.c, task.source.g) &&
                 fits(variant.partner, task.filters, task.filter.k, task.filter.c, task.filter.g)
             ? nullptr
             : "The matrices do not have the whole, aligned vectors that it reads.";
}

int64 longest_shift(const Task& task) {
  const TaskAxis& axis = task.axes[2];
  if (task.form == Form::backward) return (task.taps(2) - 1) * (axis.dilation / std::gcd(axis.stride, axis.dilation));
  return (axis.taps - 1) * axis.dilation / axis.stride;
}

const char* objection_of_im2col(const Task& task, bool shifts) {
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
    const int64 room = shifts && &axis == &task.axes[2] ? longest_shift(task) * (backward ? 1 : axis.stride) : 0;
    if (std::max({std::abs(lower), std::abs(upper) + room, shift / 2}) + 2 > limits.corner) {
      return "The padding or the filter reaches further than its copy engine does.";
    }
  }
  return nullptr;
}

const char* objection_of_tma(const Kernel& kernel, const Task& task) {
  const int64 block = task.form == Form::weight_gradient ? line_elements(task) : kernel.config.tile.k;
  if (task.groups > 1 && task.channels % block != 0) return "Its copy engine would read into the next group.";
  if (kernel.variant.reading == Reading::channels) return objection_of_im2col(task, kernel.variant.shifts);
  const bool fits = task.pixels() / task.inner * round_up(task.inner, line_elements(task)) <= int64{1} << 30;
  return fits ? nullptr : "The problem has too many pixels for its boxes.";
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

const char* objection_to_folding(const Task& task) {
  const bool regular =
      task.rank == 2 && task.inner == 1 && std::all_of(task.axes.begin(), task.axes.end(), [](const TaskAxis& axis) {
        return axis.dilation == 1 && axis.pad < axis.taps && axis.taps <= 32 && axis.stride <= axis.taps;
      });
  if (!regular) return "It takes only small filters over two axes, which skip no pixel.";
  const bool few = task.filters * std::max<int64>(task.phases(), 2) <= folded_columns;
  return few ? nullptr : "There are too many filters to fold.";
}

const char* objection_to_spreading(const Task& task, int64 cells) {
  const TaskAxis& down = task.axes[1];
  const TaskAxis& across = task.axes[2];
  const int64 plane = 4 * down.target * across.target;
  // What it stores must be all that would have been cleared.
  const bool whole_cells =
      task.rank == 2 && task.inner == 1 && task.target.axes[2] == 2 && task.target.axes[1] == 4 * across.target &&
      task.cleared_bytes == task.batch * task.groups * task.filters * plane * result_bytes(task.type);
  if (!whole_cells) return "It takes only the data gradient of a 1x1 filter with strides of 2, over even planes.";
  const bool planes = task.source.axes[2] == 1 && task.source.axes[1] == across.source;
  const bool vectors = across.target % cells == 0 && std::gcd(task.target.n, task.target.c) % (2 * cells) == 0;
  return planes && vectors ? nullptr : "The activations have no whole, aligned vectors along their pixels.";
}

const char* objection_to_pairing(const Task& task) {
  const TaskAxis& across = task.axes[2];
  if (task.groups != 1 || task.inner != 1 || across.stride % 2 != 0 || across.dilation != 1)
    return "It takes only one group, with an even stride and no dilation along the last axis.";
  const int64 pixel = task.source.axes[2];
  const bool pairs = pixel == 1 ? task.source.c % 2 == 0 : pixel == task.channels && task.source.c == 1;
  return pairs && across.source % 2 == 0 ? nullptr : "The activations have no whole, aligned pairs of pixels.";
}

const char* objection_to_recast(const Variant& variant, const Task& task) {
  if (variant.recast == Recast::paired) return objection_to_pairing(task);
  if (variant.recast == Recast::folded) return objection_to_folding(task);
  if (variant.recast == Recast::spread) return objection_to_spreading(task, has_vectors(variant.reading) ? 2 : 1);
  const bool bundles = task.channels == bundled_width && task.filters == bundled_width &&
                       task.groups % bundled_groups == 0 && task.phases() == 1;
  return variant.recast == Recast::none || bundles ? nullptr
                                                   : "It takes only groups of 16 channels and filters, in fours.";
}

// Blocks of up to 64 channels keep what neighbouring taps share in the cache. A weight gradient's are the shortest, so
// that its rows come close to the filter's own order.
int64 block_of_runs(const Task& task) {
  if (task.form == Form::weight_gradient) return run_length;
  int64 size = std::min<int64>(task.channels, 64);
  while (task.channels % size != 0 || size % run_length != 0) --size;
  return size;
}

std::optional<FilterRows> plain_rows(const Task& task, const Schedule& schedule) {
  const bool padded = schedule.blocks * schedule.block_size != task.channels;
  if (task.phases() > 1 || (padded && task.taps() > 1)) return std::nullopt;
  Chain row{1};
  row.add(std::min(schedule.block_size, task.channels), task.filter.c);
  for (int a = 2; a >= 0; --a) row.add(task.axes[a].taps, task.filter.axes[a]);
  row.add(schedule.blocks, schedule.block_size * task.filter.c);

  const int64 length = padded ? task.channels : row.length;
  const int64 width = 16 / operand_bytes(task.type);
  if (!row.holds || std::gcd(length, std::gcd(task.filter.k, task.filter.g)) % width != 0) return std::nullopt;
  return FilterRows{length, task.filter.k, task.filter.g};
}

// The copy engine pads each tap's channels by itself, and wgmma can transpose what it reads.
std::optional<FilterRows> rows_in_runs(const GemmConfig& config, const Task& task, const Schedule& schedule) {
  const FilterStrides& filter = task.filter;
  Chain taps{0};
  for (int a = 2; a >= 0; --a) {
    if (taps.length == 1) taps.step = filter.axes[a];
    taps.add(task.axes[a].taps, filter.axes[a]);
  }
  // With one tap, only the first phase reads the filter.
  const bool one_run_a_tap = taps.length == 1 ? task.phases() == 1 || task.groups == 1
                                              : task.phases() == 1 && schedule.blocks == 1 &&
                                                    schedule.block_size == round_up(task.channels, config.tile.k);
  const int bytes = operand_bytes(task.type);
  const bool along_rows = filter.k == 1 && may_lie_along_rows(bytes, config.tile.n / config.warps.n, config.tile.k);
  const int64 others = std::gcd(filter.c == 1 ? filter.k : filter.c, std::gcd(filter.g, taps.step));
  if (!taps.holds || !one_run_a_tap || (filter.c != 1 && !along_rows) || others * bytes % 16 != 0) return std::nullopt;
  return FilterRows{task.channels, filter.k, filter.g, taps.length, taps.step, filter.c, false};
}

}  // namespace

const char* objection_to_readings(const Variant& variant, const Task& task) {
  const char* objection = objection_to_reading(task, variant, false);
  return objection == nullptr && task.form == Form::weight_gradient ? objection_to_reading(task, variant, true)
                                                                    : objection;
}

const char* objection_to(const Kernel& kernel, const Task& own) {
  const Variant& variant = kernel.variant;
  if (own.batch == 0 && (!variant.any_filter || kernel.planner != nullptr)) return "The batch is empty.";
  if (const char* objection = objection_to_recast(variant, own)) return objection;
  const Task task = recast(variant.recast, own);
  if (task.rank > variant.rank) return "The filter slides along more axes than it has.";
  if (kernel.planner != nullptr) return nullptr;
  if (task.form == Form::product) return objection_to_product(kernel, task);
  if (task.has_sparse_phases() && !variant.any_filter) return "The stride is far longer than the image.";
  if (variant.tap_columns && task.channels * task.taps(1) > tap_column_length)
    return "A column of taps has more than 32 elements.";

  const char* objection = objection_to_readings(variant, task);
  if (objection == nullptr && variant.shifts) objection = objection_to_shifts(task);
  return objection == nullptr && variant.tma ? objection_of_tma(kernel, task) : objection;
}

Schedule schedule_for(const Kernel& kernel, const Task& own) {
  const Variant& variant = kernel.variant;
  const Task task = recast(variant.recast, own);
  Schedule schedule{.blocks = 1,
                    .block_size = task.channels,
                    .taps = task.taps(),
                    .inner = task.inner,
                    .line = task.positions(2),
                    .rows = {}};
  const int64 depth = task.form == Form::weight_gradient ? line_elements(task) : kernel.config.tile.k;
  if (variant.tap_columns) {
    schedule.block_size = tap_column_length;
    schedule.taps = task.taps(2);
    // The result outweighs the source, so lines and tiles stay aligned to its vectors.
    schedule.line = round_up(shifted_line(task), 8);
    schedule.longest_shift = shift_limit;
  } else if (variant.recast == Recast::paired) {
    schedule.block_size = own.source.axes[2];
    schedule.blocks = own.channels / schedule.block_size;
    schedule.taps = with_whole_pairs(own).taps();
  } else if (variant.shifts) {
    schedule.block_size = depth;
    schedule.blocks = ceil_div(task.channels, depth);
    schedule.line = shifted_line(task);
    schedule.longest_shift = longest_shift(task);
  } else if (variant.tma) {
    schedule.block_size = round_up(task.channels, depth);
    if (variant.reading == Reading::pixels && task.form != Form::product)
      schedule.inner = round_up(task.inner, line_elements(task));
  } else if (variant.reading == Reading::scalars) {
    if (task.filter.c != 1) schedule.block_size = 1;  // The filter's own order.
    schedule.blocks = task.channels / schedule.block_size;
  } else if (variant.reading != Reading::channels && task.taps() > 1 && task.filter.c != 1) {
    schedule.block_size = block_of_runs(task);
    schedule.blocks = task.channels / schedule.block_size;
  }
  if (variant.recast == Recast::bundled) schedule.block_size = own.channels;
  schedule.tile_rows = kernel.config.tile.m - static_cast<int>(schedule.longest_shift);
  return schedule;
}

std::optional<FilterRows> rows_in_place(const Kernel& kernel, const Task& task, const Schedule& schedule) {
  if (kernel.variant.tap_columns || kernel.variant.recast == Recast::folded) return std::nullopt;
  const auto plain = plain_rows(task, schedule);
  if (kernel.variant.recast == Recast::bundled)
    return plain && plain->part_pitch == plain->pitch * task.filters ? plain : std::nullopt;
  return plain || !kernel.specialized_warps || kernel.math == Math::tf32x3
             ? plain
             : rows_in_runs(kernel.config, task, schedule);
}

FilterRows packed_rows(const Task& task, const Schedule& schedule) {
  const int64 length = round_up(schedule.blocks * schedule.taps * schedule.block_size, 16 / operand_bytes(task.type));
  return {length, length, length * task.filters};
}

}  // namespace pleat::detail
