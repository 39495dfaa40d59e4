#include "staging.hpp"

#include <algorithm>
#include <pleat/tensor_operation/problem/vectors.hpp>

#include "../planner.hpp"

namespace pleat::detail {
namespace {

int64 channels_of(const Task& task, Side side) { return task.groups * task.*side.channels; }

TensorLayout layout_of(const Task& lengths, const Task& task, Side side) {
  const ActivationStrides& strides = task.*side.strides;
  const auto length = [&](int axis) { return lengths.axes[axis].*side.length; };
  return {{lengths.batch, channels_of(task, side), length(0), length(1), length(2)},
          Format(Shape{strides.n, strides.c, strides.axes[0], strides.axes[1], strides.axes[2]})};
}

}  // namespace

bool Staging::takes(const Task& whole) {
  const bool has_room_for_i = whole.inner == 1 || whole.batch == 1 || whole.rank < 3;
  constexpr int64 farthest = int64{1} << 38;  // That a copy takes.
  const auto near = [&](Side side) {
    return whole.span(whole.*side.strides, whole.*side.channels, side.length) <= farthest;
  };
  return whole.form != Form::product && whole.bytes > 1 && whole.batch > 0 && whole.channels > 0 && has_room_for_i &&
         near(Side::source()) && near(Side::target());
}

Staging::Staging(const Task& whole) : apart_(whole) {
  if (whole.inner == 1) return;
  const bool as_batch = whole.batch == 1;
  const int axis = as_batch ? 0 : 2 - apart_.rank++;
  if (as_batch) apart_.batch = whole.inner;
  if (!as_batch) apart_.axes[axis] = {whole.inner, whole.inner};
  for (ActivationStrides* strides : {&apart_.source, &apart_.target})
    (as_batch ? strides->n : strides->axes[axis]) = std::exchange(strides->i, 0);
  apart_.inner = 1;
}

Task Staging::packed() const {
  Task task = apart_;
  for (const Side side : {Side::source(), Side::target()}) {
    ActivationStrides strides{
        .n = round_up(channels_of(task, side), task.widest_vector()), .c = 1, .g = task.*side.channels};
    for (int a = 2; a >= 3 - task.rank; --a) {
      strides.axes[a] = strides.n;
      strides.n *= task.axes[a].*side.length;
    }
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
  const auto planned = operation_of(copy, device, {})->plan();
  const int own = std::min(aligned_to, alignment_at((inwards ? from : to).offset));
  const Alignments has{inwards ? own : 16, 16, inwards ? 16 : own};
  for (Step step : (has.meet(planned->routes.front().needs) ? planned->routes.front() : planned->routes.back()).steps) {
    step.source = step.second = {from.buffer, from.offset + step.source.offset};
    step.result = {to.buffer, to.offset + step.result.offset};
    steps.push_back(step);
  }
}

}  // namespace pleat::detail
