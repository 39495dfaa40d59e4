// A strided data gradient, one axis at a time.
//
// Input position p takes tap y of output o where p + pad = o * stride + y * dilation. So the positions with one
// remainder by the stride take the same taps, and form a dense convolution of their own: a phase. No phase multiplies
// an inserted zero. A phase that no tap reaches has an empty reduction, and so writes zeros.
#pragma once

#include "convolution_matrices.hpp"

namespace pleat::detail {

// One phase: a slide, the filter's taps that it takes, and the target's positions that it writes.
template <class Label, class Index>
struct Phase : Slide<Label, Divisor<Index>, Divisor<Index>, Index, Index, Index> {
  Index first_tap;
  Index tap_step;
  Index first_target;
  Index target_step;
};

template <class AxisLabel, class Index>
class PhasedAxis {
 public:
  using Label = AxisLabel;

  constexpr PhasedAxis() = default;

  // A forward convolution is the case of one phase, so one kernel serves both directions.
  PLEAT_HOST_DEVICE static constexpr PhasedAxis forward(Index outputs, Index taps, Index stride, Index dilation,
                                                        Index pad) {
    PhasedAxis axis(outputs, taps, 1, dilation, -pad);
    axis.first_.stride = stride;
    axis.first_.dilation = dilation;
    axis.lowest_ = -pad;
    return axis;
  }

  PLEAT_HOST_DEVICE static constexpr PhasedAxis backward(Index inputs, Index taps, Index stride, Index dilation,
                                                         Index pad) {
    return PhasedAxis(inputs, taps, stride, dilation, pad);
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Divisor<Index> phases() const { return phases_; }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Footprint footprint() const {
    return {lowest_, first_.outputs, first_.stride};
  }

  // Phase 0 has the most taps.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Phase<Label, Index> first() const { return first_; }

  // Phases are numbered by their first tap. Those past tap_step lie between the positions that taps reach.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Phase<Label, Index> phase(Index number) const {
    const Index between = divide(number, tap_step_);
    Phase<Label, Index> phase = first_;
    phase.first_tap = number - between * tap_step_.value;
    const Index position = phase.first_tap * dilation_ - pad_ + between;
    phase.origin = -floor_divide(position, phases_);
    phase.first_target = position + phase.origin * phases_.value;
    if (phase.first_tap >= longer_) phase.taps = fewer_taps_;
    if (between > 0) phase.taps.value = 0;
    return phase;
  }

 private:
  PLEAT_HOST_DEVICE constexpr PhasedAxis(Index targets, Index taps, Index stride, Index dilation, Index pad)
      : phases_(divisor(stride)), dilation_(dilation), pad_(pad) {
    const auto common = static_cast<Index>(gcd(stride, dilation));
    const Index tap_step = stride / common;
    tap_step_ = divisor(tap_step);
    longer_ = (taps - 1) % tap_step + 1;
    fewer_taps_ = divisor((taps - 1) / tap_step);
    first_ = {{divisor(ceil_div(targets, stride)), divisor(ceil_div(taps, tap_step)), 1, -dilation / common, 0},
              0,
              tap_step,
              0,
              stride};
    first_ = phase(0);
    lowest_ = -floor_divide((taps - 1) * dilation - pad, phases_);
  }

  Phase<Label, Index> first_{};
  Divisor<Index> phases_{};
  Divisor<Index> tap_step_{};
  Divisor<Index> fewer_taps_{};
  Index longer_ = 0;  // The phases with one tap more than the others.
  Index dilation_ = 0;
  Index pad_ = 0;
  Index lowest_ = 0;
};

// With a stride far longer than the target, most phases have no position in it. This axis has only the phases with
// taps, and then one with none for each position.
template <class AxisLabel, class Index>
class SparseAxis : public PhasedAxis<AxisLabel, Index> {
  using Dense = PhasedAxis<AxisLabel, Index>;

 public:
  constexpr SparseAxis() = default;
  PLEAT_HOST_DEVICE constexpr SparseAxis(const Dense& axis, Index targets, Index count)
      : Dense(axis), count_(divisor(count)), dense_(count < axis.phases() ? count - targets : count) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Divisor<Index> phases() const { return count_; }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Phase<AxisLabel, Index> phase(Index number) const {
    if (number < dense_) return Dense::phase(number);
    Phase<AxisLabel, Index> idle = Dense::first();
    idle.taps.value = 0;
    idle.first_target = number - dense_;
    PLEAT_NO_UNROLL
    for (Index other = 0; other < dense_; ++other) {
      if (Dense::phase(other).first_target == idle.first_target) idle.first_target = idle.target_step - 1;  // Padding.
    }
    return idle;
  }

 private:
  Divisor<Index> count_{};
  Index dense_ = 0;
};

// The phase that starts at the target's second position, if there is one.
template <class Axis>
PLEAT_HOST_DEVICE constexpr int least_aligned_phase(const Axis& axis) {
  int number = 0;
  while (number + 1 < axis.phases().value && axis.phase(number).first_target != 1) ++number;
  return number;
}

template <class Axis>
inline constexpr bool is_phased = requires(Axis axis) { axis.phases(); };

template <class View>
PLEAT_HOST_DEVICE constexpr View taps_of(const View& filter) {
  return filter;
}

template <class View, class Axis, class... Rest>
PLEAT_HOST_DEVICE constexpr auto taps_of(const View& filter, const Axis& axis, const Rest&... rest) {
  if constexpr (requires { axis.first_tap; }) {
    return taps_of(
        filter.template embed<Axis::Label::name>(axis.first_tap, term<Axis::Label::name>(axis.taps, axis.tap_step)),
        rest...);
  } else {
    return taps_of(with_length<Axis::Label::name>(filter, axis.taps), rest...);
  }
}

template <class View>
PLEAT_HOST_DEVICE constexpr View positions_of(const View& target) {
  return target;
}

// Every phase has the same number of positions, so the last of some is padding.
template <class View, class Axis, class... Rest>
PLEAT_HOST_DEVICE constexpr auto positions_of(const View& target, const Axis& axis, const Rest&... rest) {
  if constexpr (requires { axis.first_target; }) {
    const auto overhang = minus(times(axis.outputs, axis.target_step), target.template length<Axis::Label::name>());
    return positions_of(target.template pad<Axis::Label::name>(0_c, overhang)
                            .template embed<Axis::Label::name>(axis.first_target,
                                                               term<Axis::Label::name>(axis.outputs, axis.target_step)),
                        rest...);
  } else {
    return positions_of(with_length<Axis::Label::name>(target, axis.outputs), rest...);
  }
}

}  // namespace pleat::detail
