// From what convolve(), gemm() and batched_gemm() give, to a task and a problem. Host only.
//
// A tensor that strides describe is handed on as those, so it gets all that the compiled library's tensors get. Any
// other keeps its descriptor, under the names that algorithms use.
#pragma once

#include "../algorithm/algorithm.hpp"
#include "../copy/computed.hpp"
#include "../plan/steps.hpp"
#include "../view/convolution.hpp"
#include "problem.hpp"
#include "simplify.hpp"
#include "vectors.hpp"

namespace pleat::detail {

// An embed may run backwards, and a merge is linear only by its values.
template <class Transform>
inline constexpr bool keeps_strides = same<Transform, Broadcast>;
template <AffineKind Kind, class... Numbers>
inline constexpr bool keeps_strides<Affine<Kind, false, Numbers...>> = Kind != AffineKind::embed;

template <class View>
inline constexpr bool strides_describe = false;
template <class Visible, class Dims, class... Links>
inline constexpr bool strides_describe<Descriptor<Graph<Visible, Dims, Tuple<Links...>>>> =
    (keeps_strides<typename Links::Transform> && ...);

template <class Operand>
inline constexpr int tensors_in = 1;
template <class Functor, class Indices, class... Parts>
inline constexpr int tensors_in<Computed<Functor, Indices, Parts...>> = (tensors_in<Parts> + ...);

// Whether its elements are the same all along each of these dimensions.
template <class AnyTensor, class... Labels>
constexpr bool repeats_along() {
  using View = typename AnyTensor::View;
  const auto is_even = [](Profile along) { return along.length.is(1) || repeats(along); };
  return !is_computed<AnyTensor> &&
         (is_even(static_analysis<View>.dims[View::Graph::template position<Labels>()]) && ...);
}

template <class Operand, class... Labels>
inline constexpr bool is_mapped_by_channel = false;
template <class Functor, class Indices, class T, class View, class... Extras, class... Labels>
  requires(!same<Functor, SideBySide> && strides_describe<View> && View::rank == 3 + sizeof...(Labels))
inline constexpr bool is_mapped_by_channel<Computed<Functor, Indices, Tensor<T, View>, Extras...>, Labels...> =
    (repeats_along<Extras, Label<'i'>, Labels...>() && ...);

template <class Operand>
inline constexpr bool has_static_views = __is_empty(typename Operand::View);
template <class Functor, class Indices, class... Parts>
inline constexpr bool has_static_views<Computed<Functor, Indices, Parts...>> = (has_static_views<Parts> && ...);

// The dimensions From take the names To. The two may share some, so each goes by way of a third.
template <class View>
constexpr View relabelled(const View& view, LabelList<> /*from*/, LabelList<> /*to*/) {
  return view;
}
template <class View, class From, class... MoreFrom, class To, class... MoreTo>
constexpr auto relabelled(const View& view, LabelList<From, MoreFrom...> /*from*/, LabelList<To, MoreTo...> /*to*/) {
  using Third = typename To::template Suffixed<'_', 'n', 'e', 'w'>;
  if constexpr (same<From, To>) {
    return relabelled(view, LabelList<MoreFrom...>{}, LabelList<MoreTo...>{});
  } else {
    return relabelled(view.template rename<From::name, Third::name>(), LabelList<MoreFrom...>{}, LabelList<MoreTo...>{})
        .template rename<Third::name, To::name>();
  }
}

// What an epilogue's tensors are, by their types.
template <class Epilogue>
struct ExtrasOf {
  static constexpr bool full = Epilogue::tensors > 0;
  static constexpr bool strided = !full;
  static constexpr bool constant = same<Epilogue, NoEpilogue>;
};
template <class Functor, class Indices, class... Each>
struct ExtrasOf<Fused<Functor, Indices, Each...>> {
  static constexpr bool full = ((Each::View::rank > 1) || ...);
  static constexpr bool strided = ((Each::View::rank == 1 || strides_describe<typename Each::View>) && ...);
  static constexpr bool constant = (__is_empty(typename Each::View) && ...);
};

// A convolution's tensors have the dimensions of view/convolution_matrices.hpp, and a product's are (batch, row,
// column).
template <Form F, class Source, class Filter, class Target, class Epilogue, class... Rules>
struct OwnTensors {
  static_assert(same<typename Source::Element, typename Choose<F == Form::weight_gradient, Target, Filter>::Element>,
                "Both operands must have one type of element.");
  static_assert(!is_computed<Filter> && !is_computed<Target>,
                "prepare() maps or concatenates only its first operand. launch_gemm() takes either.");
  using Element = typename Source::Element;
  static constexpr int axes = sizeof...(Rules);
  static constexpr Role role = Task{.form = F}.role();
  static constexpr bool wide =
      sizeof(IndexFor<typename Source::View::Index, typename Filter::View::Index, typename Target::View::Index>) == 8;
  static constexpr bool constant = has_static_views<Source> && has_static_views<Filter> && has_static_views<Target> &&
                                   ExtrasOf<Epilogue>::constant && (Rules::constant && ...);

