// A launch's tensors as descriptors. Their types carry what the kernel's variant promises, and all else is dynamic.
#pragma once

#include <pleat/tensor_operation/pipeline/tma_limits.hpp>
#include <pleat/tensor_operation/view/convolution_problems.hpp>

#include "../kernel.hpp"
#include "epilogue.hpp"

namespace pleat::detail {

template <int Axis>
using AxisLabel = Label<Axis == 0   ? 'd'
                        : Axis == 1 ? 'h'
                                    : 'w'>;

template <class T, Variant V, class Axes = decltype(count_from<3 - V.rank>(Iota<V.rank>{}))>
class LaunchViews;

template <class T, Variant V, int... Axis>
class LaunchViews<T, V, Sequence<Axis...>> {
  using Index = Choose<V.wide, int64, int32>;
  using Result = Choose<same<T, int8>, int32, T>;
  static constexpr bool along_channels = V.reading == Reading::channels;
  static constexpr bool along_pixels = V.reading == Reading::pixels;
  static constexpr int vector = along_channels || along_pixels ? V.vector_bytes / sizeof(T) : 1;
  static constexpr int channel_run = along_channels ? vector : V.reading == Reading::scalars || V.tma ? 1 : run_length;

 public:
  explicit LaunchViews(const Launch& launch) : launch_(launch), task_(launch.task), schedule_(launch.schedule) {}

  [[nodiscard]] auto correlation() const {
    if constexpr (V.any_filter) {
      return correlation_with(filter(static_cast<const T*>(launch_.filter)));
    } else {
      return correlation_with(filter_rows(static_cast<const T*>(launch_.filter)));
    }
  }

  [[nodiscard]] auto weight_gradient() const {
    constexpr int filter_run = channel_run;
    const auto gradient = activations<true, filter_run>(static_cast<const T*>(launch_.filter), task_.target,
                                                        task_.filters, &TaskAxis::target);
    return weight_gradient_of(source(), gradient, filter(static_cast<T*>(launch_.result)), sizes<filter_run>(),
                              slide_along<Axis>()...);
  }

  template <class Element>
  [[nodiscard]] auto filter_rows(Element* data) const {
    constexpr int width = widest_vector<T>;
    const FilterRows& rows = schedule_.rows;
    return tensor(data, strided(term<"part">(number(task_.parts()), number<width>(rows.part_pitch)),
                                term<"k">(number(task_.filters), number<width>(rows.pitch)),
                                term<"reduction">(number<width>(rows.length), 1_c)));
  }

 private:
  template <int Factor = 1>
  static auto number(int64 value) {
    return multiple_of<Factor>(static_cast<Index>(value));
  }

  template <bool Unit, int Factor>
  static auto stride([[maybe_unused]] int64 value) {
    if constexpr (Unit) {
      return 1_c;
    } else {
      return number<Factor>(value);
    }
  }

  // Only what is read has Vectors in its type. Kernels choose how to store at run time.
  template <bool Vectors, int ChannelRun, class Element>
  [[nodiscard]] auto activations(Element* data, const ActivationStrides& strides, int64 channels,
                                 [[maybe_unused]] int64 TaskAxis::* length) const {
    constexpr int width = Vectors ? vector : 1;
    constexpr int inner_run = along_pixels ? vector : 1;
    const auto view = strided(
        term<"n">(number(task_.batch), number<width>(strides.n)),
        term<"c">(number<ChannelRun>(task_.groups * channels), stride < Vectors && along_channels, width > (strides.c)),
        term<AxisLabel<Axis>::name>(number(task_.axes[Axis].*length), number<width>(strides.axes[Axis]))...,
        term<"i">(number<inner_run>(task_.inner), stride < Vectors && along_pixels, width > (strides.i)));
    if constexpr (along_pixels && V.tma) {
      return tensor(data, view.template pad<"i">(0_c, number<inner_run>(schedule_.inner - task_.inner)));
    } else {
      return tensor(data, view);
    }
  }

