// A flat tuple that stores nothing for empty elements, so a tuple of them is empty too.
//
// Each step of a descriptor's chain copies one. As an aggregate, it gives the compiler no calls to inline for that.
#pragma once

#include "traits.hpp"

namespace pleat::detail {

template <int I, class T, bool Empty = __is_empty(T)>
struct Slot {
  T item{};
};
template <int I, class T>
struct Slot<I, T, true> {
  constexpr Slot() = default;
  PLEAT_HOST_DEVICE constexpr explicit Slot(const T& /*value*/) {}
};

template <int I, class T>
PLEAT_HOST_DEVICE constexpr const T& get(const Slot<I, T, false>& slot) {
  return slot.item;
}
template <int I, class T>
PLEAT_HOST_DEVICE constexpr T get(const Slot<I, T, true>& /*slot*/) {
  return T{};
}

// The same, to be changed.
template <int I, class T>
PLEAT_HOST_DEVICE constexpr T& item(Slot<I, T, false>& slot) {
  return slot.item;
}

template <class Indices, class... Ts>
struct Slots;
template <int... I, class... Ts>
struct Slots<Sequence<I...>, Ts...> : Slot<I, Ts>... {};

template <class... Ts>
struct Tuple : Slots<Iota<sizeof...(Ts)>, Ts...> {
  static constexpr int size = sizeof...(Ts);
};

// J numbers the new items, on from the old ones.
template <int... I, class... Ts, int... J, class... More>
PLEAT_HOST_DEVICE constexpr Tuple<Ts..., More...> append([[maybe_unused]] const Slots<Sequence<I...>, Ts...>& items,
                                                         Sequence<J...>, const More&... more) {
  return {{static_cast<const Slot<I, Ts>&>(items)..., Slot<J, More>{more}...}};
}

template <class... Ts>
PLEAT_HOST_DEVICE constexpr Tuple<Ts...> tuple(const Ts&... items) {
  return append(Tuple<>{}, Iota<sizeof...(Ts)>{}, items...);
}

template <int I, class T, bool Empty>
PLEAT_HOST_DEVICE T slot_type(const Slot<I, T, Empty>*);
template <int I, class AnyTuple>
using TypeAt = decltype(slot_type<I>(static_cast<const AnyTuple*>(nullptr)));

}  // namespace pleat::detail
