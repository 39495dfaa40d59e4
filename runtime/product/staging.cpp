#include "staging.hpp"

#include <algorithm>
#include <pleat/tensor_operation/problem/vectors.hpp>

#include "../planner.hpp"

namespace pleat::detail {
namespace {

constexpr int64 longest_uncut = 256;

int64 channels_of(const Task& task, Side side) { return task.groups * task.*side.channels; }

TensorLayout layout_of(const Task& lengths, const Task& task, Side side) {
  const ActivationStrides& strides = task.*side.strides;
  const auto length = [&](int axis) { return lengths.axes[axis].*side.length; };
  return {{lengths.batch, channels_of(task, side), length(0), length(1), length(2)},
          Format(Shape{strides.n, strides.c, strides.axes[0], strides.axes[1], strides.axes[2]})};
}

}  // namespace

void append_copy(const Elementwise& copy, Place from, Place to, int aligned_to, const Device& device,
                 std::vector<Step>& steps) {
  const bool inwards = to.buffer == Place::workspace;
  const auto planned = operation_of(copy, device, {})->plan();
  const Alignments has{inwards ? aligned_to : 16, 16, inwards ? 16 : aligned_to};
  for (Step step : (has.meet(planned->routes.front().needs) ? planned->routes.front() : planned->routes.back()).steps) {
    step.source = step.second = {from.buffer, from.offset + step.source.offset};
    step.result = {to.buffer, to.offset + step.result.offset};
    steps.push_back(step);
  }
}

bool Staging::takes(const Task& whole) {
  const bool has_room_for_i = whole.inner == 1 || whole.batch == 1 || whole.rank < 3;
  const bool groups_are_channels = whole.form != Form::product || whole.groups == 1;
  const auto copies = [&](Side side) {
    return can_copy(whole, whole.span(whole.*side.strides, whole.*side.channels, side.length));
  };
  return groups_are_channels && whole.batch > 0 && whole.channels > 0 && has_room_for_i && copies(Side::source()) &&
         copies(Side::target());
}

Staging::Staging(const Task& whole) : apart_(whole) {
  if (whole.inner == 1) return;
  // Slices are cut from the batch or the outermost axis. Were that a short "i", each copy would read all of it.
  const bool goes_last = whole.inner <= longest_uncut && whole.rank > 0 && whole.rank < 3;
  const bool as_batch = whole.batch == 1 && !goes_last;
  const int axis = as_batch ? 0 : 2 - apart_.rank++;
  if (as_batch) apart_.batch = whole.inner;
  if (!as_batch) apart_.axes[axis] = {whole.inner, whole.inner};
  for (ActivationStrides* strides : {&apart_.source, &apart_.target})
    (as_batch ? strides->n : strides->axes[axis]) = std::exchange(strides->i, 0);
  apart_.inner = 1;
  for (int a = axis; a < 2 && goes_last; ++a) apart_.swap_axes(a, a + 1);
}

Task Staging::packed(Inside inside) const {
  Task task = apart_;
  for (const Side side : {Side::source(), Side::target()}) {
    ActivationStrides strides{.n = 1};
    const auto next = [&](int64 length) { return std::exchange(strides.n, strides.n * length); };
    const int64 channels = channels_of(task, side);
    if (inside == Inside::channels) strides.c = next(round_up(channels, task.widest_vector()));
    for (int a = 2; a > 3 - task.rank; --a) strides.axes[a] = next(task.axes[a].*side.length);
    if (inside == Inside::pixels) strides.c = next(channels);
    if (task.rank > 0) strides.axes[3 - task.rank] = next(task.axes[3 - task.rank].*side.length);
    strides.g = task.*side.channels * strides.c;
    task.*side.strides = strides;
  }
  return analysed(task);
}

int64 Staging::bytes_of(const Task& slice, Side side) {
  return round_up(slice.span(slice.*side.strides, slice.*side.channels, side.length) * slice.bytes, Room::alignment);
}

SlicePlaces Staging::places_of(const Task& slice, int64 taken) {
  Room room{taken};
  const Place source{Place::workspace, room.take(bytes_of(slice, Side::source()))};
  const Place target{Place::workspace, room.take(bytes_of(slice, Side::target()))};
  return {source, target, target};
}

void Staging::surround(std::vector<Step>& steps, const Task& slice, const SlicePlaces& users, const SlicePlaces& copies,
                       const Alignments& alignments, const Device& device) const {
  std::vector<Step> before;
  add_copy(slice, Side::source(), users.source, copies.source, alignments.source, device, before);
  if (users.residual.buffer != Place::none)
    add_copy(slice, Side::target(), users.residual, copies.residual, alignments.result, device, before);
  if (slice.form == Form::weight_gradient) {
    add_copy(slice, Side::target(), users.target, copies.target, alignments.second, device, before);
  } else {
    add_copy(slice, Side::target(), copies.target, users.target, alignments.result, device, steps);
  }
  steps.insert(steps.begin(), before.begin(), before.end());
}

void Staging::add_copy(const Task& slice, Side side, Place from, Place to, int aligned_to, const Device& device,
                       std::vector<Step>& steps) const {
  const bool inwards = to.buffer == Place::workspace;
  const Elementwise copy{.type = slice.type,
                         .a = layout_of(slice, inwards ? apart_ : slice, side),
                         .result = layout_of(slice, inwards ? slice : apart_, side)};
  append_copy(copy, from, to, std::min(aligned_to, alignment_at((inwards ? from : to).offset)), device, steps);
}

}  // namespace pleat::detail