  Source source;
  Filter filter;
  Target target;
  Epilogue epilogue;
  Tuple<Rules...> rules;

  [[nodiscard]] Pointers pointers() const {
    const auto start = []<class AnyTensor>([[maybe_unused]] const AnyTensor& tensor) -> void* {
      if constexpr (!is_computed<AnyTensor>)
        return const_cast<Plain<decltype(*tensor.data)>*>(tensor.data + origin_of(tensor));
      return nullptr;
    };
    const bool gradient = F == Form::weight_gradient;
    return {start(unmapped_source()), gradient ? start(target) : start(filter),
            gradient ? start(filter) : start(target)};
  }

  // These two are for the tensors that extend these: see with_moments.hpp and upsampling.hpp.
  template <class Visit>
  void for_each_operand(const Visit& visit) const {
    visit(source);
    visit(filter);
    visit(target);
  }
  void add_steps(std::vector<Step>& /*steps*/, const Outlook& /*outlook*/, Room& /*room*/) const {}

  // If each tensor's own pointer is aligned to 16 bytes.
  [[nodiscard]] constexpr Alignments assumed_alignments() const {
    const auto of = []<class AnyTensor>(const AnyTensor& tensor) {
      return alignment_at(origin_of(tensor) * int64{sizeof(typename AnyTensor::Element)});
    };
    const bool gradient = F == Form::weight_gradient;
    return {of(unmapped_source()), gradient ? of(target) : of(filter), gradient ? of(filter) : of(target)};
  }

  // An own descriptor's kernel takes the vectors that its type allows.
  [[nodiscard]] static constexpr Alignments least_alignments() {
    constexpr bool gradient = F == Form::weight_gradient;
    return {strided<Source> ? 1 : 16, strided<Choose<gradient, Target, Filter>> ? 1 : 16,
            strided<Choose<gradient, Filter, Target>> ? 1 : 16};
  }

  [[nodiscard]] constexpr Task task(const Alignments& alignments, Extras least = Extras::no_epilogue) const {
    Task task = as_given();
    task.extras = greater(task.extras, least);
    if constexpr (F != Form::product) {
      if constexpr (!strided<Source>)
        task.source.vectors = vectors_of<Seeing::types>(canonical<3>(source.view), task.widest_vector());
      if constexpr (!strided<Target>)
        task.target.vectors = vectors_of<Seeing::types>(canonical<3>(target.view), task.widest_vector());
      if (simplifies(task)) task = simplified(task);
    }
    if constexpr (is_computed<Source>) task.source.parts = tensors_in<Source>;
    task.source.mapped_by_channel = mapped_by_channel;
    task.alignments = alignments;
    return analysed(task);
  }

  template <Promise P>
  [[nodiscard]] constexpr auto problem(const Task& task) const {
    constexpr bool gradient = F == Form::weight_gradient;
    const auto extra = [&]<class Extra>(const Extra& tensor) {
      if constexpr (Extra::View::rank == 1 || F == Form::product) {
        return tensor;
      } else if constexpr (all_strided) {
        // It has vectors along the channels if its type says so, and is simplified as the target is.
        constexpr int width = vector_width_v<"c", typename Extra::View, widest_vector<typename Extra::Element>>;
        Task own = task;
        if (!simplifies(as_given())) own.target = strides_of(tensor.view, task.filters);
        using Vectors = Promised<(width > 1 ? Reading::channels : Reading::scalars), width, width>;
        return pleat::tensor(
            tensor.data == nullptr ? nullptr : tensor.data + origin_of(tensor),
            activations_view<Choose<P.wide, int64, int>, Vectors>(own, Side::target(), LastAxes<P.rank>{}));
      } else {
        return tensor.seen_as(canonical<P.rank>(tensor.view));
      }
    };
    return problem_of<P>(task, handed_on<P, true>(source), handed_on<P, !gradient>(filter),
                         handed_on<P, gradient>(target), epilogue.seen_through(extra));
  }

