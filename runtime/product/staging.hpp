// The channels of a huge NCHW image lie too far apart for any slice of it to be narrow. So each slice is copied to the
// workspace, and its result is copied back.
#pragma once

#include <pleat/runtime/elementwise.hpp>
#include <pleat/tensor_operation/plan/room.hpp>
#include <pleat/tensor_operation/problem/strided_views.hpp>

#include "../planned.hpp"

namespace pleat::detail {

// Where a slice's activations lie.
struct SlicePlaces {
  Place source;
  Place target;
  Place residual;  // Its buffer is `none` if there is none.
};

// Of a copy into the workspace or out of it. Its other side is `aligned_to` so many bytes.
void append_copy(const Elementwise& copy, Place from, Place to, int aligned_to, const Device& device,
                 std::vector<Step>& steps);

class Staging {
 public:
  // What lies innermost in a copy: its channels, or all axes but the outermost.
  enum class Inside { channels, pixels };

  static bool can_copy(const Task& task, int64 span) { return task.bytes > 1 && span <= int64{1} << 38; }
  static bool takes(const Task& whole);
  explicit Staging(const Task& whole);

  // The same problem with no "i": where its tensors lie, and as if they lay as the copies do.
  [[nodiscard]] const Task& apart() const { return apart_; }
  [[nodiscard]] Task packed(Inside inside) const;

  // Of a slice of packed().
  static int64 bytes_of(const Task& slice, Side side);

  // Where its copies lie, after so many bytes of the workspace. The residual takes the target's place.
  static SlicePlaces places_of(const Task& slice, int64 taken);

  // Puts the copies that a slice needs before and after its steps. The user's pointers have the `alignments`.
  void surround(std::vector<Step>& steps, const Task& slice, const SlicePlaces& users, const SlicePlaces& copies,
                const Alignments& alignments, const Device& device) const;

 private:
  void add_copy(const Task& slice, Side side, Place from, Place to, int aligned_to, const Device& device,
                std::vector<Step>& steps) const;

  Task apart_;
};

}  // namespace pleat::detail
