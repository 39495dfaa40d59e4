// The data gradient of a 1x1 filter with strides of 2, as a plain 1x1 problem whose epilogue stores the zeros too.
#pragma once

#include "../epilogue/spreading.hpp"
#include "../problem/vectors.hpp"
#include "with.hpp"

namespace pleat {

// Each sum starts a cell of 2 by 2 pixels. So many neighbouring cells are stored as one vector.
template <int Cells = 1>
struct Spread {
  static constexpr bool changes_filter = false;

  static constexpr const char* name(Role /*role*/) { return "_spread"; }

  static constexpr Objection fit(const Task& task) {
    const auto doubles = [](const TaskAxis& axis) {
      return axis.taps == 1 && axis.stride == 2 && axis.pad == 0 && axis.target == 2 * axis.source;
    };
    if (task.form != Form::backward || task.extras != Extras::no_epilogue || task.result_bytes != 2 || task.rank != 2 ||
        task.inner != 1 || !doubles(task.axes[1]) || !doubles(task.axes[2]))
      return "It takes only the data gradient of a 1x1 filter with strides of 2, over even planes.";
    const bool planes = task.source.strided && task.source.axes[2] == 1 && task.source.axes[1] == task.axes[2].source;
    const bool vectors = task.target.strided && task.target.vectors.line >= 2 * Cells;
    return planes && vectors && task.filter.strided
               ? nullptr
               : "The activations have no whole, aligned vectors along their pixels.";
  }

  static constexpr Task rewrite(Task task) {
    task.form = Form::forward;
    task.spreads = true;
    task.inner = task.axes[1].source * task.axes[2].source;
    task.rank = 0;
    task.axes = {};
    task.source.axes = {};
    task.source.i = 1;
    task.source.vectors.inner = task.source.vectors.plane;
    task.target.strided = false;
    return task;
  }

  template <Promise P, class... Parts>
  static constexpr auto rewrite(const Problem<P, Parts...>& problem) {
    const Task& task = problem.task;
    const auto any = detail::number<int>;
    const int line = any(task.target.axes[1]);
    const auto cells = strided(term<"n">(any(task.batch), any(task.target.n)),
                               term<"c">(any(task.groups * task.filters), any(task.target.c)),
                               term<"h">(any(task.axes[1].source), 2 * line), term<"w">(any(task.axes[2].source), 2_c),
                               term<"down">(2_c, line), term<"across">(2_c, 1_c));
    return problem_of<Promise{P.role, 0, P.wide, P.fixed, P.bundled}>(
        rewrite(task), problem.source, problem.filter,
        detail::unbound<typename Problem<P, Parts...>::Target::Element>(
            cells.template merge<"i", "h", "w">().template freeze<"down">(0_c).template freeze<"across">(0_c)),
        detail::Spreading<Cells>{{}, line});
  }
};

}  // namespace pleat