 private:
  template <class AnyTensor>
  static constexpr bool strided = strides_describe<typename AnyTensor::View> && !is_computed<AnyTensor>;
  static constexpr bool all_strided =
      strided<Source> && strided<Filter> && strided<Target> && ExtrasOf<Epilogue>::strided;

  static constexpr bool mapped_by_channel =
      is_mapped_by_channel<Choose<F == Form::product, void, Source>, typename Rules::Label...>;

  // TMA may load that.
  [[nodiscard]] constexpr auto unmapped_source() const {
    if constexpr (mapped_by_channel) {
      return get<0>(source.parts);
    } else {
      return source;
    }
  }

  template <class AnyTensor>
  static constexpr int64 origin_of(const AnyTensor& tensor) {
    return strided<AnyTensor> ? tensor.view.offset({}) : 0;
  }

  // With the last Rank of "d", "h" and "w".
  template <int Rank, class View>
  static constexpr auto canonical(const View& view) {
    if constexpr (F == Form::product) {
      return view;
    } else if constexpr (Rank > axes) {
      return canonical<Rank - 1>(view).template broadcast<AxisLabel<3 - Rank>::name>(1_c);
    } else {
      static_assert(Rank == axes, "The filter slides along more axes than the algorithm has.");
      return [&]<int... Axis>(Sequence<Axis...>) {
        return relabelled(view, LabelList<typename Rules::Label...>{}, LabelList<AxisLabel<Axis>...>{});
      }(LastAxes<axes>{});
    }
  }

  template <Promise P, bool Read, class AnyTensor>
  static constexpr auto handed_on([[maybe_unused]] const AnyTensor& tensor) {
    using T = typename AnyTensor::Element;
    if constexpr (strided<AnyTensor>) {
      return Strided<T>{};
    } else if constexpr (is_computed<AnyTensor>) {
      return tensor.seen_as(canonical<P.rank>(tensor.view));
    } else {
      return unbound<Choose<Read, const T, T>>(canonical<P.rank>(tensor.view));
    }
  }

  // Where a descriptor is not linear, this is the step within a run, which serves an estimate.
  template <Name N, class View, int Rank>
  static constexpr int64 step_along(const Analysis<Rank>& analysis) {
    const Profile& along = analysis.dims[View::template position<+N>()];
    return along.length.value > 1 && along.step.exact ? gcd(along.step.value, 0) : 0;
  }

  template <class View, int Rank>
  static constexpr Array<int64, 3> steps_along_axes([[maybe_unused]] const Analysis<Rank>& analysis) {
    Array<int64, 3> steps{};
    [[maybe_unused]] int place = 3 - axes;
    ((steps[place++] = step_along<Rules::Label::name, View>(analysis)), ...);
    return steps;
  }

  template <class View>
  static constexpr ActivationStrides strides_of(const View& view, int64 channels) {
    const auto all = analyse(view);
    const int64 c = step_along<"c", View>(all);
    return {step_along<"n", View>(all), c, steps_along_axes<View>(all), step_along<"i", View>(all), channels * c,
            strides_describe<View>};
  }

  [[nodiscard]] constexpr Task as_given() const {
    Task task{.form = F,
              .type = facts_of<Element>().type,
              .bytes = sizeof(Element),
              .result_bytes = sizeof(typename Target::Element),
              .rank = axes};
    if constexpr (!same<Epilogue, NoEpilogue>)
      task.extras = ExtrasOf<Epilogue>::full ? Extras::for_each_element : Extras::for_each_channel;
    const auto taps = analyse(filter.view);
    using Taps = typename Filter::View;
    if constexpr (F == Form::product) {
      const auto steps = []<class View>(const View& view) {
        const auto all = analyse(view);
        return ActivationStrides{.n = step_along<"row", View>(all),
                                 .c = step_along<"column", View>(all),
                                 .g = step_along<"batch", View>(all),
                                 .strided = strides_describe<View>};
      };
      task.groups = target.view.template length<"batch">();
      task.batch = target.view.template length<"row">();
      task.filters = target.view.template length<"column">();
      task.channels = source.view.template length<"column">();
      task.source = steps(source.view);
      task.target = steps(target.view);
      task.filter = {step_along<"batch", Taps>(taps),
                     step_along<"row", Taps>(taps),
                     step_along<"column", Taps>(taps),
                     {},
                     strided<Filter>};
    } else {
      task.batch = source.view.template length<"n">();
      task.inner = source.view.template length<"i">();
      task.groups = filter.view.template length<"g">();
      task.channels = filter.view.template length<"c">();
      task.filters = filter.view.template length<"k">();
      [&]<int... I>(Sequence<I...>) {
        ((task.axes[3 - axes + I] = {source.view.template length<Rules::Label::name>(),
                                     target.view.template length<Rules::Label::name>(),
                                     filter.view.template length<Rules::Label::name>(), get<I>(rules).stride,
                                     get<I>(rules).dilation, get<I>(rules).pad_left}),
         ...);
      }(Iota<axes>{});
      task.source = strides_of(source.view, task.channels);
      task.target = strides_of(target.view, task.filters);
      task.filter = {step_along<"g", Taps>(taps), step_along<"k", Taps>(taps), step_along<"c", Taps>(taps),
                     steps_along_axes<Taps>(taps), strided<Filter>};
    }
    task.source.strided = strided<Source>;
    return task;
  }

