// A convolution's tensors as descriptors. Their types carry what the kernel's variant promises, and all else is
// dynamic.
#pragma once

#include <pleat/tensor_operation/epilogue/spreading.hpp>
#include <pleat/tensor_operation/view/convolution_problems.hpp>
#include <pleat/tensor_operation/view/pairs.hpp>

#include "../recast.hpp"
#include "epilogue.hpp"

namespace pleat::detail {

template <int Axis>
using AxisLabel = Label<Axis == 0   ? 'd'
                        : Axis == 1 ? 'h'
                                    : 'w'>;

// What the type of a tensor of activations promises.
template <class T, Reading R, int Bytes, bool Tma>
struct Promise {
  static constexpr bool along_channels = R == Reading::channels;
  static constexpr bool along_pixels = R == Reading::pixels;
  static constexpr int vector = has_vectors(R) ? Bytes / sizeof(T) : 1;
  static constexpr int channel_run = along_channels ? vector : R == Reading::scalars || Tma ? 1 : run_length;
  static constexpr int inner_run = along_pixels ? vector : 1;
};

template <class T, Variant V, class Axes = decltype(count_from<3 - V.rank>(Iota<V.rank>{}))>
class WorkViews;

template <class T, Variant V, int... Axis>
class WorkViews<T, V, Sequence<Axis...>> {
  using Index = Choose<V.wide, int64, int32>;
  using Result = Choose<same<T, int8>, int32, T>;
  using Source = Promise<T, V.reading, V.vector_bytes, V.tma>;
  using Partner = Promise<T, V.partner, V.partner_bytes, V.tma>;
  static constexpr int channel_run = Source::channel_run;

 public:
  PLEAT_HOST_DEVICE constexpr explicit WorkViews(const Work& work)
      : own_(work.task),
        task_(recast(V.recast, work.task)),
        schedule_(recast(V.recast, work.schedule)),
        fusion_(work.fusion) {}

