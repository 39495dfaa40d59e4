// The feeds in which the taps along the last axis share a tile, which the product reads again at a shift for each.
// view/shifts.hpp has the views.
#pragma once

#include "threads.hpp"

namespace pleat {
namespace detail {

// In rows of a tile.
constexpr int64 longest_shift(const Task& task) {
  const TaskAxis& axis = task.axes[2];
  if (task.form == Form::backward) return (task.taps(2) - 1) * (axis.dilation / gcd(axis.stride, axis.dilation));
  return (axis.taps - 1) * axis.dilation / axis.stride;
}

// A line's trailing padding can be the next line's leading padding.
constexpr int64 shifted_line(const Task& task) {
  const TaskAxis& axis = task.axes[2];
  const int64 reach = longest_shift(task);
  const int64 leading = task.form == Form::backward ? reach - axis.pad : axis.pad;
  const int64 trailing = axis.target + reach - leading - axis.source;
  const int64 shared = axis.stride == 1 ? lesser(greater<int64>(lesser(leading, trailing), 0), reach) : 0;
  return task.positions(2) + reach - shared;
}

constexpr Objection objection_to_shifts(const Task& task) {
  const TaskAxis& axis = task.axes[2];
  const bool regular = task.form == Form::backward || axis.stride == 1 || axis.dilation == 1;
  if (task.role() != Role::correlation || task.inner != 1 || !regular || longest_shift(task) == 0)
    return "No two taps read the same pixels a row apart.";
  if (longest_shift(task) > shift_limit) return "The filter is wider than its shifts reach.";
  const bool fits = task.pixels() / task.positions(2) * (shifted_line(task) + 8) <= Task::most_index &&
                    shifted_line(task) * axis.stride <= Task::most_index / 2;
  return fits ? nullptr : "The problem has too many pixels for its shifts.";
}

}  // namespace detail

// A gather competes with wgmma for the path to shared memory, and this saves most of them.
template <concepts::Feed Gather>
struct Shifted : Gather {
  static_assert(Gather::reading != Reading::pixels, "Shifts leave no vector of pixels aligned.");
  static constexpr bool shifts = true;

  static constexpr Objection fit(const Task& task, detail::Side side, int depth) {
    const Objection objection = Gather::fit(task, side, depth, detail::longest_shift(task));
    return objection != nullptr ? objection : detail::objection_to_shifts(task);
  }

  static constexpr Order order(const Task& task, int depth) {
    return {detail::ceil_div(task.channels, depth),
            depth,
            task.taps(),
            1,
            detail::shifted_line(task),
            detail::longest_shift(task)};
  }

  static constexpr Naming naming(Role role) {
    Naming words = Gather::naming(role);
    words.taps = "_shifts";
    return words;
  }

  template <class Index, int Run>
  static constexpr auto blocks(const Task& /*task*/, const Order& order) {
    return detail::channel_blocks<true>(detail::number<Index>(order.blocks),
                                        detail::number<Index, Run>(order.block_size));
  }

  template <int Axis, class Phased>
  static constexpr auto axis(const Phased& phased, const Task& /*task*/, [[maybe_unused]] const Order& order) {
    if constexpr (Axis == 2) {
      return detail::ShiftedAxis<typename Phased::Label>(phased, static_cast<int>(order.line),
                                                         static_cast<int>(order.longest_shift));
    } else {
      return phased;
    }
  }
};

// For stems, whose few channels would fill little of a step. A step of 32 takes all the channels of a column of taps.
struct TapColumns : Shifted<Scalars> {
  static constexpr int length = 32;
  static constexpr int rank = 2;

  static constexpr Objection fit(const Task& task, detail::Side /*side*/, int depth) {
    if (depth != length) return "Its steps must have 32 elements.";
    if (task.channels * task.taps(1) > length) return "A column of taps has more than 32 elements.";
    return detail::objection_to_shifts(task);
  }

  // The result outweighs the source, so lines and tiles stay aligned to its vectors.
  static constexpr Order order(const Task& task, int /*depth*/) {
    return {1, length, task.taps(2), 1, detail::round_up(detail::shifted_line(task), 8), detail::shift_limit};
  }

  static constexpr Naming naming(Role /*role*/) { return {.source = {"scalars"}, .taps = "_columns_shifts"}; }

  template <class Index, int Run>
  static constexpr auto blocks(const Task& task, const Order& /*order*/) {
    return detail::ColumnOfTaps<length, detail::DivisorOf<Index>>{
        detail::divisor(detail::number<Index>(task.channels))};
  }

  // How the filter is read when it is packed: in the same order, with every tap.
  struct Packing : Scalars {
    template <class Index, int Run>
    static constexpr auto blocks(const Task& task, const Order& order) {
      return TapColumns::blocks<Index, Run>(task, order);
    }
  };
};

}  // namespace pleat
