// Asks the descriptors' analysis for a task's vectors, once, so that each algorithm's fit has only to look them up.
#pragma once

#include "strided_views.hpp"

namespace pleat::detail {

// Of a dimension that is contiguous from end to end, and else 1.
template <Name N, Seeing Sees = Seeing::values, class View>
constexpr int unbroken_width(const View& view, int most) {
  const auto analysis = analyse<Sees>(view);
  constexpr int position = View::template position<+N>();
  return analysis.dims[position].linear_run == 0 ? analysis.vector_width(position, most) : 1;
}

// TMA pads by itself, so it needs a dimension to be contiguous and aligned, but of no length in particular.
template <int Rank>
constexpr bool suits_tma(Analysis<Rank> analysis, int position, int width) {
  analysis.dims[position].length = {0, true};
  return analysis.vector_width(position, width) == width;
}

// Of activations (n, c, d, h, w, i).
template <Seeing Sees = Seeing::values, class View>
constexpr Vectors vectors_of(const View& view, int most) {
  const auto all = analyse<Sees>(view);
  const auto along = [&](int position) { return all.vector_width(position, most); };
  return {along(View::template position<"c">()), along(View::template position<"i">()),
          along(View::template position<"w">()),
          unbroken_width<"plane", Sees>(view.template merge<"plane", "d", "h", "w", "i">(), most),
          suits_tma(all, View::template position<"c">(), most) ? most : 1};
}

constexpr FilterOrders orders_of_filter(const Task& task) {
  const int width = task.widest_vector();
  const auto by_taps = filter_view<int64>(task, Iota<3>{}).merge<"tap", "d", "h", "w">();
  const auto apart = analyse(by_taps);
  const Profile& taps = apart.dims[3];
  return {unbroken_width<"row">(by_taps.merge<"row", "tap", "c">(), width) == width,
          unbroken_width<"row">(by_taps.merge<"row", "c", "tap">(), width) == width,
          taps.linear_run == 0 && (suits_tma(apart, 2, width) || suits_tma(apart, 1, width)), taps.step.value};
}

// The same task, for pointers that are aligned to no more than this.
constexpr Task with_alignments(Task task, const Alignments& bytes) {
  Alignments& own = task.alignments;
  own = {lesser(own.source, bytes.source), lesser(own.second, bytes.second), lesser(own.result, bytes.result)};
  const auto narrow = [](Vectors& vectors, int most) {
    for (int* width :
         Array<int*, 5>{&vectors.channels, &vectors.inner, &vectors.line, &vectors.plane, &vectors.pixel_starts})
      *width = lesser(*width, greater(most, 1));
  };
  narrow(task.source.vectors, own.source / task.bytes);
  narrow(task.target.vectors,
         task.form == Form::weight_gradient ? own.second / task.bytes : own.result / task.result_bytes);
  if (own.second < 16) task.filter.orders = {};
  return task;
}

constexpr Vectors vectors_of(const Task& task, Side side) {
  return vectors_of(activations_view<int64, Promised<>>(task, side, Iota<3>{}), task.widest_vector());
}

// Finds the vectors of the strided tensors. A product's few feeds ask for themselves.
constexpr Task analysed(Task task) {
  if (task.form == Form::product) return task;
  if (task.source.strided) task.source.vectors = vectors_of(task, Side::source());
  if (task.joined_channels > 0 && task.joined.strided) task.joined.vectors = vectors_of(task, Side::joined());
  if (task.target.strided) task.target.vectors = vectors_of(task, Side::target());
  if (task.filter.strided && task.role() == Role::correlation) task.filter.orders = orders_of_filter(task);
  return with_alignments(task, task.alignments);
}

}  // namespace pleat::detail
