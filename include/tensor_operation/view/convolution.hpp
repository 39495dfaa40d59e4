// Convolutions over your own descriptors, as problems for prepare() and launch_gemm().
//
//   const auto convolution = convolve(slide<"h">(2_c, 1_c), slide<"w">(2_c, 1_c));
//   prepare(convolution.forward(input, filter, output)).run(workspace, stream);
//
// Activations have the dimensions "n", "c" and one for each axis. A filter has "k", "c" (of one group) and the same
// axes. Their order and strides are free, and so is any chain of transforms beneath them.
#pragma once

#include "convolution_problems.hpp"

namespace pleat {
namespace detail {

template <class AxisLabel, class Stride, class Left, class Right, class Dilation>
struct AxisRule {
  using Label = AxisLabel;
  static constexpr bool constant = is_static<Stride> && is_static<Left> && is_static<Dilation>;
  Stride stride;
  Left pad_left;
  Right pad_right;
  Dilation dilation;

  template <class Length, class Taps>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto outputs(Length input, Taps taps) const {
    const auto reach = times(minus(taps, 1_c), dilation);
    return quotient(minus(sum(input, pad_left, pad_right, stride), plus(reach, 1_c)), stride);
  }

  template <class Input, class Filter, class Output>
  PLEAT_HOST_DEVICE constexpr void require_fit(const Input& input, const Filter& filter, const Output& output) const {
    PLEAT_REQUIRE(at_most(1_c, smaller(length_in(input), length_in(filter))),
                  "The input and the filter must not be empty along an axis", text_of<Label>(),
                  smaller(length_in(input), length_in(filter)), 1);
    PLEAT_REQUIRE(at_most(1_c, length_in(output)),
                  "The output must not be empty along an axis, so the dilated filter must fit in the padded input",
                  text_of<Label>(), length_in(output), 1);
    [[maybe_unused]] const auto needed = outputs(length_in(input), length_in(filter));
    PLEAT_REQUIRE(
        equal(length_in(output), needed),
        "The output's length must follow from the input, the filter, the stride, the padding and the dilation",
        text_of<Label>(), length_in(output), needed);
  }

  template <class Filter, class Output>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto forward(const Filter& filter, const Output& output) const {
    return slide_of<Label>(divisor(length_in(output)), divisor(length_in(filter)), stride, dilation,
                           minus(0_c, pad_left));
  }

  template <class Index, class Filter, class Input>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto backward(const Filter& filter, const Input& input) const {
    return PhasedAxis<Label, Index>::backward(length_in(input), length_in(filter), stride, dilation, pad_left);
  }

 private:
  template <class AnyTensor>
  PLEAT_HOST_DEVICE static constexpr auto length_in(const AnyTensor& tensor) {
    return tensor.view.template length<Label::name>();
  }
};

// A batch that is contiguous becomes the dimension "i", so that vectors run along it.
template <bool Inside, class View>
PLEAT_HOST_DEVICE constexpr auto with_inner_batch(const View& view) {
  if constexpr (View::rank == 1) {
    return view;
  } else if constexpr (Inside) {
    return view.template rename<"n", "i">().template broadcast<"n">(1_c);
  } else {
    return view.template broadcast<"i">(1_c);
  }
}

template <bool Inside>
struct InnerBatch {
  template <class AnyTensor>
  PLEAT_HOST_DEVICE constexpr auto operator()(const AnyTensor& tensor) const {
    return tensor.seen_as(with_inner_batch<Inside>(tensor.view));
  }
};

// Holds each of an epilogue's tensors against the result. A kernel would read zeros beyond a short one.
template <class Result>
struct FitExtra {
  Result result;

  template <class Extra>
  PLEAT_HOST_DEVICE constexpr Extra operator()(const Extra& extra) const {
    if constexpr (Extra::View::rank == 1) {
      require_length<Label<'c'>>(extra.view);
    } else {
      static_assert(Extra::View::rank == Result::rank,
                    "An epilogue's tensor must have the result's dimensions, or only the channels.");
      require_lengths(extra.view, typename Result::Graph::VisibleIds{});
    }
    return extra;
  }

 private:
  template <class View, int... Id>
  PLEAT_HOST_DEVICE constexpr void require_lengths(const View& view, Sequence<Id...>) const {
    (require_length<typename Result::Graph::template DimAt<Id>::Label>(view), ...);
  }

