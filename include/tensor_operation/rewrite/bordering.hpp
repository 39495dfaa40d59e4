// A task's padding mode becomes part of its source's descriptor. What is left has no padding, and suits any algorithm
// whose threads load.
#pragma once

#include "../feed/feed.hpp"
#include "with.hpp"

namespace pleat {

// The source's type gets the vectors that this feed reads.
template <concepts::Feed Reads>
struct Bordering {
  static constexpr bool changes_filter = false;
  static constexpr bool keeps_result = true;

  static constexpr const char* name(Role /*role*/) { return ""; }

  static constexpr Objection fit(const Task& task) {
    return task.padding_mode == PaddingMode::zeros ? "The padding is zeros." : nullptr;
  }

  static constexpr Task rewrite(Task task) {
    for (TaskAxis& axis : task.axes) {
      axis.source = (axis.target - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
      axis.pad = 0;
    }
    task.padding_mode = PaddingMode::zeros;
    task.source.strided = false;
    task.source.vectors = Vectors{.channels = task.source.vectors.channels};
    return task;
  }

  template <Promise P, class... Parts>
  static constexpr auto rewrite(const Problem<P, Parts...>& problem) {
    using T = typename Problem<P, Parts...>::Element;
    const auto source = problem.template described_source<typename Reads::template Promised<T>>();
    return problem_of<P>(rewrite(problem.task), source.seen_as(padded<3 - P.rank>(source.view, problem.task)),
                         problem.filter, problem.target, problem.epilogue);
  }

 private:
  // Along the axes from this one on.
  template <int Axis, class View>
  static constexpr auto padded(const View& view, [[maybe_unused]] const Task& task) {
    using namespace detail;
    if constexpr (Axis == 3) {
      return view;
    } else {
      const auto any = number<int>;
      const AnyBordered border{any(task.axes[Axis].pad), Border::of(task.padding_mode, any(task.axes[Axis].source))};
      const auto places = dim<AxisLabel<Axis>::name>(any(rewrite(task).axes[Axis].source));
      return padded<Axis + 1>(view.template transform<AxisLabel<Axis>::name>(border, places), task);
    }
  }
};

}  // namespace pleat
