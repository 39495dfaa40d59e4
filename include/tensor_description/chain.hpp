// Transforms as a value, which applies to any descriptor that has their dimensions.
//
//   constexpr auto framed = Chain{}.pad<"h">(1_c, 1_c).pad<"w">(1_c, 1_c);
//   const auto view = framed(image);
#pragma once

#include "descriptor.hpp"

namespace pleat {
namespace detail {

struct NoTransform {
  template <class View>
  PLEAT_HOST_DEVICE constexpr View operator()(const View& view) const {
    return view;
  }
};

// A call of one of Descriptor's members, which lacks only the descriptor.
template <class Member, class Labels, class Arguments>
struct PendingCall;
template <class Member, class... Labels, class... Arguments>
struct PendingCall<Member, LabelList<Labels...>, Tuple<Arguments...>> {
  Tuple<Arguments...> arguments;

  template <class View>
  PLEAT_HOST_DEVICE constexpr auto operator()(const View& view) const {
    return call(view, Iota<sizeof...(Arguments)>{});
  }

 private:
  template <class View, int... I>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto call(const View& view, Sequence<I...>) const {
    return Member::template call<Labels...>(view, get<I>(arguments)...);
  }
};

}  // namespace detail

template <class First = detail::NoTransform, class Next = detail::NoTransform>
struct Chain {
  First first{};
  Next next{};

  template <class View>
  PLEAT_HOST_DEVICE constexpr auto operator()(const View& view) const {
    return next(first(view));
  }

  // Another chain, or any function of a descriptor.
  template <class More>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Chain<Chain, More> then(const More& more) const {
    return {*this, more};
  }

  // NOLINTBEGIN(bugprone-macro-parentheses)
#define PLEAT_CHAINED(member)                                                                                 \
  struct Call_##member {                                                                                      \
    template <class... Labels, class View, class... Arguments>                                                \
    PLEAT_HOST_DEVICE static constexpr auto call(const View& view, const Arguments&... arguments) {           \
      return view.template member<Labels::name...>(arguments...);                                             \
    }                                                                                                         \
  };                                                                                                          \
  template <Name... Ns, class... Arguments>                                                                   \
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto member(Arguments... arguments) const {                       \
    using Labels = detail::LabelList<detail::LabelOf<Ns>...>;                                                 \
    using Call = typename Chain<>::Call_##member;                                                             \
    return then(detail::PendingCall<Call, Labels, detail::Tuple<Arguments...>>{detail::tuple(arguments...)}); \
  }
  PLEAT_CHAINED(rename)
  PLEAT_CHAINED(reorder)
  PLEAT_CHAINED(pad)
  PLEAT_CHAINED(pad_reflect)
  PLEAT_CHAINED(pad_replicate)
  PLEAT_CHAINED(pad_circular)
  PLEAT_CHAINED(slice)
  PLEAT_CHAINED(freeze)
  PLEAT_CHAINED(broadcast)
  PLEAT_CHAINED(merge)
  PLEAT_CHAINED(unmerge)
  PLEAT_CHAINED(embed)
  PLEAT_CHAINED(swizzle)
  PLEAT_CHAINED(modulo)
  PLEAT_CHAINED(lookup)
  PLEAT_CHAINED(transform)
  // NOLINTEND(bugprone-macro-parentheses)
#undef PLEAT_CHAINED
};

}  // namespace pleat
