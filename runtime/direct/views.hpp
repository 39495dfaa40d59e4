// The tensors of a task in strips, as the direct kernels take them.
#pragma once

#include <pleat/tensor_operation/kernel/direct_filter.hpp>

#include "../kernels/epilogue.hpp"
#include "layout.hpp"

namespace pleat::detail {

// Width is that of the vectors along the channels, or 1 for any strides.
template <int Width, class T>
PLEAT_HOST_DEVICE constexpr auto direct_activations(const Task& task, const ActivationStrides& strides, int64 channels,
                                                    int64 rows, int64 strip) {
  const auto number = [](int64 value) { return multiple_of<Width>(static_cast<int>(value)); };
  Choose<Width == 1, int, Constant<1>> channel_stride{};
  if constexpr (Width == 1) channel_stride = number(strides.c);
  return tensor(static_cast<T*>(nullptr), strided(term<"n">(static_cast<int>(task.batch), number(strides.n)),
                                                  term<"c">(number(task.groups * channels), channel_stride),
                                                  term<"row">(static_cast<int>(rows), number(strides.axes[1])),
                                                  term<"strip">(static_cast<int>(strip), number(strides.axes[2]))));
}

PLEAT_HOST_DEVICE constexpr Array<int, 5> filter_lengths(const Task& task) {
  return {static_cast<int>(task.groups), static_cast<int>(task.filters), static_cast<int>(task.channels),
          static_cast<int>(task.axes[1].taps), static_cast<int>(task.axes[2].taps)};
}

template <class T>
PLEAT_HOST_DEVICE constexpr auto direct_filter(const Task& task) {
  const auto lengths = filter_lengths(task);
  const FilterStrides& strides = task.filter;
  return tensor(static_cast<T*>(nullptr), strided(term<"g">(lengths[0], static_cast<int>(strides.g)),
                                                  term<"k">(lengths[1], static_cast<int>(strides.k)),
                                                  term<"c">(lengths[2], static_cast<int>(strides.c)),
                                                  term<"row">(lengths[3], static_cast<int>(strides.axes[1])),
                                                  term<"strip">(lengths[4], static_cast<int>(strides.axes[2]))));
}

template <int Width, class T, class Target, class Filter>
PLEAT_HOST_DEVICE constexpr auto direct_problem_of(const Task& task, const Filter& filter) {
  const TaskAxis& row = task.axes[1];
  const TaskAxis& strip = task.axes[2];
  return direct_problem(direct_activations<Width, const T>(task, task.source, task.channels, row.source, strip.source),
                        filter,
                        direct_activations<Width, Target>(task, task.target, task.filters, row.target, strip.target),
                        direct_axis(task, 1), direct_axis(task, 2));
}

}  // namespace pleat::detail
