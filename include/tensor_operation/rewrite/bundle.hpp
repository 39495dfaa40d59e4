// Neighbouring groups as one.
//
// Narrow groups would leave most of a tile empty, so several lie side by side in it. Only the blocks on the diagonal of
// the larger filter are real: a correlation makes no other product, and a weight gradient keeps no other sum.
#pragma once

#include "with.hpp"

namespace pleat {

struct Bundle {
  static constexpr bool changes_filter = false;
  static constexpr int width = 64;
  // Of a correlation's groups: the k of one product.
  static constexpr int diagonal = 16;

  // A weight gradient has no use for the name: it takes any groups, and one of them as it is.
  static constexpr const char* name(Role role) { return role == Role::correlation ? "_bundled" : ""; }

  static constexpr Objection fit(const Task& task) {
    const bool fours = task.channels == diagonal && task.filters == diagonal && task.groups % (width / diagonal) == 0;
    return task.form == Form::weight_gradient || (task.role() == Role::correlation && fours && task.phases() == 1)
               ? nullptr
               : "It takes only groups of 16 channels and filters, in fours.";
  }

  static constexpr Task rewrite(Task task) {
    // Partial sums are added in vectors of 4.
    int64 count =
        task.filters % 4 == 0 ? detail::greater<int64>(width / detail::greater(task.channels, task.filters), 1) : 1;
    while (task.groups % count != 0) --count;
    task.bundle *= static_cast<int>(count);
    task.groups /= count;
    task.channels *= count;
    task.filters *= count;
    return task;
  }

  template <Promise P, class... Parts>
  static constexpr auto rewrite(const Problem<P, Parts...>& problem) {
    return problem_of<Promise{P.role, P.rank, P.wide, P.fixed, true}>(rewrite(problem.task), problem.source,
                                                                      problem.filter, problem.target, problem.epilogue);
  }
};

}  // namespace pleat
