// What a plan does to give its result's means and variances.
#pragma once

#include "../planned.hpp"
#include "work.hpp"

namespace pleat::detail {

class Measuring {
 public:
  Measuring(const Convolution& problem, const TensorGeometry& result, const MomentOptions& options);

  // Asks the task's kernel for tallies, and keeps room for them.
  [[nodiscard]] Task asking(const Task& task) const;
  // Adds its steps to each route, and the tallies to the workspace.
  void finish(Planned& planned) const;

 private:
  moments::Reading reading_;
  int64 sets_ = 0;  // 0 if there is nothing to do.
};

// The elements of the means, and of the variances.
int64 count_moments(const TensorGeometry& result, const MomentOptions& options);

}  // namespace pleat::detail
