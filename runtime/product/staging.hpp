// The channels of a huge NCHW image lie too far apart for any slice of it to be narrow. So each slice is copied to NHWC
// in the workspace, and its result is copied back.
#pragma once

#include <pleat/runtime/device.hpp>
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

class Staging {
 public:
  static bool takes(const Task& whole);
  explicit Staging(const Task& whole);

  // The same problem with no "i": where its tensors lie, and as if they lay in NHWC.
  [[nodiscard]] const Task& apart() const { return apart_; }
  [[nodiscard]] Task packed() const;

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
