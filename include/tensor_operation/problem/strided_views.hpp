// A task's strided tensors as descriptors. Their types carry what a feed promises, and all else is dynamic.
#pragma once

#include "../copy/tensor.hpp"
#include "task.hpp"

namespace pleat {

// How an operand is read. Kernels differ in this, and not by layout or direction.
enum class Reading {
  scalars,   // With any strides.
  runs,      // Its channels come in whole runs of 8, so one evaluation of the view serves a run.
  channels,  // In vectors along the channels. In a product, that is along k.
  pixels,    // In vectors along "i", and in runs. In a product, that is along the rows.
};

namespace detail {

inline constexpr int run_length = 8;

constexpr bool has_vectors(Reading reading) { return reading == Reading::channels || reading == Reading::pixels; }

template <int Axis>
using AxisLabel = Label<"dhw"[Axis]>;

// The last Rank of the three axes.
template <int Rank>
using LastAxes = decltype(count_from<3 - Rank>(Iota<Rank>{}));

// In elements: vectors of Width as Reads has them, and channels in runs of Run.
template <Reading Reads = Reading::scalars, int Width = 1, int Run = 1>
struct Promised {
  static constexpr bool along_channels = Reads == Reading::channels;
  static constexpr bool along_pixels = Reads == Reading::pixels;
  static constexpr int vector = Width;
  static constexpr int channel_run = Run;
  static constexpr int inner_run = along_pixels ? Width : 1;
};

template <class Index, int Factor = 1>
constexpr auto number(int64 value) {
  return multiple_of<Factor>(static_cast<Index>(value));
}

template <class Index, bool Unit, int Factor>
constexpr auto stride_of([[maybe_unused]] int64 value) {
  if constexpr (Unit) {
    return 1_c;
  } else {
    return number<Index, Factor>(value);
  }
}

// Kernels are made with no pointers, and are given them at each launch.
template <class Element, class View>
constexpr auto unbound(const View& view) {
  return tensor(static_cast<Element*>(nullptr), view);
}

// Which activations of a task.
struct Side {
  decltype(&Task::source) strides;
  decltype(&Task::channels) channels;
  decltype(&TaskAxis::source) length;

  static constexpr Side source() { return {&Task::source, &Task::channels, &TaskAxis::source}; }
  static constexpr Side joined() { return {&Task::joined, &Task::joined_channels, &TaskAxis::source}; }
  static constexpr Side target() { return {&Task::target, &Task::filters, &TaskAxis::target}; }
  [[nodiscard]] constexpr bool is_source() const { return strides == &Task::source; }
};

// (n, c, axes..., i)
template <class Index, class Promise, int... Axis>
constexpr auto activations_view(const Task& task, Side side, Sequence<Axis...>) {
  constexpr int width = Promise::vector;
  const ActivationStrides& strides = task.*side.strides;
  return strided(term<"n">(number<Index>(task.batch), number<Index, width>(strides.n)),
                 term<"c">(number<Index, Promise::channel_run>(task.groups * task.*side.channels),
                           stride_of<Index, Promise::along_channels, width>(strides.c)),
                 term<AxisLabel<Axis>::name>(number<Index>(task.axes[Axis].*side.length),
                                             number<Index, width>(strides.axes[Axis]))...,
                 term<"i">(number<Index, Promise::inner_run>(task.inner),
                           stride_of<Index, Promise::along_pixels, width>(strides.i)));
}

// (g, k, c, axes...)
template <class Index, int... Axis>
constexpr auto filter_view(const Task& task, Sequence<Axis...>) {
  const auto any = number<Index>;
  const FilterStrides& strides = task.filter;
  return strided(term<"g">(any(task.groups), any(strides.g)), term<"k">(any(task.filters), any(strides.k)),
                 term<"c">(any(task.channels), any(strides.c)),
                 term<AxisLabel<Axis>::name>(any(task.axes[Axis].taps), any(strides.axes[Axis]))...);
}

// One of a product's tensors.
struct Matrices {
  int64 batch;
  int64 rows;
  int64 columns;
  int64 batch_stride;
  int64 row_stride;
  int64 column_stride;

  static constexpr Matrices a(const Task& task) {
    return {task.groups, task.batch, task.channels, task.source.g, task.source.n, task.source.c};
  }
  static constexpr Matrices b(const Task& task) {
    return {task.groups, task.filters, task.channels, task.filter.g, task.filter.k, task.filter.c};
  }
  static constexpr Matrices c(const Task& task) {
    return {task.groups, task.batch, task.filters, task.target.g, task.target.n, task.target.c};
  }

  // (batch, row, column)
  template <class Index, class Promise = Promised<>>
  [[nodiscard]] constexpr auto view() const {
    constexpr int width = Promise::vector;
    return strided(term<"batch">(number<Index>(batch), number<Index, width>(batch_stride)),
                   term<"row">(number<Index, Promise::inner_run>(rows),
                               stride_of<Index, Promise::along_pixels, width>(row_stride)),
                   term<"column">(number<Index, Promise::along_channels ? width : 1>(columns),
                                  stride_of<Index, Promise::along_channels, width>(column_stride)));
  }
};

}  // namespace detail
}  // namespace pleat
