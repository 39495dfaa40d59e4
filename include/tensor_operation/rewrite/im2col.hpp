// The matrix of patches, copied into the workspace. What is left is a 1x1 filter over NHWC.
//
// That pays where the patches are little more than the image, as when the filter is as large as its stride, and where
// they are small beside the other tensors, as with a stem's few channels. Their columns take the filter's own order, so
// it is seldom packed.
#pragma once

#include "repack.hpp"

namespace pleat {
namespace detail {

struct PatchRows {
  static constexpr Order order(const Task& task) { return order_for(task, Reading::scalars); }

  template <class AnyProblem>
  static constexpr auto of(const AnyProblem& problem) {
    const Task& task = problem.task;
    const auto any = number<int>;
    const int sign = task.form == Form::backward ? -1 : 1;
    const auto source = problem.described_source();
    const auto patches = [&]<int... A>(Sequence<A...>) {
      return patch_matrix(
          source.view, channel_blocks(any(order(task).blocks), any(order(task).block_size)),
          slide_of<AxisLabel<A>>(any(task.axes[A].target), any(task.axes[A].taps), any(task.axes[A].stride),
                                 any(sign * task.axes[A].dilation), any(-sign * task.axes[A].pad))...);
    };
    return source.seen_as(patches(typename AnyProblem::Axes{}));
  }

  static constexpr bool lies_along_rows(const Task& task) {
    return task.inner > 1 || (task.source.c != 1 && task.source.axes[2] * task.axes[2].stride <= 2);
  }
};

}  // namespace detail

struct Im2col : detail::ChannelRows {
  static constexpr const char* name(Role /*role*/) { return "_im2col"; }

  static constexpr Objection fit(const Task& task) {
    if (task.groups > 1 || task.phases() > 1 || (task.taps() == 1 && task.axes[2].stride == 1))
      return "It takes only one group and one phase, with several taps or a stride.";
    if (const Objection objection = objection_to_copies(task)) return objection;
    using detail::real;
    const double patches = real(task.pixels()) * real(columns(task));
    const double tensors = real(task.span(task.source, task.channels, &TaskAxis::source)) +
                           real(task.filters) * real(task.pixels() + columns(task));
    if (patches > 4 * tensors && patches > small) return "The patches would be far larger than the tensors.";
    return task.form != Form::weight_gradient || step_along_columns(task) > 0
               ? nullptr
               : "The filter's taps and channels are not evenly spaced.";
  }

  static constexpr Copies copies(const Task& task) {
    return {bytes_of_rows(task, &TaskAxis::target, columns(task)), bytes_of_target(task)};
  }

  static constexpr double cycles(const Task& task, const Machine& machine) {
    const auto [patches, target, result] = copies(task);
    return machine.cycles_to_repack(detail::real(patches), detail::PatchRows::lies_along_rows(task) ? 1.45 : 1.7) +
           (target > 0 ? machine.cycles_to_repack(detail::real(target)) : 0);
  }

  template <class Steps>
  static constexpr void steps_before(const Task& task, Steps& list) {
    list.template add<Duty::copy_source, detail::CopyRows<detail::PatchRows>>(task, {pitch_of(task, columns(task))});
    copy_target(task, list);
  }

  static constexpr Packing packing(const Task& task, const Packing& inner) {
    return {detail::PatchRows::order(task), inner.rows};
  }

  static constexpr Task rewrite(const Task& own) {
    Task task = own;
    if (task.form == Form::backward) task.form = Form::forward;
    task.channels = columns(own);
    for (TaskAxis& axis : task.axes) axis = {axis.target, axis.target};
    const FilterOrders& orders = own.filter.orders;
    task.filter.orders =
        FilterOrders{.channels_inside = own.filter.c == 1 ? orders.channels_inside : orders.taps_inside};
    task.filter.axes = {};
    task.filter.c = detail::greater<int64>(step_along_columns(own), 1);
    return with_rows(task, true);
  }

  template <Promise P, class... Parts>
  static constexpr auto rewrite(const Problem<P, Parts...>& problem) {
    return reading_copies(rewrite(problem.task), problem, Strided<typename Problem<P, Parts...>::Filter::Element>{});
  }

 private:
  static constexpr double small = 1 << 20;  // Elements, whose copy takes less time than a launch.

  static constexpr int64 columns(const Task& task) { return task.channels * task.taps(); }
  static constexpr int64 step_along_columns(const Task& task) {
    return task.step_of_taps_with(task.channels, task.filter.c, task.filter.c == 1);
  }
};

}  // namespace pleat
