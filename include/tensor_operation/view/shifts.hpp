// Taps that share one gather.
//
// Along the innermost axis, tap t + stride of output o reads what tap t of output o + 1 reads. So if a tile's rows are
// neighbouring outputs, the patches of the later tap are those of the earlier one, a row further down. Only the first
// `stride` taps are gathered, and the product reads that tile again at a shift for each of the others. To make room
// for the shifts, each line of the image gets a few more outputs, which are padding in the target.
#pragma once

#include "phases.hpp"

namespace pleat::detail {

// A shift is at most this many rows.
inline constexpr int shift_limit = 8;

// Walks a reduction's steps, tap by tap, in an order that takes all the shifts of one gather together.
class ShiftWalk {
 public:
  constexpr ShiftWalk() = default;
  PLEAT_HOST_DEVICE constexpr ShiftWalk(int taps, int stride, int dilation)
      : taps_(taps),
        gathers_(greater(lesser(stride, taps), 1)),
        first_shift_(dilation < 0 ? (1 - taps) * dilation : 0),
        shift_step_(dilation),
        shift_(first_shift_) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int gathers() const { return gathers_; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int steps(int gathered_steps) const {
    return gathered_steps / gathers_ * taps_;
  }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr bool gathers_now() const { return tap_ == gather_; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int shift() const { return shift_; }

  // Returns how many tiles further on the next step's filter lies.
  PLEAT_HOST_DEVICE constexpr int advance() {
    const int old_tap = tap_;
    tap_ += gathers_;
    shift_ += shift_step_;
    if (tap_ < taps_) return gathers_;
    shift_ = first_shift_;
    tap_ = gather_ = gather_ + 1 == gathers_ ? 0 : gather_ + 1;
    return (gather_ == 0 ? taps_ : tap_) - old_tap;
  }

 private:
  int taps_ = 1;
  int gathers_ = 1;
  int first_shift_ = 0;
  int shift_step_ = 0;
  int shift_ = 0;
  int gather_ = 0;
  int tap_ = 0;
};

// An ordinary reduction, in which every step gathers.
struct NoShifts {
  template <class Index>
  [[nodiscard]] PLEAT_HOST_DEVICE static constexpr Index steps(Index gathered_steps) {
    return gathered_steps;
  }
  [[nodiscard]] PLEAT_HOST_DEVICE static constexpr bool gathers_now() { return true; }
  [[nodiscard]] PLEAT_HOST_DEVICE static constexpr int shift() { return 0; }
  PLEAT_HOST_DEVICE static constexpr int advance() { return 1; }
};

template <class Problem>
PLEAT_HOST_DEVICE constexpr auto walk_of([[maybe_unused]] const Problem& problem, [[maybe_unused]] int part) {
  if constexpr (requires { requires Problem::shifted; }) {
    return problem.shifts(part);
  } else {
    return NoShifts{};
  }
}

// The innermost axis of a Correlation whose reduction has blocks of one tile's depth, and whose filter is plain rows.
// Its stride or its dilation is 1.
template <class AxisLabel>
class ShiftedAxis : public PhasedAxis<AxisLabel, int> {
  using Unshifted = PhasedAxis<AxisLabel, int>;

 public:
  struct ShiftedPhase : Phase<AxisLabel, int> {
    ShiftWalk walk;
    Phase<AxisLabel, int> unshifted;  // The same rows, with all their taps.
  };

  constexpr ShiftedAxis() = default;
  // A line has `line` rows: its outputs and the longest shift, less any padding that it can share with the next line.
  PLEAT_HOST_DEVICE constexpr ShiftedAxis(const Unshifted& axis, int line, int reach)
      : Unshifted(axis), line_(divisor(line)), reach_(reach) {
    gathers_ = divisor(walk_of(Unshifted::first()).gathers());
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int reach() const { return reach_; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Footprint footprint() const {
    return {Unshifted::footprint().lowest, line_, Unshifted::footprint().stride};
  }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr ShiftedPhase first() const { return shifted(Unshifted::first()); }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr ShiftedPhase phase(int number) const {
    return shifted(Unshifted::phase(number));
  }

 private:
  PLEAT_HOST_DEVICE static constexpr ShiftWalk walk_of(const Phase<AxisLabel, int>& phase) {
    return {phase.taps, phase.stride, phase.dilation};
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr ShiftedPhase shifted(const Phase<AxisLabel, int>& phase) const {
    ShiftedPhase result{phase, walk_of(phase), phase};
    result.outputs = result.unshifted.outputs = line_;
    result.origin -= result.walk.shift();
    result.dilation = 1;
    if (phase.taps > 0) result.taps = gathers_;
    return result;
  }

  Divisor<int> line_{};
  Divisor<int> gathers_{};
  int reach_ = 0;
};

template <class AnyPhase>
PLEAT_HOST_DEVICE constexpr auto with_all_taps(const AnyPhase& phase) {
  if constexpr (requires { phase.unshifted; }) {
    return phase.unshifted;
  } else {
    return phase;
  }
}

template <class Axis>
inline constexpr bool is_shifted = false;
template <class AxisLabel>
inline constexpr bool is_shifted<ShiftedAxis<AxisLabel>> = true;

}  // namespace pleat::detail
