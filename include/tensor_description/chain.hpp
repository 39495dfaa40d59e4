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

}  // namespace detail

template <class First = detail::NoTransform, class Next = detail::NoTransform>
struct Chain;

namespace detail {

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

// A function of the user's own reports for itself.
template <class View, class Step>
PLEAT_HOST_DEVICE NoFault fault_in_step(const Step& step);
template <class View, class Member, class Labels, class Arguments>
PLEAT_HOST_DEVICE constexpr auto fault_in_step(const PendingCall<Member, Labels, Arguments>& /*step*/) {
  return fault_in_names<typename View::Graph>(Member::used(Labels{}));
}
template <class View, class First, class Next>
PLEAT_HOST_DEVICE constexpr auto fault_in_step(const Chain<First, Next>& /*step*/) {
  using Earlier = decltype(fault_in_step<View>(some<First>()));
  if constexpr (is_fault<Earlier>) {
    return Earlier{};
  } else {
    return decltype(fault_in_step<decltype(some<First>()(some<View>()))>(some<Next>())){};
  }
}

// Which of a call's names are those of old dimensions.
template <class... All>
PLEAT_HOST_DEVICE constexpr LabelList<All...> all_names(LabelList<All...>) {
  return {};
}
template <class First, class... Rest>
PLEAT_HOST_DEVICE constexpr LabelList<First> first_name(LabelList<First, Rest...>) {
  return {};
}
template <class First, class... Rest>
PLEAT_HOST_DEVICE constexpr LabelList<Rest...> later_names(LabelList<First, Rest...>) {
  return {};
}

}  // namespace detail

template <class First, class Next>
struct Chain {
  First first{};
  Next next{};

  template <class View>
  PLEAT_HOST_DEVICE constexpr auto operator()(const View& view) const {
    using Wrong = decltype(detail::fault_in_step<View>(*this));
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Descriptor<detail::Mistaken>>(Wrong{});
    } else {
      return next(first(view));
    }
  }

  // Another chain, or any function of a descriptor.
  template <class More>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Chain<Chain, More> then(const More& more) const {
    return {*this, more};
  }

  // NOLINTBEGIN(bugprone-macro-parentheses)
#define PLEAT_CHAINED(member, old_names)                                                                      \
  struct Call_##member {                                                                                      \
    template <class Labels>                                                                                   \
    PLEAT_HOST_DEVICE static constexpr auto used(Labels labels) {                                             \
      return detail::old_names(labels);                                                                       \
    }                                                                                                         \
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
  PLEAT_CHAINED(rename, first_name)
  PLEAT_CHAINED(reorder, all_names)
  PLEAT_CHAINED(pad, all_names)
  PLEAT_CHAINED(pad_reflect, all_names)
  PLEAT_CHAINED(pad_replicate, all_names)
  PLEAT_CHAINED(pad_circular, all_names)
  PLEAT_CHAINED(slice, all_names)
  PLEAT_CHAINED(freeze, all_names)
  PLEAT_CHAINED(broadcast, later_names)
  PLEAT_CHAINED(merge, later_names)
  PLEAT_CHAINED(unmerge, all_names)
  PLEAT_CHAINED(embed, all_names)
  PLEAT_CHAINED(swizzle, all_names)
  PLEAT_CHAINED(modulo, all_names)
  PLEAT_CHAINED(lookup, all_names)
  PLEAT_CHAINED(transform, all_names)
  // NOLINTEND(bugprone-macro-parentheses)
#undef PLEAT_CHAINED
};

}  // namespace pleat
