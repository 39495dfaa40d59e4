// Groups whose channels are no whole vectors, copied into the workspace as NHWC with zeros after each group.
//
// The packed filter has zeros for those channels too, so they add nothing. A weight gradient would have to skip them.
#pragma once

#include "repack.hpp"

namespace pleat {
namespace detail {

struct GroupRows : ChannelRows {
  static constexpr int64 width(const Task& task) { return pitch_of(task, task.channels); }

  template <class AnyProblem>
  static constexpr auto of(const AnyProblem& problem) {
    const Task& task = problem.task;
    const auto any = number<int>;
    const auto pixels = PixelRows<true>::of(problem);
    return pixels.seen_as(pixels.view.template unmerge<"c">(dim<"g">(any(task.groups)), dim<"c">(any(task.channels)))
                              .template pad<"c">(0_c, any(width(task) - task.channels))
                              .template merge<"column", "g", "c">());
  }

  static constexpr bool lies_along_rows(const Task& task) { return PixelRows<true>::lies_along_rows(task); }
};

}  // namespace detail

struct PadGroups : detail::ChannelRows {
  static constexpr const char* name(Role /*role*/) { return "_padded"; }

  static constexpr Objection fit(const Task& task) {
    return task.role() == Role::correlation && task.groups > 1 && task.channels % task.widest_vector() != 0
               ? objection_to_copies(task)
               : "It takes only a correlation of several groups, whose channels are no whole vectors.";
  }

  static constexpr Copies copies(const Task& task) { return {bytes_of_rows(task, &TaskAxis::source, columns(task))}; }
  static constexpr double cycles(const Task& task, const Machine& machine) { return cycles_for(copies(task), machine); }

  template <class Steps>
  static constexpr void steps_before(const Task& task, Steps& list) {
    list.template add<Duty::copy_source, detail::CopyRows<detail::GroupRows>>(task, {pitch_of(task, columns(task))});
  }

  static constexpr Task rewrite(Task task) {
    widen_channels(task);
    return with_rows(task, true);
  }

  template <Promise P, class... Parts>
  static constexpr auto rewrite(const Problem<P, Parts...>& problem) {
    return reading_copies(rewrite(problem.task), problem, problem.filter);
  }

 private:
  static constexpr int64 columns(const Task& task) { return task.groups * detail::GroupRows::width(task); }
};

}  // namespace pleat
