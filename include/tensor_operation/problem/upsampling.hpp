// A convolution of an input whose pixels are each repeated, without the repeats. Host only.
//
// The taps that meet one pixel are added up, into a filter in the workspace. What is left is a transposed convolution
// of the small input, whose phases make 2.25 times fewer products of a 3x3 filter after 2x.
#pragma once

#include "../step/sum_terms.hpp"
#include "own_tensors.hpp"

namespace pleat {
namespace detail {

// It has the members that the checks of a launch read, with the user's own filter.
template <class Phased, class Filter, class Terms>
struct InPhases {
  decltype(Phased::source) source;
  Filter filter;
  decltype(Phased::target) target;
  decltype(Phased::epilogue) epilogue;
  Phased phased;
  Terms terms;
};

// Tensors whose filter is yet to be made, from these terms.
template <class Tensors, class Terms>
struct SummingTensors : Tensors {
  static constexpr bool constant = Tensors::constant && __is_empty(typename Terms::View);
  Terms terms;

  [[nodiscard]] constexpr Task task(const Alignments& alignments, Extras least = Extras::no_epilogue) const {
    Task task = Tensors::task(alignments, least);
    task.reserved_bytes += Room::most_taken_by(bytes());
    return task;
  }

  template <class Visit>
  void for_each_operand(const Visit& visit) const {
    visit(this->source);
    visit(terms);
    visit(this->target);
  }

  void add_steps(std::vector<Step>& steps, const Outlook& /*outlook*/, Room& room) const {
    Step sum{launcher_of_kernel(SumTerms<Terms>{terms})};
    sum.result = {Place::workspace, room.take(bytes())};
    redirect(steps, Place::second, sum.result);
    steps.insert(steps.begin(), sum);
  }

 private:
  [[nodiscard]] constexpr int64 bytes() const {
    return terms.view.lengths()[0] * int64{sizeof(typename Terms::Element)};
  }
};

template <class Phased, class Filter, class Terms>
auto tensors_of(const InPhases<Phased, Filter, Terms>& problem) {
  const auto own = tensors_of(problem.phased);
  return SummingTensors<Plain<decltype(own)>, Terms>{own, problem.terms};
}

template <class Factor, class Groups, class Indices, class... Rules>
class UpsampledViews;

template <class Factor, class Groups, int... I, class... Rules>
class UpsampledViews<Factor, Groups, Sequence<I...>, Rules...> {
 public:
  constexpr UpsampledViews(Factor factor, Groups groups, const Tuple<Rules...>& rules)
      : factor_(factor), groups_(groups), rules_(rules) {}

  template <Number Count>
  [[nodiscard]] constexpr auto in_groups(Count groups) const {
    PLEAT_REQUIRE(at_most(1_c, groups), "There must be at least one group", nullptr, groups, 1);
    return UpsampledViews<Factor, Stored<Count>, Sequence<I...>, Rules...>(factor_, static_cast<Stored<Count>>(groups),
                                                                           rules_);
  }

  template <class Input, class Filter, class Output, concepts::Epilogue Epilogue = NoEpilogue>
  [[nodiscard]] auto forward(const Input& input, const Filter& filter, const Output& output,
                             const Epilogue& epilogue = {}) const {
    require_fit(input, filter, output);
    const auto [terms, sums] = summed<true>(filter);
    return in_phases(strided_by_factor(filter).data_gradient(input, sums, output, epilogue), filter, terms);
  }

  template <class Output, class Filter, class Input, concepts::Epilogue Epilogue = NoEpilogue>
  [[nodiscard]] auto data_gradient(const Output& output_gradient, const Filter& filter, const Input& gradient,
                                   const Epilogue& epilogue = {}) const {
    require_fit(gradient, filter, output_gradient);
    const auto [terms, sums] = summed<false>(filter);
    return in_phases(strided_by_factor(filter).forward(output_gradient, sums, gradient, epilogue), filter, terms);
  }

  // In phases, each sum would be rounded twice. So this reads the input through a view that repeats it.
  template <class Input, class Output, class Filter>
  [[nodiscard]] auto weight_gradient(const Input& input, const Output& output_gradient, const Filter& gradient) const {
    return convolve(get<I>(rules_)...)
        .in_groups(groups_)
        .weight_gradient(input.seen_as(repeated<typename Rules::Label...>(input.view)), output_gradient, gradient);
  }

 private:
  template <class Label>
  using TermLabel = typename Label::template Suffixed<'_', 't', 'e', 'r', 'm'>;

  template <class Terms, class Sums>
  struct Summed {
    Terms terms;  // (element of the sums in their memory's order, term)
    Sums sums;
  };

  template <class Phased, class Filter, class Terms>
  static auto in_phases(const Phased& phased, const Filter& filter, const Terms& terms) {
    return InPhases<Phased, Filter, Terms>{phased.source, filter, phased.target, phased.epilogue, phased, terms};
  }

