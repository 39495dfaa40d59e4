// result = functor(inputs...), element by element. Dimensions are matched by name, so each tensor has any layout.
#pragma once

#include "../../tensor_description/graft.hpp"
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

template <class Map, class Result, class... Inputs>
PLEAT_HOST_DEVICE constexpr auto mapping(const Map& map, const Result& result, const Inputs&... inputs) {
  return Mapping<Map, Result, decltype(inputs.seen_as(shaped_like(inputs.view, result.view)))...>{
      map, result, tuple(inputs.seen_as(shaped_like(inputs.view, result.view))...)};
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