  [[nodiscard]] auto source() const {
    return activations<true, channel_run>(static_cast<const T*>(launch_.source), task_.source, task_.channels,
                                          &TaskAxis::source);
  }

  template <class Element>
  [[nodiscard]] auto filter(Element* data) const {
    const FilterStrides& strides = task_.filter;
    return tensor(
        data,
        strided(term<"g">(number(task_.groups), number(strides.g)), term<"k">(number(task_.filters), number(strides.k)),
                term<"c">(number(task_.channels), number(strides.c)),
                term<AxisLabel<Axis>::name>(number(task_.axes[Axis].taps), number(strides.axes[Axis]))...));
  }

  [[nodiscard]] auto order() const {
    [[maybe_unused]] const auto size = divisor(number<channel_run>(schedule_.block_size));
    if constexpr (V.tap_columns) {
      // The copy engine reads a whole line of the packed filter for each column.
      constexpr int length = V.any_filter ? tma_line_bytes / sizeof(T) : tap_column_length;
      return TapColumns<length, DivisorOf<Index>>{divisor(number(task_.channels))};
    } else if constexpr (along_channels && !V.tma) {
      return ChannelBlocks<Constant<1>, Plain<decltype(size)>>{1_c, size};
    } else {
      return ChannelBlocks<Index, Plain<decltype(size)>, V.tma || V.shifts || V.reading == Reading::scalars>{
          number(schedule_.blocks), size};
    }
  }

  template <int FilterRun = 1>
  [[nodiscard]] auto sizes() const {
    const auto inner = divisor(number<(along_pixels ? vector : 1)>(schedule_.inner));
    return convolution_sizes(number(task_.groups), number<channel_run>(task_.channels),
                             number<FilterRun>(task_.filters), order(), inner);
  }

  template <int A>
  [[nodiscard]] auto slide_along() const {
    const TaskAxis& axis = task_.axes[A];
    return slide_of<AxisLabel<A>>(divisor(number(axis.target)), divisor(number(axis.taps)), number(axis.stride),
                                  number(axis.dilation), number(-axis.pad));
  }

  template <int A>
  [[nodiscard]] auto phases_along() const {
    using Phased = PhasedAxis<AxisLabel<A>, Index>;
    const TaskAxis& axis = task_.axes[A];
    const Phased phased = (task_.form == Form::backward ? Phased::backward : Phased::forward)(
        number(axis.target), number(axis.taps), number(axis.stride), number(axis.dilation), number(axis.pad));
    if constexpr (V.shifts && A == 2) {
      return ShiftedAxis<AxisLabel<A>>(phased, number(schedule_.line), number(schedule_.longest_shift));
    } else {
      return phased;
    }
  }

  template <class Filter>
  [[nodiscard]] auto correlation_with(const Filter& any_filter) const {
    using Sum = Accumulator<T>;
    const auto target =
        activations<false, 1>(static_cast<Result*>(launch_.result), task_.target, task_.filters, &TaskAxis::target);
    const auto bias =
        tensor(static_cast<const Result*>(launch_.bias), packed(dim<"c">(number(task_.groups * task_.filters))));
    const LibraryEpilogue<Result, Plain<decltype(bias)>> epilogue{
        static_cast<Sum>(launch_.fusion.alpha), static_cast<Sum>(launch_.fusion.beta),
        static_cast<const Result*>(launch_.residual), bias, launch_.fusion.activation};
    return correlation_of(source(), any_filter, target, epilogue, sizes(), phases_along<Axis>()...);
  }

  const Launch& launch_;
  const Task& task_;
  const Schedule& schedule_;
};

template <class T, Variant V>
auto problem_of(const Launch& launch) {
  if constexpr (V.role == Role::weight_gradient || V.role == Role::reduce_weight_gradient) {
    return LaunchViews<T, V>(launch).weight_gradient();
  } else {
    return LaunchViews<T, V>(launch).correlation();
  }
}

}  // namespace pleat::detail
