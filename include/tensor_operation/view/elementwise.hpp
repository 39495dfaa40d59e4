// result = functor(inputs...), element by element. Dimensions are matched by name, so each tensor has any layout.
#pragma once

#include "../../utility/convert.hpp"
#include "../copy/tensor.hpp"

namespace pleat {
namespace detail {

// Its tensors have the same dimensions, in the same order. Map turns a thread's registers of each input into those of
// the result.
template <class Map, class Result, class... Inputs>
struct Mapping {
  Map map;
  Result result;
  Tuple<Inputs...> inputs;
};

// A Map that calls a functor for each element, in float or int32.
template <class Functor>
struct EachElement {
  Functor functor;

  template <template <class> class Output, class... Values>
  [[nodiscard]] PLEAT_DEVICE auto apply(const Values&... values) const {
    Output<decltype(functor(widened(values[0])...))> results{};
    PLEAT_UNROLL
    for (int i = 0; i < results.vector_count; ++i) results.set(i, functor(widened(values[i])...));
    return results;
  }

 private:
  template <class T>
  PLEAT_DEVICE static Accumulator<T> widened(T element) {
    return convert<Accumulator<T>>(element);
  }
};

// A Map that keeps every bit.
struct Unchanged {
  template <template <class> class Output, class Values>
  [[nodiscard]] PLEAT_DEVICE Values apply(const Values& values) const {
    return values;
  }
};

template <class View, int Id>
using LabelAt = typename View::Graph::template DimAt<Id>::Label;

// The view with each of the model's dimensions: those that it lacked are broadcast.
template <class View, class Model>
PLEAT_HOST_DEVICE constexpr View widened_to(const View& view, const Model& /*model*/, Sequence<> /*ids*/) {
  return view;
}

template <class View, class Model, int Id, int... Rest>
PLEAT_HOST_DEVICE constexpr auto widened_to(const View& view, const Model& model, Sequence<Id, Rest...> /*ids*/) {
  using Label = LabelAt<Model, Id>;
  const auto length = model.graph.template length<Id>();
  if constexpr (View::Graph::template position<Label>() < 0) {
    return widened_to(view.template broadcast<Label::name>(length), model, Sequence<Rest...>{});
  } else {
    const auto own = view.template length<Label::name>();
    PLEAT_REQUIRE(equal(own, length), "An input and the result must agree on the length of each dimension they share",
                  text_of<Label>(), own, length);
    return widened_to(view, model, Sequence<Rest...>{});
  }
}

template <class Input, class Model, int... Id>
PLEAT_HOST_DEVICE constexpr auto lined_up(const Input& input, const Model& model, Sequence<Id...> ids) {
  const auto view = widened_to(input.view, model, ids);
  static_assert(view.rank == Model::rank, "An input must have no dimension that the result lacks.");
  return input.seen_as(view.template reorder<LabelAt<Model, Id>::name...>());
}

template <class Map, class Result, class... Inputs>
PLEAT_HOST_DEVICE constexpr auto mapping(const Map& map, const Result& result, const Inputs&... inputs) {
  using Ids = typename Result::View::Graph::VisibleIds;
  return Mapping<Map, Result, decltype(lined_up(inputs, result.view, Ids{}))...>{
      map, result, tuple(lined_up(inputs, result.view, Ids{})...)};
}

}  // namespace detail

// An input repeats along each of the result's dimensions that it lacks. The functor takes a float for each input, or an
// int32 for one of integers, and what it returns is rounded to the result's type.
template <class Functor, class Result, class... Inputs>
PLEAT_HOST_DEVICE constexpr auto elementwise(const Functor& functor, const Result& result, const Inputs&... inputs) {
  return detail::mapping(detail::EachElement<Functor>{functor}, result, inputs...);
}

// A change of layout, and of type if the two differ.
template <class From, class To>
PLEAT_HOST_DEVICE constexpr auto conversion(const From& from, const To& to) {
  return detail::mapping(detail::Unchanged{}, to, from);
}

}  // namespace pleat
