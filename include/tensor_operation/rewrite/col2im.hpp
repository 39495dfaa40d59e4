// For few filters, as in a network's last layer or a stem's data gradient: the taps go in the product's columns.
//
// The source is then read once, and fills tiles that its few filters could not. Each column is a plane of fp32 terms in
// the workspace, and a last step adds the planes, each at its tap's shift. No zero is inserted.
#pragma once

#include "../step/add_taps.hpp"
#include "taps_as_filters.hpp"

namespace pleat {

struct Col2im : detail::TapsAsFilters {
  static constexpr int most_filters = 16;

  static constexpr const char* name(Role /*role*/) { return "_col2im"; }

  static constexpr Objection fit(const Task& task) {
    if (task.role() != Role::correlation || task.groups > 1 || task.bundle > 1 || task.spreads || task.bytes == 1 ||
        task.all_taps() == 1 || task.has_sparse_phases())
      return "It takes only a floating-point correlation of one group, with several taps.";
    if (task.filters > most_filters) return "There are too many filters to give each tap a column.";
    double count = detail::real(task.batch * task.inner * task.filters * task.all_taps());
    for (const TaskAxis& axis : with_padding(task)) count *= detail::real(axis.source);
    return count <= detail::real(Task::most_bytes / 5) ? nullptr : "Its terms would need 64-bit indices.";
  }

  static constexpr Copies copies(const Task& task) { return {.result = detail::round_up(4 * terms(task), 256)}; }

  static constexpr double cycles(const Task& task, const Machine& machine) {
    const double visits = detail::real(task.pixels() * task.phases() * task.filters) * detail::real(task.taps() + 4);
    return machine.cycles_to_repack(detail::greater(1.4 * visits, 2 * detail::real(terms(task))));
  }

  template <class Steps>
  static constexpr void steps_after(const Task& task, Steps& list) {
    FilterStrides planes{.k = plane(task) * (inside(task) ? 1 : task.all_taps())};
    int64 apart = plane(task) * (inside(task) ? task.filters : 1);
    for (int a = 2; a >= 0; --a) {
      planes.axes[a] = apart;
      apart *= task.axes[a].taps;
    }
    list.template add<Duty::finish, detail::AddTaps>(task, {with_padding(task), planes_of(task), planes, terms(task)});
  }

  static constexpr Task rewrite(const Task& own) {
    Task task = with_a_filter_for_each_tap(own, inside(own));
    for (int a = 0; a < 3; ++a) {
      task.axes[a].target = with_padding(own)[a].source;
      task.axes[a].pad = own.axes[a].pad - with_padding(own)[a].pad;
    }
    task.target = planes_of(own);
    task.extras = Extras::no_epilogue;
    task.result_bytes = 4;
    task.alignments.result = 16;
    return task;
  }

  template <Promise P, class... Parts>
  static constexpr auto rewrite(const Problem<P, Parts...>& problem) {
    return problem_of<P>(rewrite(problem.task), problem.source, filter_of(problem, inside(problem.task)),
                         Strided<float>{}, NoEpilogue{});
  }

 private:
  static constexpr bool inside(const Task& task) { return task.filter.k == 1; }

  // The axes as the terms have them. Going forward, padding is multiplied too.
  static constexpr Array<TaskAxis, 3> with_padding(const Task& task) {
    Array<TaskAxis, 3> axes = task.axes;
    for (TaskAxis& axis : axes) {
      if (task.form == Form::backward) break;
      axis.source = (axis.target - 1) * axis.stride + (axis.taps - 1) * axis.dilation + 1;
      axis.pad = 0;
    }
    return axes;
  }

  static constexpr int64 pixels(const Task& task) {
    const Array<TaskAxis, 3> axes = with_padding(task);
    return task.batch * axes[0].source * axes[1].source * axes[2].source * task.inner;
  }
  static constexpr int64 plane(const Task& task) { return detail::round_up(pixels(task), 32); }
  static constexpr int64 terms(const Task& task) { return plane(task) * task.filters * task.all_taps(); }

  static constexpr ActivationStrides planes_of(const Task& task) {
    ActivationStrides strides{.n = task.inner, .c = plane(task), .i = 1};
    for (int a = 2; a >= 0; --a) {
      strides.axes[a] = strides.n;
      strides.n *= with_padding(task)[a].source;
    }
    strides.vectors.plane = static_cast<int>(detail::gcd(pixels(task), 4));
    return strides;
  }
};

}  // namespace pleat
