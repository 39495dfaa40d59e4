// The rules on names. A broken rule is one static_assert, in a template whose argument is the name at fault. The
// descriptor that results is `Mistaken`, and takes every later call in silence, so that no errors follow from the
// first.
#pragma once

#include "graph.hpp"

namespace pleat::detail {

using Mistaken = Graph<Sequence<0>, Tuple<Dim<Label<>, Constant<1>>>, Tuple<>>;

template <Name>
inline constexpr bool acceptable = false;

template <Name Unknown>
PLEAT_HOST_DEVICE constexpr auto unknown_dimension() {
  static_assert(acceptable<Unknown>, "The descriptor has no dimension of this name.");
}

template <Name Repeated>
PLEAT_HOST_DEVICE constexpr auto dimension_used_twice() {
  static_assert(acceptable<Repeated>, "This dimension is used twice in one transform.");
}

template <Name Taken>
PLEAT_HOST_DEVICE constexpr auto name_taken() {
  static_assert(acceptable<Taken>, "Two dimensions would have this name.");
}

template <class Wanted, class... Among>
inline constexpr int occurrences = (0 + ... + int{same<Wanted, Among>});

template <int N>
PLEAT_HOST_DEVICE constexpr int first_true(const bool (&flags)[N]) {
  int i = 0;
  while (!flags[i]) ++i;
  return i;
}

template <class... Labels>
struct LabelList {};

// Whether the dimensions `Used` can give way to dimensions named `Made`. Call it directly: each template in between
// adds three lines to clang's message.
template <class AnyGraph, class... Used, class... Made>
PLEAT_HOST_DEVICE constexpr auto names_hold(LabelList<Used...>, LabelList<Made...> = {}) {
  constexpr int unknown = first_true({(AnyGraph::template position<Used>() < 0)..., true});
  constexpr int repeated = first_true({(occurrences<Used, Used...> > 1)..., true});
  constexpr int taken = first_true({(occurrences<Made, Made...> > 1 ||
                                     (AnyGraph::template position<Made>() >= 0 && occurrences<Made, Used...> == 0))...,
                                    true});
  constexpr int used = sizeof...(Used);
  constexpr int made = sizeof...(Made);
  if constexpr (same<AnyGraph, Mistaken>) {
    return false;
  } else if constexpr (unknown < used) {
    unknown_dimension<TypeAt<unknown, Tuple<Used...>>::name>();
    return false;
  } else if constexpr (repeated < used) {
    dimension_used_twice<TypeAt<repeated, Tuple<Used...>>::name>();
    return false;
  } else if constexpr (taken < made) {
    name_taken<TypeAt<taken, Tuple<Made...>>::name>();
    return false;
  } else {
    return true;
  }
}

}  // namespace pleat::detail
