// What happens to a sum between its last product and its rounding.
#pragma once

#include "../../utility/array.hpp"
#include "../../utility/convert.hpp"
#include "../../utility/member.hpp"
#include "../../utility/tuple.hpp"
#include "../../utility/unset.hpp"
#include "../copy/indices.hpp"

namespace pleat {

namespace concepts {

PLEAT_MEMBER_CONCEPT(apply);
PLEAT_MEMBER_CONCEPT(seen_through);

// apply(sums, reader) changes a thread's sums, and reader.read(tensor) gives another tensor's elements at the same
// places, or reader.write(tensor, values) stores them. seen_through(builder) is the epilogue with builder(tensor) for
// each of its tensors, in order.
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

template <class AnyTensor>
struct Written {
  AnyTensor tensor;
};

// Within an epilogue, a tensor in global memory is written unless its elements are const.
template <class Extra>
PLEAT_HOST_DEVICE constexpr Extra as_extra(const Extra& extra) {
  return extra;
}
template <class T, class View>
PLEAT_HOST_DEVICE constexpr Tensor<const T, View> as_extra(const Tensor<T, View>& read) {
  return {read.data, read.view};
}
template <class AnyTensor>
PLEAT_HOST_DEVICE constexpr AnyTensor as_extra(const Written<AnyTensor>& extra) {
  return extra.tensor;
}

template <class Extra>
inline constexpr bool is_written = !is_read_only<Extra> && !is_shared<Extra>;

template <class Functor, class Indices, class... Extras>
struct Fused;

template <class Functor, int... I, class... Extras>
struct Fused<Functor, Sequence<I...>, Extras...> {
  static constexpr int tensors = sizeof...(Extras);
  Unset<Functor> functor;
  Tuple<Extras...> extras;

  template <class Sums, class Reader>
  PLEAT_DEVICE void apply(Sums& sums, const Reader& reader) const {
    apply_with(sums, reader, before<Sums>(get<I>(extras), reader)...);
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
    functor.copy(other.functor);
    ((item<I>(extras).data = get<I>(other.extras).data), ...);
  }

 private:
  template <class Sum, int N, class Reader, class... Values>
  PLEAT_DEVICE void apply_with(Array<Sum, N>& sums, [[maybe_unused]] const Reader& reader, Values&&... values) const {
    PLEAT_UNROLL
    for (int i = 0; i < N; ++i) sums[i] = functor.value(sums[i], argument<Sum, Extras>(values, i)...);
    (after(get<I>(extras), reader, values), ...);
  }

  template <class Sums, class Extra, class Reader>
  PLEAT_DEVICE static auto before([[maybe_unused]] const Extra& extra, [[maybe_unused]] const Reader& reader) {
    if constexpr (is_written<Extra>) {
      return Sums{};
    } else {
      return reader.read(extra);
    }
  }

  template <class Sum, class Extra, class Values>
  PLEAT_DEVICE static decltype(auto) argument(Values& values, int i) {
    if constexpr (is_written<Extra>) {
      return values[i];
    } else {
      return argument_of<Sum>(values[i]);
    }
  }

  template <class Extra, class Reader, class Values>
  PLEAT_DEVICE static void after([[maybe_unused]] const Extra& extra, [[maybe_unused]] const Reader& reader,
                                 [[maybe_unused]] const Values& values) {
    if constexpr (is_written<Extra>) reader.write(extra, values);
  }
};

// A template could not be tried without instantiating it.
template <class Functor, class... Extras>
concept TakesOtherArguments =
    requires { &Functor::operator(); } && !requires(const Functor& functor, Choose<true, float, Extras>... values) {
      functor(0.F, values...);
    } && !requires(const Functor& functor, Choose<true, int32, Extras>... values) { functor(0, values...); };

}  // namespace detail

// For fuse(): a second output, with the result's dimensions. The functor gets a reference to its element, in the sum's
// type, and sets that.
template <class T, class View>
PLEAT_HOST_DEVICE constexpr detail::Written<Tensor<T, View>> written(const Tensor<T, View>& output) {
  static_assert(!detail::is_read_only<Tensor<T, View>>, "This tensor is written, so its pointer must not be const.");
  return {output};
}

// The epilogue functor(sum, extra...), where each extra is the element of a tensor at the sum's own index, converted to
// the sum's type. An extra tensor has the result's dimensions; for a convolution it may also have "c" alone.
template <class Functor, class... Extras>
PLEAT_HOST_DEVICE constexpr auto fuse(const Functor& functor, const Extras&... extras) {
  return detail::Fused<Functor, detail::Iota<sizeof...(Extras)>, decltype(detail::as_extra(extras))...>{
      detail::Unset<Functor>(functor), detail::tuple(detail::as_extra(extras)...)};
}
template <class Functor, class... Extras>
  requires detail::TakesOtherArguments<Functor, Extras...>
PLEAT_HOST_DEVICE constexpr NoEpilogue fuse(const Functor&, const Extras&...) {
  static_assert(sizeof(Functor) == 0, "The functor must be const, and take the sum and an element of each tensor.");
  return {};
}

}  // namespace pleat