  // The plain problem checks the lengths, in the user's terms.
  template <class Input, class Filter, class Output>
  void require_fit(const Input& input, const Filter& filter, const Output& output) const {
    static_assert(sizeof(typename Filter::Element) > 1, "A type of one byte cannot hold the sum of some taps.");
    const auto large = input.seen_as(repeated<typename Rules::Label...>(input.view));
    static_cast<void>(convolve(get<I>(rules_)...)
                          .in_groups(groups_)
                          .weight_gradient(large, output, unbound<typename Filter::Element>(filter.view)));
  }

  template <class Label, class... Rest, class View>
  [[nodiscard]] constexpr auto repeated(const View& view) const {
    using Repeat = TermLabel<Label>;
    const auto own =
        view.template broadcast<Repeat::name>(factor_).template merge<Label::name, Label::name, Repeat::name>();
    if constexpr (sizeof...(Rest) == 0) {
      return own;
    } else {
      return repeated<Rest...>(own);
    }
  }

  // Place p along each axis has the terms of the taps from last - p on.
  template <class Label, class... Rest, class View>
  [[nodiscard]] constexpr auto with_terms(const View& view) const {
    const auto spare = minus(factor_, 1_c);
    const auto places = plus(view.template length<Label::name>(), spare);
    const auto own = view.template pad<Label::name>(spare, spare)
                         .template embed<Label::name>(minus(places, 1_c), term<Label::name>(places, Constant<-1>{}),
                                                      term<TermLabel<Label>::name>(factor_, 1_c));
    if constexpr (sizeof...(Rest) == 0) {
      return own;
    } else {
      return with_terms<Rest...>(own);
    }
  }

  // The sums swap the filter's two kinds of channel. Those that the problem reduces over lie innermost.
  template <bool Forward, class Filter>
  [[nodiscard]] auto summed(const Filter& filter) const {
    const auto each = quotient(filter.view.template length<"k">(), groups_);
    const auto all = with_terms<typename Rules::Label...>(filter.view)
                         .template unmerge<"k">(dim<"g">(groups_), dim<"k">(each))
                         .template merge<"c", "g", "c">()
                         .template merge<"term", TermLabel<typename Rules::Label>::name...>();
    const auto in_order = [&]<class Outer, class Inner>(Outer, Inner) {
      const auto sums = packed(dim<Inner::name>(all.template length<Outer::name>()),
                               dim<Rules::Label::name>(all.template length<Rules::Label::name>())...,
                               dim<Outer::name>(all.template length<Inner::name>()));
      const auto terms = all.template merge<"element", Outer::name, Rules::Label::name..., Inner::name>()
                             .template reorder<"element", "term">();
      using T = const typename Filter::Element;
      return Summed<Tensor<T, Plain<decltype(terms)>>, Tensor<T, Plain<decltype(sums)>>>{{filter.data, terms},
                                                                                         unbound<T>(sums)};
    };
    return in_order(Label<Forward ? 'k' : 'c'>{}, Label<Forward ? 'c' : 'k'>{});
  }

  // The convolution of which the forward pass is the data gradient.
  template <class Filter>
  [[nodiscard]] auto strided_by_factor(const Filter& filter) const {
    const auto along = [&]<class Rule>(const Rule& rule) {
      using Label = typename Rule::Label;
      const auto reach = minus(filter.view.template length<Label::name>(), 1_c);
      PLEAT_REQUIRE(at_most(larger(rule.stride, rule.dilation), 1_c),
                    "After upsampling, a stride and a dilation must be 1", text_of<Label>(),
                    larger(rule.stride, rule.dilation), 1);
      PLEAT_REQUIRE(at_most(larger(rule.pad_left, rule.pad_right), reach),
                    "After upsampling, the padding must be shorter than the filter", text_of<Label>(),
                    larger(rule.pad_left, rule.pad_right), reach);
      return slide<Label::name>(factor_, minus(reach, rule.pad_left), minus(reach, rule.pad_right));
    };
    return convolve(along(get<I>(rules_))...).in_groups(groups_);
  }

  Factor factor_;
  Groups groups_;
  Tuple<Rules...> rules_;
};

}  // namespace detail

// For prepare(): as convolve(), but each element of the input is first repeated so many times along each axis. The
// input and its gradient keep their small size.
template <detail::Number Factor, class... Slides>
constexpr auto convolve_upsampled(Factor factor, const Slides&... slides) {
  using namespace detail;
  PLEAT_REQUIRE(at_most(1_c, factor), "An upsampling's factor must be positive", nullptr, factor, 1);
  return UpsampledViews<Stored<Factor>, Constant<1>, Iota<sizeof...(Slides)>, Slides...>(
      static_cast<Stored<Factor>>(factor), 1_c, tuple(slides...));
}

}  // namespace pleat
