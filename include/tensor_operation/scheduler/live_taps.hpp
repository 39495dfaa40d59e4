// In a data gradient, a tap that falls outside the source is no term of any sum. The outermost taps each have a run of
// steps, so a tile can leave out those at either end. In a volume of few layers, that is half of the work.
#pragma once

#include "../problem/lowering.hpp"
#include "numbering.hpp"

namespace pleat::detail {

class LiveTaps {
 public:
  constexpr LiveTaps() = default;  // All of them.

  // For tiles of so many rows, and steps so deep.
  constexpr LiveTaps(const Task& task, const Order& order, int rows, int depth) {
    if (share(task, order, rows, depth) == 1) return;
    const int a = outermost(task);
    const TaskAxis& axis = task.axes[a];
    const auto any = number<int>;
    const int64 inside = rows_inside(task, order, a);
    const int64 outside = task.pixels() / task.inner * order.inner / inside / axis.target;
    rows_ = numbering(dim<"outside">(any(outside)), dim<"place">(any(axis.target)), dim<"inside">(any(inside)));
    taps_ = divisor(any(axis.taps));
    dilation_ = divisor(any(axis.dilation));
    pad_ = any(axis.pad);
    length_ = any(axis.source);
  }

  // Of all steps, those that are left.
  static constexpr double share(const Task& task, const Order& order, int rows, int depth) {
    const int a = outermost(task);
    const TaskAxis& axis = task.axes[a];
    if (task.form != Form::backward || axis.stride > 1 || axis.taps > 8 || order.blocks > 1 ||
        order.block_size % depth != 0 || order.longest_shift > 0)
      return 1;
    const int64 further = rows / rows_inside(task, order, a);
    int64 live = 0;
    for (int64 tap = 0; tap < axis.taps; ++tap) {
      const int64 first = tap * axis.dilation - axis.pad;
      live +=
          greater<int64>(lesser(first + axis.source + further, axis.target) - greater<int64>(first - further, 0), 0);
    }
    return static_cast<double>(live) / static_cast<double>(axis.taps * axis.target);
  }

  // The first of a tile's steps that matter, and their count.
  [[nodiscard]] PLEAT_DEVICE Array<int, 2> of(int first_row, int rows, int steps) const {
    if (taps_.value == 0) return {0, steps};
    const auto top = rows_.base_index({first_row});
    const auto bottom = rows_.base_index({lesser(first_row + rows, rows_.lengths()[0]) - 1});
    if (top[0] != bottom[0]) return {0, steps};
    const int first = greater(floor_divide(top[1] + pad_ - length_, dilation_) + 1, 0);
    const int end = lesser(floor_divide(bottom[1] + pad_, dilation_) + 1, taps_.value);
    const int each = divide(steps, taps_);
    return {first * each, (end - first) * each};
  }

 private:
  static constexpr int outermost(const Task& task) { return task.axes[0].taps > 1 ? 0 : task.axes[1].taps > 1 ? 1 : 2; }

  static constexpr int64 rows_inside(const Task& task, const Order& order, int axis) {
    return (axis < 1 ? task.positions(1) : 1) * (axis < 2 ? task.positions(2) : 1) * order.inner;
  }

  decltype(numbering(dim<"outside">(1), dim<"place">(1), dim<"inside">(1))) rows_{};
  Divisor<int> taps_{};
  Divisor<int> dilation_{};
  int pad_ = 0;
  int length_ = 0;
};

}  // namespace pleat::detail
