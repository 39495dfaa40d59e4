// The rules on names. A broken rule is one static_assert, in a class whose argument is the name at fault.
//
// A compiler's message spells out the types of every template on the way to the error. So a fault is found in silence,
// and reported from the call that the user made. The descriptor that results is `Mistaken`, and takes every later call
// in silence, so that no errors follow from the first.
#pragma once

#include "graph.hpp"

namespace pleat::detail {

using Mistaken = Graph<Sequence<0>, Tuple<Dim<Label<>, Constant<1>>>, Tuple<>>;

template <Name>
inline constexpr bool acceptable = false;

template <Name Unknown>
struct UnknownDimension {
  PLEAT_SHOW(Unknown.text);
  static_assert(acceptable<Unknown>, "The descriptor has no dimension of this name.");
};

template <Name Repeated>
struct DimensionUsedTwice {
  PLEAT_SHOW(Repeated.text);
  static_assert(acceptable<Repeated>, "This dimension is used twice in one transform.");
};

template <Name Taken>
struct NameTaken {
  PLEAT_SHOW(Taken.text);
  static_assert(acceptable<Taken>, "Two dimensions would have this name.");
};

struct AlreadyReported {};

// It names a report, which stays silent until something needs its definition. The look-up of a call's name does.
template <class Report>
struct Fault {};
using NoFault = Fault<void>;

template <class AnyFault>
inline constexpr bool is_fault = !same<AnyFault, NoFault>;

template <class... Faults>
struct FirstOf {
  using Type = NoFault;
};
template <class First, class... Later>
struct FirstOf<First, Later...> {
  using Type = Choose<is_fault<First>, First, typename FirstOf<Later...>::Type>;
};
template <class... Faults>
using FirstFault = typename FirstOf<Faults...>::Type;

// Stops the build, and gives the compiler a value to go on with.
template <class Result, class Report>
PLEAT_HOST_DEVICE constexpr auto reported(Fault<Report> /*fault*/) {
  static_cast<void>(Report{});
  return Result{};
}

// Stops the build where it is destroyed. As a call's result, that is on the user's own line, so the message spells out
// none of the arguments' types.
template <class AnyFault>
struct Refused {
  PLEAT_HOST_DEVICE ~Refused() { detail::reported<int>(AnyFault{}); }
};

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

// What keeps the dimensions `Used` from giving way to dimensions named `Made`.
template <class AnyGraph, class... Used, class... Made>
PLEAT_HOST_DEVICE constexpr auto fault_in_names(LabelList<Used...>, LabelList<Made...> = {}) {
  constexpr int unknown = first_true({(AnyGraph::template position<Used>() < 0)..., true});
  constexpr int repeated = first_true({(occurrences<Used, Used...> > 1)..., true});
  constexpr int taken = first_true({(occurrences<Made, Made...> > 1 ||
                                     (AnyGraph::template position<Made>() >= 0 && occurrences<Made, Used...> == 0))...,
                                    true});
  constexpr int used = sizeof...(Used);
  constexpr int made = sizeof...(Made);
  if constexpr (same<AnyGraph, Mistaken>) {
    return Fault<AlreadyReported>{};
  } else if constexpr (unknown < used) {
    return Fault<UnknownDimension<TypeAt<unknown, Tuple<Used...>>::name>>{};
  } else if constexpr (repeated < used) {
    return Fault<DimensionUsedTwice<TypeAt<repeated, Tuple<Used...>>::name>>{};
  } else if constexpr (taken < made) {
    return Fault<NameTaken<TypeAt<taken, Tuple<Made...>>::name>>{};
  } else {
    return NoFault{};
  }
}

}  // namespace pleat::detail
