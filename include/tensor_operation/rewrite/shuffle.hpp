// A data gradient, or a transposed convolution, whose filter is as large as its stride: a 1x1 filter and a pixel
// shuffle.
//
// Each tap is a phase, and with few filters a phase would fill little of a tile. But all phases read the same pixel, so
// they can be one product, whose target is a view.
#pragma once

#include "taps_as_filters.hpp"

namespace pleat {

struct Shuffle : detail::TapsAsFilters {
  static constexpr const char* name(Role /*role*/) { return "_shuffled"; }

  static constexpr Objection fit(const Task& task) {
    bool tiles = task.form == Form::backward && task.groups == 1 && task.bundle == 1 && task.all_taps() > 1;
    for (const TaskAxis& axis : task.axes)
      tiles &=
          axis.taps == axis.stride && axis.dilation == 1 && axis.pad == 0 && axis.target == axis.source * axis.taps;
    return tiles ? nullptr : "It takes only one group's data gradient, whose patches tile the image.";
  }

  static constexpr Task rewrite(const Task& own) {
    Task task = with_a_filter_for_each_tap(own, inside(own));
    // For the estimate: how many of the new filters are neighbours in the target.
    const int64 run = inside(own) ? own.filters * own.axes[2].taps : own.target.axes[2] == 1 ? own.axes[2].taps : 1;
    task.target = ActivationStrides{.c = run >= 4 ? 1 : 0, .strided = false};
    task.target.vectors.channels = static_cast<int>(detail::gcd(run, own.alignments.result / own.result_bytes));
    return task;
  }

  template <Promise P, class... Parts>
  static constexpr auto rewrite(const Problem<P, Parts...>& problem) {
    using namespace detail;
    const Task& task = problem.task;
    const auto shuffled = [&]<class AnyTensor>(const AnyTensor& result) {
      const auto of_axes = [&]<int... Axis>(Sequence<Axis...>) {
        return merged_with_taps<"c", TapLabel<Axis>...>(with_taps<Axis...>(result.view, task), inside(task));
      };
      return result.seen_as(of_axes(LastAxes<P.rank>{}));
    };
    return problem_of<P>(rewrite(task), problem.source, filter_of(problem, inside(task)),
                         shuffled(problem.described_target()), problem.epilogue.seen_through(shuffled));
  }

 private:
  template <int Axis>
  using TapLabel = typename detail::AxisLabel<Axis>::template Suffixed<'_', 'i'>;

  static constexpr bool inside(const Task& task) { return task.target.c == 1; }

  template <class View>
  static constexpr View with_taps(const View& view, const Task& /*task*/) {
    return view;
  }
  // An epilogue's tensor may have channels alone.
  template <int Axis, int... Rest, class View>
  static constexpr auto with_taps(const View& view, const Task& task) {
    using Label = detail::AxisLabel<Axis>;
    const int taps = static_cast<int>(task.axes[Axis].taps);
    if constexpr (View::Graph::template position<Label>() < 0) {
      return with_taps<Rest...>(view.template broadcast<TapLabel<Axis>::name>(taps), task);
    } else {
      const auto cut = view.template unmerge<Label::name>(dim<Label::name>(static_cast<int>(task.axes[Axis].source)),
                                                          dim<TapLabel<Axis>::name>(taps));
      return with_taps<Rest...>(cut, task);
    }
  }
};

}  // namespace pleat