  template <class Along, class View>
  PLEAT_HOST_DEVICE constexpr void require_length(const View& view) const {
    const auto own = view.template length<Along::name>();
    const auto wanted = result.template length<Along::name>();
    PLEAT_REQUIRE(equal(own, wanted), "An epilogue's tensor must have the result's lengths", text_of<Along>(), own,
                  wanted);
  }
};

// A GEMM over the tensors as they lie, which keeps what an algorithm needs to lay it out in another way.
template <bool Backward, class AsItLies, class... Rules>
struct Posed : AsItLies {
  Tuple<Rules...> rules;
};

template <class Groups, class Indices, class... Rules>
class ConvolutionViews;

template <class Groups, int... I, class... Rules>
class ConvolutionViews<Groups, Sequence<I...>, Rules...> {
  template <Writes Result, class Input, class Filter, class Output>
  using FaultIn = decltype(fault_in_convolution<Result, Input, Filter, Output, Groups, Rules...>());

 public:
  PLEAT_HOST_DEVICE constexpr ConvolutionViews(Groups groups, const Tuple<Rules...>& rules)
      : groups_(groups), rules_(rules) {}

  template <Number Count>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto in_groups(Count groups) const {
    PLEAT_REQUIRE(at_most(1_c, groups), "There must be at least one group", nullptr, groups, 1);
    return ConvolutionViews<Stored<Count>, Sequence<I...>, Rules...>(static_cast<Stored<Count>>(groups), rules_);
  }

  template <class Input, class Filter, class Output, concepts::Epilogue Epilogue = NoEpilogue>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto forward(const Input& input, const Filter& filter, const Output& output,
                                                         const Epilogue& epilogue = {}) const {
    require_fit(input, filter, output);
    return posed(correlate(input, grouped(filter), output, epilogue, get<I>(rules_).forward(filter, output)...));
  }

  // This is also the transposed convolution.
  template <class Output, class Filter, class Input, concepts::Epilogue Epilogue = NoEpilogue>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto data_gradient(const Output& output_gradient, const Filter& filter,
                                                               const Input& gradient,
                                                               const Epilogue& epilogue = {}) const {
    require_fit(gradient, filter, output_gradient);
    using Index = IndexFor<typename Output::View::Index, typename Input::View::Index>;
    const auto by_group = grouped(filter);
    const auto swapped =
        by_group.view.template rename<"k", "old_k">().template rename<"c", "k">().template rename<"old_k", "c">();
    return posed<true>(correlate(output_gradient, by_group.seen_as(swapped), gradient, epilogue,
                                 get<I>(rules_).template backward<Index>(filter, gradient)...));
  }

  template <class Input, class Output, class Filter>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto weight_gradient(const Input& input, const Output& output_gradient,
                                                                 const Filter& gradient) const {
    require_fit(input, gradient, output_gradient);
    constexpr InnerBatch<batch_is_inside<Input>> arrange;
    return posed(weight_gradient_of(arrange(input), arrange(output_gradient), grouped(gradient),
                                    sizes_of(arrange(input), grouped(gradient)),
                                    get<I>(rules_).forward(gradient, output_gradient)...));
  }

  // The same calls, with a mistake in them.
  template <class Input, class Filter, class Output, concepts::Epilogue Epilogue = NoEpilogue>
    requires is_fault<FaultIn<Writes::output, Input, Filter, Output>>
  PLEAT_HOST_DEVICE Refused<FaultIn<Writes::output, Input, Filter, Output>> forward(const Input&, const Filter&,
                                                                                    const Output&,
                                                                                    const Epilogue& = {}) const {
    return {};
  }
  template <class Output, class Filter, class Input, concepts::Epilogue Epilogue = NoEpilogue>
    requires is_fault<FaultIn<Writes::input, Input, Filter, Output>>
  PLEAT_HOST_DEVICE Refused<FaultIn<Writes::input, Input, Filter, Output>> data_gradient(const Output&, const Filter&,
                                                                                         const Input&,
                                                                                         const Epilogue& = {}) const {
    return {};
  }
  template <class Input, class Output, class Filter>
    requires is_fault<FaultIn<Writes::filter, Input, Filter, Output>>
  PLEAT_HOST_DEVICE Refused<FaultIn<Writes::filter, Input, Filter, Output>> weight_gradient(const Input&, const Output&,
                                                                                            const Filter&) const {
    return {};
  }

 private:
  template <bool Backward = false, class AsItLies>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Posed<Backward, AsItLies, Rules...> posed(const AsItLies& gemm) const {
    return {gemm, rules_};
  }

  template <class AnyTensor>
  static constexpr bool batch_is_inside = vector_width_v<"n", typename AnyTensor::View> > 1;

