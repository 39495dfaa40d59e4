// A flat tuple that stores nothing for empty elements, so a tuple of them is empty too.
#pragma once

#include "traits.hpp"

namespace pleat::detail {

template <int I, class T, bool Empty = __is_empty(T)>
struct Slot {
  T item{};
  constexpr Slot() = default;
  PLEAT_HOST_DEVICE constexpr explicit Slot(const T& value) : item(value) {}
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

struct FromItems {};

template <class Indices, class... Ts>
struct Slots;
template <int... I, class... Ts>
struct Slots<Sequence<I...>, Ts...> : Slot<I, Ts>... {
  constexpr Slots() = default;
  PLEAT_HOST_DEVICE constexpr explicit Slots(FromItems /*tag*/, const Ts&... items) : Slot<I, Ts>(items)... {}
};

template <class... Ts>
struct Tuple : Slots<Iota<sizeof...(Ts)>, Ts...> {
  using Slots<Iota<sizeof...(Ts)>, Ts...>::Slots;
  static constexpr int size = sizeof...(Ts);
};

template <class... Ts>
PLEAT_HOST_DEVICE constexpr Tuple<Ts...> tuple(const Ts&... items) {
  return Tuple<Ts...>(FromItems{}, items...);
}

template <int... I, class... Ts, class... More>
PLEAT_HOST_DEVICE constexpr Tuple<Ts..., More...> append(const Slots<Sequence<I...>, Ts...>& items,
                                                         const More&... more) {
  return Tuple<Ts..., More...>(FromItems{}, get<I>(items)..., more...);
}

template <int I, class T, bool Empty>
T slot_type(const Slot<I, T, Empty>*);
template <int I, class AnyTuple>
using TypeAt = decltype(slot_type<I>(static_cast<const AnyTuple*>(nullptr)));

}  // namespace pleat::detail
