// Guesses how long a direct kernel takes.
#pragma once

#include "layout.hpp"

namespace pleat::detail {

// A kernel, and how it takes a task in strips.
struct DirectPlan {
  Task task;
  DirectConfig config;
  int width;  // Of its vectors.
  DirectSchedule schedule{};

  [[nodiscard]] StripCut cut() const;
  [[nodiscard]] int64 filter_elements() const;
  // Over all images and rows.
  [[nodiscard]] int64 strips() const;
  // Those that take one strip, or in a weight gradient those that write one share.
  [[nodiscard]] int64 team_threads() const;
  [[nodiscard]] int64 shares() const { return int64{schedule.workers} * schedule.splits; }
  [[nodiscard]] int64 threads() const;
};

// Of all its launches, in cycles of one multiprocessor.
double estimate_cycles(const DirectPlan& plan, int multiprocessors);

}  // namespace pleat::detail
