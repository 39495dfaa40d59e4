// What a plan does to give its result's means and variances, or the means of a norm's gradient.
#pragma once

#include "../planned.hpp"
#include "work.hpp"

namespace pleat::detail {

class Measuring {
 public:
  Measuring(const Convolution& problem, const Geometry& geometry, const PlanOptions& options);

  // How many it writes.
  [[nodiscard]] int64 means() const { return reading_.layout.images * sets_; }
  // Asks the task's kernel for tallies, and keeps room for them.
  [[nodiscard]] Task asking(const Task& task) const;
  // Adds its steps to each route, and the tallies to the workspace.
  void finish(Planned& planned) const;

 private:
  moments::Reading reading_;
  int64 sets_ = 0;  // 0 if there is nothing to do.
  bool kernel_may_tally_ = true;
};

}  // namespace pleat::detail
