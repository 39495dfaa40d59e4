// Cuts a task that needs 64-bit indices into slices that do not: runs of images, or else bands of each image's
// outermost axis.
#pragma once

#include <pleat/tensor_operation/problem/task.hpp>

namespace pleat::detail {

struct Slice {
  Task task;
  int64 source_offset = 0;  // In bytes.
  int64 target_offset = 0;
};

inline bool have_one_shape(const Task& a, const Task& b) { return a.batch == b.batch && a.axes == b.axes; }

class Slices {
 public:
  // There is one slice if the task is narrow already, or if no slice of it would be.
  explicit Slices(const Task& whole);

  // No slice is larger in any way. It has their count, and the alignments that all of them have.
  [[nodiscard]] const Task& largest() const { return largest_; }
  // These two take the pointers' alignments from a task like the largest.
  [[nodiscard]] Slice at(int64 number, const Task& like) const;
  [[nodiscard]] Task whole(const Task& like) const;

 private:
  void cut_batch();
  void cut_bands();

  int64 batch_;
  int axis_;
  TaskAxis along_;   // The whole's.
  int64 bands_ = 1;  // Of one image.
  Task largest_;
};

}  // namespace pleat::detail
