// A problem's numbers, which are all that planning sees. Every direction, rank and layout of a convolution, transposed
// or not, takes one of three forms over a source, a filter and a target.
#pragma once

#include "../../utility/array.hpp"
#include "../../utility/element_table.hpp"
#include "../../utility/padding_mode.hpp"

namespace pleat {

enum class Form {
  forward,          // The filter slides over the source, and the target is written.
  backward,         // The adjoint of that: the filter slides over the target, which is written.
  weight_gradient,  // The filter slides over the source. The target is read, and the filter is written.
  product,          // A GEMM: forward with no axes. The batch is its rows, and the groups are its batch.
};

// One kernel serves both forms of a correlation.
enum class Role { correlation, weight_gradient, product };

struct TaskAxis {
  int64 source = 1;
  int64 target = 1;
  int64 taps = 1;
  int64 stride = 1;
  int64 dilation = 1;
  int64 pad = 0;

  bool operator==(const TaskAxis&) const = default;
  [[nodiscard]] constexpr bool pointwise() const { return taps == 1 && stride == 1 && pad == 0 && source == target; }
};

// The widest vectors of some activations, in elements. problem/vectors.hpp finds them.
struct Vectors {
  int channels = 1;  // Over all groups.
  int inner = 1;
  int line = 1;          // Along the last axis.
  int plane = 1;         // Along all of an image's pixels, from line to line.
  int pixel_starts = 1;  // Along the channels, if they may end within a vector. That is all that TMA asks.
};

// A dimension of length 1 has stride 0.
struct ActivationStrides {
  int64 n = 0;
  int64 c = 0;
  Array<int64, 3> axes{};
  int64 i = 0;
  int64 g = 0;          // A convolution's groups follow each other along "c". A product's need not.
  bool strided = true;  // If not, only its descriptor says where it lies, and the strides are a guess.
  Vectors vectors{};
  int parts = 0;  // If it is mapped or concatenated on its way in: the tensors that it is computed from.
  // It is a strided tensor, mapped with others that are the same for all of an image's pixels.
  bool mapped_by_channel = false;
};

// In which ways a filter already lies as rows of whole vectors.
struct FilterOrders {
  bool channels_inside = false;  // Along (taps, c).
  bool taps_inside = false;      // Along (c, taps).
  bool for_tma = false;          // Its taps lie `tap_step` apart, and TMA can read it along "c" or "k".
  int64 tap_step = 0;
};

// "k" meets the target's channels, and "c" the source's.
struct FilterStrides {
  int64 g = 0;
  int64 k = 0;
  int64 c = 0;
  Array<int64, 3> axes{};
  bool strided = true;
  FilterOrders orders{};
};

// Of the pointers, in bytes. The second operand is the filter, or in a weight gradient the target.
struct Alignments {
  int source = 16;
  int second = 16;
  int result = 16;

  [[nodiscard]] constexpr bool meet(const Alignments& needs) const {
    return source >= needs.source && second >= needs.second && result >= needs.result;
  }
};

namespace detail {

// Whether some dimensions merge into one with a single stride. They join from the innermost.
struct Spacing {
  bool even = true;
  int64 step = 0;
  int64 count = 1;

  constexpr void join(int64 length, int64 stride) {
    if (count == 1) step = stride;
    even = even && (length == 1 || stride == step * count);
    count *= length;
  }
};

}  // namespace detail

// What the result's epilogue reads.
enum class Extras { no_epilogue, for_each_channel, for_each_element };

struct Task {
  Form form = Form::forward;
  DataType type = DataType::fp32;
  Math math = Math::fp32;
  DataType result_type = DataType::fp16;  // Only the compiled library's fp8 kernels read it.
  int bytes = 4;                          // Of an element of the operands.
  int result_bytes = 4;
  Extras extras = Extras::no_epilogue;
  Alignments alignments{};

  int64 batch = 1;
  int64 inner = 1;  // Contiguous pixels that the filter does not slide along: CHWN's batch, or a 1x1 filter's plane.
  int64 groups = 1;
  int64 channels = 1;  // Of the source, in one group.
  int64 filters = 1;   // The target's channels, in one group.
  int rank = 0;        // The axes before the last `rank` have length 1.
  Array<TaskAxis, 3> axes{};
  PaddingMode padding_mode = PaddingMode::zeros;  // Going forward. Any other needs a Promise that `borders`.

  ActivationStrides source{};
  ActivationStrides target{};
  FilterStrides filter{};
  // So many of the source's last channels lie in a tensor of their own. Only an algorithm that `joins` takes that.
  int64 joined_channels = 0;
  ActivationStrides joined{};

  int64 slices = 1;      // This is one of so many slices of a problem. Those of a weight gradient add up to one result.
  int bundle = 1;        // Each group is so many of the filter's, which meet only on the diagonal.
  bool spreads = false;  // Each sum is stored with zeros beside it.
  // If the result's moments are wanted: for so many images apart, or 1 for all together. See TallyLayout.
  int64 tallied_images = 0;
  bool tallies_for_a_norm = false;  // They are NormSums, in place of the moments.
  int64 reserved_bytes = 0;         // Of the workspace limit, what is kept for steps that no algorithm knows of.

  [[nodiscard]] constexpr Role role() const {
    return form == Form::weight_gradient ? Role::weight_gradient
           : form == Form::product       ? Role::product
                                         : Role::correlation;
  }
  [[nodiscard]] constexpr bool sums_a_norm() const { return tallies_for_a_norm && tallied_images > 0; }
  [[nodiscard]] constexpr int widest_vector() const { return 16 / bytes; }

  // The depth, if a step of so many channels would meet both the source and the tensor that is joined to it, or else 0.
  [[nodiscard]] constexpr int64 straddling(int64 depth) const {
    return joined_channels > 0 && (channels - joined_channels) % depth != 0 ? depth : 0;
  }