  template <class Input, class Filter, class Output>
  PLEAT_HOST_DEVICE constexpr void require_fit(const Input& input, const Filter& filter, const Output& output) const {
    const auto images = input.view.template length<"n">();
    const auto channels = times(filter.view.template length<"c">(), groups_);
    const auto filters = filter.view.template length<"k">();
    PLEAT_REQUIRE(equal(images, output.view.template length<"n">()),
                  "The input and the output must have the same batch", "n", images, output.view.template length<"n">());
    PLEAT_REQUIRE(equal(channels, input.view.template length<"c">()),
                  "The filter's channels times the groups must be the input's channels", "c", channels,
                  input.view.template length<"c">());
    PLEAT_REQUIRE(equal(filters, output.view.template length<"c">()),
                  "The output must have one channel for each filter", "k", filters, output.view.template length<"c">());
    PLEAT_REQUIRE(at_most(1_c, smaller(channels, filters)), "There must be at least one channel and one filter",
                  nullptr, smaller(channels, filters), 1);
    (get<I>(rules_).require_fit(input, filter, output), ...);
  }

  template <class Filter>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto grouped(const Filter& filter) const {
    if constexpr (is_constant<Groups, 1>) {
      return filter.seen_as(filter.view.template broadcast<"g">(1_c));
    } else {
      const auto each = quotient(filter.view.template length<"k">(), groups_);
      return filter.seen_as(filter.view.template unmerge<"k">(dim<"g">(groups_), dim<"k">(each)));
    }
  }

  // The reduction runs through channels innermost if either operand has vectors along them.
  template <class Source, class Filter>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto sizes_of(const Source& source, const Filter& filter) const {
    const auto channels = filter.view.template length<"c">();
    const auto in = [&](auto order) {
      return convolution_sizes(groups_, channels, filter.view.template length<"k">(), order,
                               divisor(source.view.template length<"i">()));
    };
    if constexpr (vector_width_v<"c", typename Source::View> > 1 || vector_width_v<"c", typename Filter::View> > 1) {
      return in(channel_blocks(1_c, channels));
    } else {
      return in(channel_blocks(channels, 1_c));
    }
  }

  template <class Source, class Filter, class Target, class Epilogue, class... Axes>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto correlate(const Source& source, const Filter& filter,
                                                           const Target& target, const Epilogue& epilogue,
                                                           const Axes&... axes) const {
    constexpr InnerBatch<batch_is_inside<Source>> arrange;
    const auto fitted = epilogue.seen_through(FitExtra<typename Target::View>{target.view});
    return correlation_of(arrange(source), filter, arrange(target), fitted.seen_through(arrange),
                          sizes_of(arrange(source), filter), axes...);
  }

  Groups groups_;
  Tuple<Rules...> rules_;
};

}  // namespace detail

// How the filter moves along one axis.
template <Name Axis, detail::Number Stride, detail::Number Left, detail::Number Right,
          detail::Number Dilation = Constant<1>>
PLEAT_HOST_DEVICE constexpr auto slide(Stride stride, Left pad_left, Right pad_right, Dilation dilation = {}) {
  using namespace detail;
  using Label = LabelOf<Axis>;
  PLEAT_REQUIRE(at_most(1_c, smaller(stride, dilation)), "A stride and a dilation must be positive", text_of<Label>(),
                smaller(stride, dilation), 1);
  PLEAT_REQUIRE(at_most(0_c, smaller(pad_left, pad_right)), "Padding must not be negative", text_of<Label>(),
                smaller(pad_left, pad_right), 0);
  return AxisRule<Label, Stored<Stride>, Stored<Left>, Stored<Right>, Stored<Dilation>>{
      static_cast<Stored<Stride>>(stride), static_cast<Stored<Left>>(pad_left), static_cast<Stored<Right>>(pad_right),
      static_cast<Stored<Dilation>>(dilation)};
}

// With the same padding on both sides.
template <Name Axis, detail::Number Stride = Constant<1>, detail::Number Pad = Constant<0>>
PLEAT_HOST_DEVICE constexpr auto slide(Stride stride = {}, Pad pad = {}) {
  return slide<Axis>(stride, pad, pad);
}

// A convolution along these axes. It has in_groups(), forward(), data_gradient() and weight_gradient().
template <class... Slides>
PLEAT_HOST_DEVICE constexpr auto convolve(const Slides&... slides) {
  return detail::ConvolutionViews<Constant<1>, detail::Iota<sizeof...(Slides)>, Slides...>(1_c,
                                                                                           detail::tuple(slides...));
}

}  // namespace pleat