  // The epilogue's tensors must lie as the target does.
  [[nodiscard]] constexpr bool simplifies(const Task& task) const {
    bool alike = all_strided;
    static_cast<void>(epilogue.seen_through([&]<class Extra>(const Extra& extra) {
      if constexpr (Extra::View::rank > 1) {
        const ActivationStrides own = strides_of(extra.view, task.filters);
        alike = alike && own.n == task.target.n && own.c == task.target.c && own.axes == task.target.axes &&
                own.i == task.target.i;
      }
      return extra;
    }));
    return alike;
  }
};

template <Form F, class Source, class Filter, class Target, class Epilogue, class... Rules>
constexpr OwnTensors<F, Source, Filter, Target, Epilogue, Rules...> own_tensors(const Source& source,
                                                                                const Filter& filter,
                                                                                const Target& target,
                                                                                const Epilogue& epilogue,
                                                                                const Tuple<Rules...>& rules) {
  return {source, filter, target, epilogue, rules};
}

template <bool Backward, class AsItLies, class... Rules>
constexpr auto tensors_of(const Posed<Backward, AsItLies, Rules...>& posed) {
  static_assert(sizeof...(Rules) <= 3, "An algorithm takes at most three axes. launch_gemm() takes any number.");
  if constexpr (requires { posed.gradient; }) {
    return own_tensors<Form::weight_gradient>(posed.source, posed.gradient, posed.output_gradient, NoEpilogue{},
                                              posed.rules);
  } else {
    return own_tensors<Backward ? Form::backward : Form::forward>(posed.source, posed.filter, posed.target,
                                                                  posed.epilogue, posed.rules);
  }
}

// Gives a matrix, or a batch of them, the dimensions (batch, row, column).
template <bool Transposes>
struct AsMatrices {
  template <class AnyTensor, class View = typename AnyTensor::View>
  constexpr auto operator()(const AnyTensor& matrices) const {
    constexpr int batch = View::rank == 3 ? View::Graph::template position<Label<'b', 'a', 't', 'c', 'h'>>() : 2;
    using First = LabelAt<View, batch == 0 ? 1 : 0>;
    using Second = LabelAt<View, batch == 2 ? 1 : 2>;
    const auto named = matrices.view.template rename<Choose<Transposes, Second, First>::name, "row_new">()
                           .template rename<Choose<Transposes, First, Second>::name, "column">()
                           .template rename<"row_new", "row">();
    if constexpr (View::rank == 3) {
      return matrices.seen_as(named.template reorder<"batch", "row", "column">());
    } else {
      return matrices.seen_as(named.template broadcast<"batch">(1_c).template reorder<"batch", "row", "column">());
    }
  }
};

// Of GEMM's four forms, the kernels lack the one in which only A lies along k. So that one is transposed.
template <class Product>
  requires requires(Product product) { product.c; }
constexpr auto tensors_of(const Product& product) {
  const auto a = AsMatrices<false>{}(product.a);
  const auto b = AsMatrices<false>{}(product.b);
  constexpr bool swaps = !is_computed<Plain<decltype(a)>> && vector_width_v<"column", decltype(a.view)> > 1 &&
                         vector_width_v<"row", decltype(b.view)> > 1;
  const auto operands = tuple(a, b);
  return own_tensors<Form::product>(get<swaps>(operands), get<!swaps>(operands), AsMatrices<swaps>{}(product.c),
                                    product.epilogue.seen_through(AsMatrices<swaps>{}), tuple());
}

}  // namespace pleat::detail