  // Of one group, or of its longest phase.
  [[nodiscard]] constexpr int64 taps(int axis) const {
    return form == Form::backward ? detail::ceil_div(axes[axis].taps, tap_step(axis)) : axes[axis].taps;
  }
  [[nodiscard]] constexpr int64 taps() const { return taps(0) * taps(1) * taps(2); }
  [[nodiscard]] constexpr int64 all_taps() const { return axes[0].taps * axes[1].taps * axes[2].taps; }
  [[nodiscard]] constexpr int64 positions(int axis) const {
    return form == Form::backward ? detail::ceil_div(axes[axis].target, axes[axis].stride) : axes[axis].target;
  }
  [[nodiscard]] constexpr int64 plane() const { return positions(0) * positions(1) * positions(2) * inner; }
  [[nodiscard]] constexpr int64 pixels() const { return batch * plane(); }

  // Fewer than the stride where that is far longer than the target: see SparseAxis.
  [[nodiscard]] constexpr int64 phases(int axis) const {
    if (form != Form::backward) return 1;
    return detail::lesser(axes[axis].stride, detail::lesser(axes[axis].taps, tap_step(axis)) + axes[axis].target);
  }
  [[nodiscard]] constexpr int64 phases() const { return phases(0) * phases(1) * phases(2); }
  [[nodiscard]] constexpr int64 parts() const { return groups * phases(); }
  // Then some have positions past the target's end.
  [[nodiscard]] constexpr bool has_padded_phases() const {
    return positions(0) * phases(0) != axes[0].target || positions(1) * phases(1) != axes[1].target ||
           positions(2) * phases(2) != axes[2].target;
  }
  [[nodiscard]] constexpr bool has_sparse_phases() const {
    return form == Form::backward &&
           (phases(0) < axes[0].stride || phases(1) < axes[1].stride || phases(2) < axes[2].stride);
  }

  // The filter's stride along its taps merged with another of its dimensions, which lies `inside` them or outside. It
  // is 0 if they are not evenly spaced.
  [[nodiscard]] constexpr int64 step_of_taps_with(int64 length, int64 stride, bool inside) const {
    detail::Spacing spacing{filter.strided};
    if (inside) spacing.join(length, stride);
    for (int a = 2; a >= 0; --a) spacing.join(axes[a].taps, filter.axes[a]);
    if (!inside) spacing.join(length, stride);
    return spacing.even ? spacing.step : 0;
  }

  // If each element that matters moves once.
  [[nodiscard]] constexpr double bytes_moved() const {
    const auto sources =
        static_cast<double>(detail::lesser(axes[0].source, positions(0) * axes[0].taps)) *
        static_cast<double>(detail::lesser(axes[1].source, positions(1) * axes[1].taps) * axes[2].source);
    const auto targets =
        static_cast<double>(axes[0].target * axes[1].target * axes[2].target * (sums_a_norm() ? 2 : 1));
    const auto width = static_cast<double>(groups * channels * bytes);
    return static_cast<double>(batch * inner) *
               (sources * width + targets * static_cast<double>(groups * filters * result_bytes)) +
           width * static_cast<double>(filters * all_taps());
  }

  // The problem stays the same, but its vectors may not.
  constexpr void swap_axes(int one, int other) {
    const auto in = [&](auto& along) {
      const auto first = along[one];
      along[one] = along[other];
      along[other] = first;
    };
    in(axes);
    in(source.axes);
    in(target.axes);
    in(filter.axes);
  }

  // With the filter's own groups.
  [[nodiscard]] constexpr Task unbundled() const {
    Task task = *this;
    task.groups *= bundle;
    task.channels /= bundle;
    task.filters /= bundle;
    task.bundle = 1;
    return task;
  }

  // Leaves room for sums of two, and for rounding up to tiles.
  static constexpr int64 most_index = int64{1} << 30;
  static constexpr int64 most_bytes = (int64{1} << 31) - 1;

  // The elements of some activations from the first to the last, gaps included.
  [[nodiscard]] constexpr int64 span(const ActivationStrides& strides, int64 width, int64 TaskAxis::* length) const {
    int64 last = (batch - 1) * strides.n + (groups - 1) * strides.g + (width - 1) * strides.c + (inner - 1) * strides.i;
    for (int a = 0; a < 3; ++a) last += (axes[a].*length - 1) * strides.axes[a];
    return last + 1;
  }

  [[nodiscard]] constexpr int64 filter_span() const {
    int64 last = (groups - 1) * filter.g + (filters - 1) * filter.k + (channels - 1) * filter.c;
    for (int a = 0; a < 3; ++a) last += (axes[a].taps - 1) * filter.axes[a];
    return last + 1;
  }

  // Whether 32-bit indices reach everything.
  [[nodiscard]] constexpr bool narrow() const {
    using detail::greater;
    for (const TaskAxis& axis : axes) {
      const int64 places = form == Form::backward ? axis.source : axis.target;
      const int64 reach = greater(greater(places * axis.stride, axis.taps * axis.dilation), axis.pad);
      if (greater(greater(axis.source, axis.target), reach) > most_index / 4) return false;
    }
    return greater(span(source, channels, &TaskAxis::source), filter_span()) <= most_bytes / bytes &&
           span(target, filters, &TaskAxis::target) <= most_bytes / result_bytes &&
           greater(greater(pixels(), channels * taps()), groups * greater(channels, filters)) <= most_index;
  }

 private:
  [[nodiscard]] constexpr int64 tap_step(int axis) const {
    return axes[axis].stride / detail::gcd(axes[axis].stride, axes[axis].dilation);
  }
};

}  // namespace pleat
