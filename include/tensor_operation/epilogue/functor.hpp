// What happens to a sum between its last product and its rounding.
#pragma once

#include "../../utility/array.hpp"
#include "../../utility/convert.hpp"
#include "../../utility/member.hpp"
#include "../../utility/tuple.hpp"

namespace pleat {

namespace concepts {

PLEAT_MEMBER_CONCEPT(apply);
PLEAT_MEMBER_CONCEPT(seen_through);

// apply(sums, reader) changes a thread's sums, and reader.read(tensor) gives another tensor's elements at the same
// places. seen_through(builder) is the epilogue with builder(tensor) for each of its tensors, in order.
template <class E>
concept Epilogue = requires(const E& epilogue) {
  E::tensors;
  requires has_apply<E>;
  requires has_seen_through<E>;
  epilogue.is_identity();  // It lets a kernel skip the epilogue.
};

}  // namespace concepts

struct NoEpilogue {
  static constexpr int tensors = 0;

  template <class Sums, class Reader>
  PLEAT_DEVICE void apply(Sums& /*sums*/, const Reader& /*reader*/) const {}

  template <class Builder>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr NoEpilogue seen_through(const Builder& /*builder*/) const {
    return {};
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr bool is_identity() const { return true; }
};

namespace detail {

// A value that can be left unset, so that a kernel can be a constant though its functor is not.
template <class T>
union Unset {
  char none;
  T value;

  PLEAT_HOST_DEVICE constexpr Unset() : none() {}
  PLEAT_HOST_DEVICE constexpr explicit Unset(const T& given) : value(given) {}
};

template <class Functor, class Indices, class... Extras>
struct Fused;

template <class Functor, int... I, class... Extras>
struct Fused<Functor, Sequence<I...>, Extras...> {
  static constexpr int tensors = sizeof...(Extras);
  Unset<Functor> functor;
  Tuple<Extras...> extras;

  template <class Sums, class Reader>
  PLEAT_DEVICE void apply(Sums& sums, [[maybe_unused]] const Reader& reader) const {
    apply_with(sums, reader.read(get<I>(extras))...);
  }

  PLEAT_CALLS_ITS_CALLER
  template <class Builder>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto seen_through([[maybe_unused]] const Builder& builder) const {
    return Fused<Functor, Sequence<I...>, decltype(builder(get<I>(extras)))...>{
        functor, {{Slot<I, decltype(builder(get<I>(extras)))>{builder(get<I>(extras))}...}}};
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr bool is_identity() const { return false; }

  // The other's functor and pointers.
  template <class Other>
  PLEAT_HOST_DEVICE void take_from(const Other& other) {
    __builtin_memcpy(static_cast<void*>(&functor), &other.functor, sizeof(functor));
    ((static_cast<Slot<I, Extras>&>(extras).item.data = get<I>(other.extras).data), ...);
  }

 private:
  template <class Sum, int N, class... Values>
  PLEAT_DEVICE void apply_with(Array<Sum, N>& sums, const Values&... values) const {
    PLEAT_UNROLL
    for (int i = 0; i < N; ++i) sums[i] = functor.value(sums[i], convert<Sum>(values[i])...);
  }
};

}  // namespace detail

// The epilogue functor(sum, extra...), where each extra is the element of a tensor at the sum's own index, converted to
// the sum's type. An extra tensor has the result's dimensions; for a convolution it may also have "c" alone.
template <class Functor, class... Extras>
PLEAT_HOST_DEVICE constexpr auto fuse(const Functor& functor, const Extras&... extras) {
  return detail::Fused<Functor, detail::Iota<sizeof...(Extras)>, Extras...>{detail::Unset<Functor>(functor),
                                                                            detail::tuple(extras...)};
}

}  // namespace pleat
