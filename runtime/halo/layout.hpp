// How the halo gradient's numbers lie in the library's tasks and schedules. Kernels read this file.
#pragma once

#include <pleat/tensor_operation/view/halo.hpp>

#include "../work.hpp"

namespace pleat::detail {

// Its vectors of pixels lie along the last axis, and have so many.
PLEAT_HOST_DEVICE constexpr int halo_grain(const Variant& variant) {
  return variant.reading == Reading::pixels ? 2 : 1;
}

// From an output to the end of its taps. The leading padding grows to whole vectors.
PLEAT_HOST_DEVICE constexpr int64 halo_reach(const TaskAxis& axis, int grain) {
  return round_up(axis.pad, grain) - axis.pad + (axis.taps - 1) * axis.dilation;
}

// The outputs and room for the taps. Trailing padding can be the leading padding of what follows.
PLEAT_HOST_DEVICE constexpr int64 halo_length(const TaskAxis& axis, int grain) {
  const int64 leading = round_up(axis.pad, grain);
  const int64 reach = halo_reach(axis, grain);
  const int64 trailing = axis.target + reach - leading - axis.source;
  return round_up(axis.target + reach - greater<int64>(lesser(lesser(leading, trailing), reach), 0), grain);
}

// `strip` is the schedule's line.
PLEAT_HOST_DEVICE constexpr HaloCut halo_cut(const Task& task, int64 strip, int grain) {
  const TaskAxis& across = task.axes[2];
  const int64 strips = ceil_div(across.target, strip);
  const int64 line = strips == 1 ? halo_length(across, grain) : round_up(strip + halo_reach(across, grain), grain);
  return {.strips = static_cast<int>(strips),
          .strip = static_cast<int>(strip),
          .line = static_cast<int>(line),
          .lines = static_cast<int>(halo_length(task.axes[1], 1)),
          .top = static_cast<int>(task.axes[1].pad),
          .left = static_cast<int>(round_up(across.pad, grain))};
}

PLEAT_HOST_DEVICE constexpr HaloShifts halo_shifts(const Task& task, const HaloCut& cut) {
  return {cut.left - static_cast<int>(task.axes[2].pad), static_cast<int>(task.axes[1].dilation) * cut.line,
          static_cast<int>(task.axes[2].dilation)};
}

}  // namespace pleat::detail
