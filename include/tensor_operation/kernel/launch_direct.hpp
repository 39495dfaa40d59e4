// Runs a depthwise or narrow-group convolution of one or two axes in registers, and not as a GEMM. Host only.
//
//   launch_direct<DirectConfig{.columns = 4, .depth = 0}>(convolution.in_groups(c).forward(input, filter, output));
//
// Descriptors must have 32-bit numbers and no padding of their own. If the source has vectors along "c", strips lie
// along the last axis, and the filter is best with vectors along "k". If not, they lie along the first.
#pragma once

#include "../../utility/arch/launch.hpp"
#include "../algorithm/direct/correlation.hpp"
#include "../algorithm/direct/filter.hpp"
#include "../algorithm/direct/weight_gradient.hpp"
#include "../view/convolution_problems.hpp"
#include "launch_checks.hpp"

namespace pleat {
namespace detail {

template <class... Numbers>
DirectAxis direct_axis(const Slide<Numbers...>& slide, int /*taps*/) {
  return DirectAxis::forward(slide.stride, slide.dilation, -value_of(slide.origin));
}

template <class Label>
DirectAxis direct_axis(const PhasedAxis<Label, int>& axis, int taps) {
  const auto first = axis.first();
  const int stride = first.target_step;
  if (stride > DirectAxis::most_spacing)
    refuse("A direct data gradient takes strides up to 32768", text_of<Label>(), stride, DirectAxis::most_spacing);
  return DirectAxis::backward(taps, stride, -first.dilation * (stride / first.tap_step),
                              first.origin * stride - first.first_target);
}

// Gives a convolution's tensors the dimensions that the direct kernels take.
template <class Source, class... Axes>
struct AsStrips {
  static_assert(sizeof...(Axes) <= 2, "A direct kernel takes one or two axes.");
  static constexpr bool flat = sizeof...(Axes) == 1;
  static constexpr bool channels_last = vector_width_v<"c", typename Source::View> > 1;
  static constexpr int strip_axis = channels_last && !flat ? 1 : 0;
  using Strip = typename TypeAt<strip_axis, Tuple<Axes...>>::Label;
  using Row = typename TypeAt<flat ? 0 : 1 - strip_axis, Tuple<Axes...>>::Label;

  template <class AnyTensor>
  PLEAT_HOST_DEVICE constexpr auto operator()(const AnyTensor& activations) const {
    if constexpr (AnyTensor::View::rank == 1) {
      return activations;
    } else {
      return activations.seen_as(
          renamed(activations.view.template merge<"n", "n", "i">()).template reorder<"n", "c", "row", "strip">());
    }
  }

  template <class Filter>
  static auto filter(const Filter& taps) {
    return taps.seen_as(renamed(taps.view).template reorder<"g", "k", "c", "row", "strip">());
  }

  template <class Filter, class Target>
  auto problem(const Source& source, const Filter& taps, const Target& target, const Tuple<Axes...>& axes) const {
    const auto lengths = taps.view.lengths();
    DirectAxis row = DirectAxis::forward(1, 1, 0);
    if constexpr (!flat) row = direct_axis(get<1 - strip_axis>(axes), lengths[3]);
    return direct_problem((*this)(source), taps, (*this)(target), row, direct_axis(get<strip_axis>(axes), lengths[4]));
  }

  template <class Filter>
  static DirectSchedule schedule(const Filter& taps, int columns) {
    const auto lengths = taps.view.lengths();
    if (channels_last) return {.lanes = lanes_along_channels(greater(lengths[0] * lengths[1] / columns, 1))};
    return {.spread = flat ? 32 : 1};
  }

 private:
  template <class View>
  PLEAT_HOST_DEVICE static constexpr auto renamed(const View& view) {
    const auto strips = view.template rename<Strip::name, "strip">();
    if constexpr (flat) {
      return strips.template broadcast<"row">(1_c);
    } else {
      return strips.template rename<Row::name, "row">();
    }
  }
};

}  // namespace detail

inline namespace PLEAT_BACK_END {

// A forward pass or a data gradient. It queues one kernel on the stream, and allocates nothing.
template <DirectConfig Config = DirectConfig{}, class Source, class Filter, class Target, class Epilogue, class Sizes,
          class... Axes>
void launch_direct(const detail::Correlation<Source, Filter, Target, Epilogue, Sizes, Axes...>& problem,
                   void* stream = nullptr) {
  const detail::AsStrips<Source, Axes...> strips;
  const auto filter = strips.filter(problem.filter);
  detail::require_aligned(problem.source);
  detail::require_aligned(problem.filter);
  detail::require_aligned(problem.target);
  const auto kernel = detail::direct_correlation<Config>(
      strips.problem(problem.source, filter, problem.target, problem.axes), problem.epilogue.seen_through(strips),
      strips.schedule(filter, Config.columns));
  detail::require_sound_correlation(problem);
  launch(kernel, kernel.blocks(), stream);
}

// A weight gradient, in two kernels. The workspace is aligned to 16 bytes. About as many threads share each sum as it
// has room for fp32 copies of the gradient, so some megabytes fill a GPU.
template <DirectConfig Config = DirectConfig{}, class Source, class OutputGradient, class Gradient, class Sizes,
          class... Axes>
void launch_direct(const detail::WeightGradient<Source, OutputGradient, Gradient, Sizes, Axes...>& problem,
                   Buffer<float> workspace, void* stream = nullptr) {
  using namespace detail;
  using Strips = AsStrips<Source, Axes...>;
  constexpr int width = Strips::channels_last ? static_cast<int>(gcd(Config.columns, 4)) : 1;
  const auto gradient = Strips::filter(problem.gradient);
  DirectTile<Config>::require_fit(gradient);
  const auto lengths = gradient.view.lengths();
  const int elements = elements_in(lengths);
  if (elements == 0) return;
  if (workspace.size < elements)
    refuse("The workspace must hold a float for each of the gradient's elements", nullptr, workspace.size, elements);

  DirectSchedule schedule = Strips::schedule(gradient, Config.columns);
  const int room = lesser(workspace.size, (1 << 29) - 1) / elements;
  schedule.workers = Strips::channels_last ? 1 : DirectSchedule::most_workers;
  schedule.splits = ceil_div(room, schedule.workers);
  const auto shares = gradient_shares<Config.depth == 0, width>(workspace.data, lengths, schedule.splits);
  require_aligned(problem.source);
  require_aligned(problem.output_gradient);
  require_aligned(shares);
  require_aligned(problem.gradient);
  require_sound_weight_gradient(problem);
  const auto used = tensor(workspace.data, packed(dim<"sum">(elements * schedule.splits)));
  const UntypedTensor scratch = require_writable("workspace", used);
  require_disjoint(UntypedTensor("result", problem.gradient), scratch);
  require_disjoint(scratch, UntypedTensor("input", problem.source));
  require_disjoint(scratch, UntypedTensor("output's gradient", problem.output_gradient));

  const auto kernel = direct_weight_gradient<Config>(
      Strips{}.problem(problem.source, shares, problem.output_gradient, problem.axes), schedule);
  const auto adder =
      add_shares(share_matrix(workspace.data, width > 1, elements, schedule.splits), columns_last(gradient));
  launch(kernel, kernel.blocks(), stream);
  launch(adder, adder.blocks(), stream);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat
