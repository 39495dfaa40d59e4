// What Shuffle and Col2im share: each tap of each filter becomes a 1x1 filter over the source's own pixels.
#pragma once

#include "../problem/vectors.hpp"
#include "../view/convolution_matrices.hpp"
#include "with.hpp"

namespace pleat::detail {

struct TapsAsFilters {
  static constexpr bool changes_filter = true;

 protected:
  // The new filters run over (tap, filter) if the filters are `inside`, and else over (filter, tap).
  static constexpr Task with_a_filter_for_each_tap(const Task& own, bool inside) {
    Task task = own;
    task.form = Form::forward;
    task.filters *= own.all_taps();
    for (TaskAxis& axis : task.axes) axis = {axis.source, axis.source};
    task.filter.k = own.step_of_taps_with(own.filters, own.filter.k, inside);
    task.filter.axes = {};
    task.filter.strided = task.filter.k > 0;
    task.filter.orders = {};
    if (task.filter.strided && task.alignments.second >= 16) {
      const auto rows =
          analyse(strided(term<"k">(task.filters, task.filter.k), term<"c">(task.channels, task.filter.c)));
      const int width = task.widest_vector();
      task.filter.orders.channels_inside = rows.vector_width(1, width) == width;
      task.filter.orders.for_tma = suits_tma(rows, 0, width) || suits_tma(rows, 1, width);
    }
    return task;
  }

  // Merges the dimension N, of the old filters, with the dimensions Taps.
  template <Name N, class... Taps, class View>
  static constexpr auto merged_with_taps(const View& view, bool inside) {
    const int filters = view.template length<+N>();
    return view.template unmerge<+N>(dim<"outside">(inside ? 1 : filters), dim<+N>(inside ? filters : 1))
        .template merge<+N, "outside", Taps::name..., +N>();
  }

  template <class AnyProblem>
  static constexpr auto filter_of(const AnyProblem& problem, bool inside) {
    const auto own = problem.described_filter();
    const auto merged = [&]<int... Axis>(Sequence<Axis...>) {
      return with_single_taps(merged_with_taps<"k", AxisLabel<Axis>...>(own.view, inside), AxisLabel<Axis>{}...);
    };
    return own.seen_as(merged(typename AnyProblem::Axes{}));
  }

 private:
  template <class View>
  static constexpr View with_single_taps(const View& view) {
    return view;
  }
  template <class View, class Axis, class... Rest>
  static constexpr auto with_single_taps(const View& view, Axis /*axis*/, Rest... rest) {
    return with_single_taps(view.template broadcast<Axis::name>(1_c), rest...);
  }
};

}  // namespace pleat::detail