  template <int Depth>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto correlation() const {
    if constexpr (V.any_filter && V.recast == Recast::folded) {
      return correlation_with(larger_filter());
    } else if constexpr (V.recast == Recast::folded) {
      const auto rows = rows_in_runs(Depth);
      return correlation_with(SparseRows<Plain<decltype(rows)>, decltype(larger_filter())>{rows, larger_filter()});
    } else if constexpr (V.any_filter) {
      return correlation_with(filter<const T>());
    } else if constexpr (Depth > 0) {
      return correlation_with(rows_in_runs(Depth));
    } else {
      return correlation_with(plain_rows<const T>());
    }
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto weight_gradient() const {
    const auto with = [&]<int FilterRun>(const auto& target) {
      return weight_gradient_of(source(), target, gradient(), sizes<FilterRun>(), slide_along<Axis>()...);
    };
    if constexpr (Partner::along_pixels && !V.tma) {
      return with.template operator()<1>(target_planes());
    } else {
      return with.template operator()<Partner::channel_run>(output_gradient());
    }
  }

  template <class Element>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto plain_rows() const {
    constexpr int width = widest_vector<T>;
    const FilterRows& rows = schedule_.rows;
    return unbound<Element>(strided(term<"part">(number(task_.parts()), number<width>(rows.part_pitch)),
                                    term<"k">(number(task_.filters), number<width>(rows.pitch)),
                                    term<"reduction">(number<width>(rows.length), 1_c)));
  }

 private:
  template <class Element, class View>
  PLEAT_HOST_DEVICE static constexpr auto unbound(const View& view) {
    return tensor(static_cast<Element*>(nullptr), view);
  }

  template <int Factor = 1>
  PLEAT_HOST_DEVICE static constexpr auto number(int64 value) {
    return multiple_of<Factor>(static_cast<Index>(value));
  }

  template <bool Unit, int Factor>
  PLEAT_HOST_DEVICE static constexpr auto stride([[maybe_unused]] int64 value) {
    if constexpr (Unit) {
      return 1_c;
    } else {
      return number<Factor>(value);
    }
  }

  template <class Element, class Promised>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto activations(const Task& task, const ActivationStrides& strides,
                                                             int64 channels,
                                                             [[maybe_unused]] int64 TaskAxis::* length) const {
    constexpr int width = Promised::vector;
    const auto view =
        strided(term<"n">(number(task.batch), number<width>(strides.n)),
                term<"c">(number<Promised::channel_run>(task.groups * channels),
                          stride<Promised::along_channels, width>(strides.c)),
                term<AxisLabel<Axis>::name>(number(task.axes[Axis].*length), number<width>(strides.axes[Axis]))...,
                term<"i">(number<Promised::inner_run>(task.inner), stride<Promised::along_pixels, width>(strides.i)));
    if constexpr (Source::along_pixels && V.tma) {
      return unbound<Element>(view.template pad<"i">(0_c, number<Source::inner_run>(schedule_.inner - task_.inner)));
    } else {
      return unbound<Element>(view);
    }
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto source() const {
    if constexpr (V.recast == Recast::paired) {
      const int64 span = (schedule_.blocks - 1) * task_.source.g + schedule_.block_size;
      const auto memory = activations<const T, Source>(task_, task_.source, span, &TaskAxis::source);
      return memory.seen_as(paired_source(memory.view, order(), number<channel_run>(task_.source.g)));
    } else {
      return activations<const T, Source>(task_, task_.source, task_.channels, &TaskAxis::source);
    }
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto gradient() const {
    const auto own = filter<T>();
    if constexpr (V.recast == Recast::paired) {
      return own.seen_as(paired_filter(own.view, order(), static_cast<int>(own_.axes[2].pad & 1)));
    } else {
      return own;
    }
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto output_gradient() const {
    return activations<const T, Partner>(task_, task_.target, task_.filters, &TaskAxis::target);
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto target_planes() const {
    constexpr int width = Partner::vector;
    return unbound<const T>(strided(term<"n">(number(task_.batch), number<width>(task_.target.n)),
                                    term<"c">(number(task_.groups * task_.filters), number<width>(task_.target.c)),
                                    term<"plane">(divisor(number<width>(task_.plane())), 1_c)));
  }

  template <class Element>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto filter() const {
    const FilterStrides& strides = own_.filter;
    return unbound<Element>(
        strided(term<"g">(number(own_.groups), number(strides.g)), term<"k">(number(own_.filters), number(strides.k)),
                term<"c">(number(own_.channels), number(strides.c)),
                term<AxisLabel<Axis>::name>(number(own_.axes[Axis].taps), number(strides.axes[Axis]))...));
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto larger_filter() const {
    const auto own = filter<const T>();
    return own.seen_as(folded_filter(own.view, fold_of(own_, 1), fold_of(own_, 2)));
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto rows_in_runs(int depth) const {
    const FilterRows& rows = schedule_.rows;
    return unbound<const T>(strided(term<"part">(number(task_.parts()), number(rows.part_pitch)),
                                    term<"k">(number(task_.filters), number(rows.pitch)),
                                    term<"run">(number(rows.runs), number(rows.run_pitch)),
                                    term<"c">(number(rows.length), number(rows.step)))
                                .template pad<"c">(0_c, number(round_up(rows.length, depth) - rows.length))
                                .template merge<"reduction", "run", "c">());
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto order() const {
    [[maybe_unused]] const auto size = divisor(number<channel_run>(schedule_.block_size));
    if constexpr (V.tap_columns) {
      return TapColumns<tap_column_length, DivisorOf<Index>>{divisor(number(task_.channels))};
    } else if constexpr (Source::along_channels && !V.tma && !V.shifts && V.recast != Recast::paired) {
      return ChannelBlocks<Constant<1>, Plain<decltype(size)>>{1_c, size};
    } else {
      return ChannelBlocks<Index, Plain<decltype(size)>, V.tma || V.shifts || V.reading == Reading::scalars>{
          number(schedule_.blocks), size};
    }
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto groups() const {
    if constexpr (V.recast == Recast::paired) {
      return 1_c;
    } else {
      return number(task_.groups);
    }
  }

  template <int FilterRun = 1>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto sizes() const {
    return convolution_sizes(groups(), number<channel_run>(task_.channels), number<FilterRun>(task_.filters), order(),
                             divisor(number<Source::inner_run>(schedule_.inner)));
  }

  template <int A>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto slide_along() const {
    const TaskAxis& axis = task_.axes[A];
    return slide_of<AxisLabel<A>>(divisor(number(axis.target)), divisor(number(axis.taps)), number(axis.stride),
                                  number(axis.dilation), number(-axis.pad));
  }

  template <int A>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto phases_along() const {
    using Phased = PhasedAxis<AxisLabel<A>, Index>;
    const TaskAxis& axis = task_.axes[A];
    const Phased phased = (task_.form == Form::backward ? Phased::backward : Phased::forward)(
        number(axis.target), number(axis.taps), number(axis.stride), number(axis.dilation), number(axis.pad));
    if constexpr (V.shifts && A == 2) {
      return ShiftedAxis<AxisLabel<A>>(phased, number(schedule_.line), number(schedule_.longest_shift));
    } else if constexpr (V.any_filter) {
      return SparseAxis<AxisLabel<A>, Index>(phased, number(axis.target), number(task_.phases(A)));
    } else {
      return phased;
    }
  }

  // The target's type promises nothing, since kernels choose how to store at run time.
  template <class Filter>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto correlation_with(const Filter& any_filter) const {
    const auto with = [&](const auto& target, const auto& epilogue) {
      return correlation_of(source(), any_filter, unbound<Result>(target), epilogue, sizes(), phases_along<Axis>()...);
    };
    if constexpr (V.recast == Recast::spread) {
      const auto cells = spread_cells(own_);
      return with(cells.template freeze<"down">(0_c).template freeze<"across">(0_c),
                  Spreading<Source::along_pixels ? 2 : 1>{{}, cells.offset({0, 0, 0, 1, 0})});
    } else {
      using Nothing = Promise<T, Reading::scalars, 0, false>;
      const auto target = activations<Result, Nothing>(own_, own_.target, own_.filters, &TaskAxis::target).view;
      const auto bias = packed(dim<"c">(number(own_.groups * own_.filters)));
      if constexpr (V.recast == Recast::folded) {
        const Fold down = fold_of(own_, 1);
        const Fold across = fold_of(own_, 2);
        return with(folded_target(target, down, across),
                    library_epilogue<Result>(fusion_, folded_bias(bias, down, across)));
      } else {
        return with(target, library_epilogue<Result>(fusion_, bias));
      }
    }
  }

  const Task& own_;
  Task task_;  // As the variant recasts it.
  Schedule schedule_;
  const Fusion& fusion_;
};

}  // namespace pleat::detail
