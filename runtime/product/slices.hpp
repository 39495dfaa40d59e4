// Cuts a task that needs 64-bit indices into slices that do not: runs of images, or else bands of one of each image's
// axes.
#pragma once

#include <optional>

#include "staging.hpp"

namespace pleat::detail {

inline constexpr int64 most_launches = 1 << 12;

// The largest count below `too_many` that fits, or 0.
template <class Fits>
int64 most_that(const Fits& fits, int64 too_many) {
  int64 most = 0;
  while (too_many - most > 1) {
    const int64 count = (most + too_many) / 2;
    (fits(count) ? most : too_many) = count;
  }
  return most;
}

struct Slice {
  Task task;
  int64 source_offset = 0;  // In bytes.
  int64 target_offset = 0;
};

inline bool have_one_shape(const Task& a, const Task& b) { return a.batch == b.batch && a.axes == b.axes; }

class Slices {
 public:
  // There is one slice if the task is narrow already, or if no slice of it would be. Staged slices take up to half of
  // the workspace.
  Slices(const Task& whole, int64 workspace_limit, Staging::Inside inside = Staging::Inside::channels);

  [[nodiscard]] bool are_narrow() const { return fits(largest_); }
  [[nodiscard]] const std::optional<Staging>& staging() const { return staging_; }
  [[nodiscard]] int64 staged_bytes() const { return staging_ ? Room::most_taken_by(staged_bytes(largest_)) : 0; }

  // No slice is larger in any way. It has their count, and the alignments that all of them have.
  [[nodiscard]] const Task& largest() const { return largest_; }
  // These two take the pointers' alignments from a task like the largest.
  [[nodiscard]] Slice at(int64 number, const Task& like) const;
  [[nodiscard]] Task whole(const Task& like) const;

 private:
  static int64 staged_bytes(const Task& slice);
  [[nodiscard]] bool fits(const Task& slice) const;
  bool cut_or_stage(const Task& task, Staging::Inside inside);
  void cut(const Task& task);
  void cut_batch();
  void cut_bands();

  Task whole_;
  std::optional<Staging> staging_;
  int64 room_;  // For a staged slice.
  int64 batch_ = 0;
  int axis_ = 0;
  TaskAxis along_{};  // Before it is cut.
  int64 bands_ = 1;   // Of one image.
  Task largest_;
};

}  // namespace pleat::detail
