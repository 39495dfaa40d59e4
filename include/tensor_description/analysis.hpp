// Four separate facts about a dimension: linear, always valid, contiguous and aligned. A "yes" can be relied on. A "no"
// may only mean that the analysis found no proof.
//
// Each query has two forms. Given a type, it is a constant and uses what the type shows. Given an object, it uses
// the dynamic values too.
#pragma once

#include "descriptor_class.hpp"

namespace pleat {
namespace detail {

template <int Rank>
struct Analysis {
  Array<Profile, Rank> dims;
  int64 origin = 0;  // Divides the offset of index zero.

  // The longest runs, a power of two up to `most`, that are linear and of one validity, at the dimension's end too.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int rigid_run(int position, int most) const {
    const Profile& along = dims[position];
    const int64 all = gcd(gcd(along.linear_run, along.valid_run), along.length.value);
    int run = 1;
    while (run * 2 <= most && all % (int64{run} * 2) == 0) run *= 2;
    return run;
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int vector_width(int position, int most) const {
    if (!dims[position].step.is(1)) return 1;
    int64 others = origin;
    for (int p = 0; p != Rank; ++p) {
      if (p != position) others = gcd(others, dims[p].alignment(1));
    }
    int width = rigid_run(position, most);
    while (gcd(others, dims[position].alignment(width)) % width != 0) width /= 2;
    return width;
  }
};

// A transform that says nothing of itself may send an index anywhere.
template <int Uppers, int Lowers>
PLEAT_HOST_DEVICE constexpr Profiles<Uppers> assume_the_worst(const Array<Profile, Lowers>& lowers, bool pads) {
  Profile worst{.length = {}, .linear_run = 1, .step = {}, .jump = 0, .valid_run = pads ? 1 : 0};
  for (const Profile& lower : lowers) {
    worst.jump = gcd(worst.jump, lower.alignment(1));
    if (lower.valid_run != 0) worst.valid_run = 1;
  }
  Profiles<Uppers> result{{}, worst.jump};
  for (Profile& upper : result.upper) upper = worst;
  return result;
}

PLEAT_HOST_DEVICE constexpr Profile with_length(Profile profile, Known length) {
  profile.length = length;
  if (length.is(1) && profile.linear_run != 0) profile.step = {0, true};
  if (length.exact && profile.linear_run >= length.value) profile.linear_run = 0;
  if (profile.linear_run == 1) profile.step = {};
  return profile;
}

template <Seeing Sees, class AnyLink, int N>
PLEAT_HOST_DEVICE constexpr void analyse_link(const AnyLink& link, const Array<Known, N>& lengths,
                                              Array<Profile, N>& all, int64& origin) {
  constexpr auto ids = AnyLink::upper_ids();
  Profiles<ids.size> found;
  if constexpr (requires { link.transform.template analyse<Sees>(AnyLink::lowers(all), AnyLink::uppers(lengths)); }) {
    found = link.transform.template analyse<Sees>(AnyLink::lowers(all), AnyLink::uppers(lengths));
  } else if constexpr (requires { AnyLink::Transform::moves_runs_of; }) {
    static_assert(AnyLink::lower_count == 1 && ids.size == 1, "Only a transform of one dimension can move runs.");
    found = moved_in_runs(AnyLink::lowers(all)[0], AnyLink::Transform::moves_runs_of,
                          makes_padding<typename AnyLink::Transform>);
  } else {
    found = assume_the_worst<ids.size>(AnyLink::lowers(all), makes_padding<typename AnyLink::Transform>);
  }
  for (int i = 0; i != ids.size; ++i) all[ids[i]] = with_length(found.upper[i], lengths[ids[i]]);
  origin = gcd(origin, found.origin);
}

template <Seeing Sees, class AnyGraph, int... Id, int... L>
PLEAT_HOST_DEVICE constexpr auto analyse(const AnyGraph& graph, Sequence<Id...>, Sequence<L...>) {
  const Array<Known, AnyGraph::size> lengths{known<Sees>(graph.template length<Id>())...};
  Array<Profile, AnyGraph::size> all{};
  all[0] = Profile{.length = lengths[0], .linear_run = 0, .step = {1, true}, .jump = 0, .valid_run = 0};
  Analysis<AnyGraph::rank> result{};
  (analyse_link<Sees>(get<L>(graph.links), lengths, all, result.origin), ...);
  for (int p = 0; p != AnyGraph::rank; ++p) result.dims[p] = all[AnyGraph::visible()[p]];
  return result;
}

template <Seeing Sees = Seeing::values, class AnyGraph>
PLEAT_HOST_DEVICE constexpr Analysis<AnyGraph::rank> analyse(const Descriptor<AnyGraph>& descriptor) {
  return analyse<Sees>(descriptor.graph, Iota<AnyGraph::size>{}, Iota<AnyGraph::link_count>{});
}

template <class View>
inline constexpr auto static_analysis = analyse<Seeing::types>(View{});

template <Name N, class View>
inline constexpr Profile static_profile = static_analysis<Plain<View>>.dims[Plain<View>::template position<+N>()];

// What a static step along a dimension adds to the offset, if the type shows it.
template <class View, int Position>
inline constexpr bool has_static_step =
    static_analysis<View>.dims[Position].linear_run == 0 && static_analysis<View>.dims[Position].step.exact;

}  // namespace detail

// Each step along the dimension adds the same to the offset, between valid indices.
template <Name N, class View>
inline constexpr bool is_linear_v = detail::static_profile<N, View>.linear_run == 0;
template <Name N, class View>
PLEAT_HOST_DEVICE constexpr bool is_linear(const View& view) {
  return detail::analyse(view).dims[View::template position<+N>()].linear_run == 0;
}

// No step along the dimension leads into padding or out of it.
template <Name N, class View>
inline constexpr bool is_always_valid_v = detail::static_profile<N, View>.valid_run == 0;
template <Name N, class View>
PLEAT_HOST_DEVICE constexpr bool is_always_valid(const View& view) {
  return detail::analyse(view).dims[View::template position<+N>()].valid_run == 0;
}

// The widest vector along the dimension, a power of two up to Most. Every such run that starts at a multiple of the
// width is contiguous, aligned to the width, and all valid or all padding.
template <Name N, class View, int Most = 16>
inline constexpr int vector_width_v =
    detail::static_analysis<detail::Plain<View>>.vector_width(detail::Plain<View>::template position<+N>(), Most);
template <Name N, class View>
PLEAT_HOST_DEVICE constexpr int vector_width(const View& view, int most = 16) {
  return detail::analyse(view).vector_width(View::template position<+N>(), most);
}

template <class Index, int64 Fixed>
struct SplitOffset {
  Index run_time;
  static constexpr Constant<Fixed> compile_time{};
};

namespace detail {

template <class View, int... P, int64... Deltas>
PLEAT_HOST_DEVICE constexpr auto split_offset(const View& view, typename View::Indices index, Sequence<P...>,
                                              Constant<Deltas>... deltas) {
  constexpr int64 fixed =
      (0 + ... + (has_static_step<View, P> ? static_analysis<View>.dims[P].step.value * Deltas : 0));
  ((index[P] += has_static_step<View, P> ? 0 : value_of(deltas)), ...);
  return SplitOffset<typename View::Index, fixed>{view.offset(index)};
}

}  // namespace detail

// The offset of index + deltas, in two parts. Deltas along linear dimensions with static strides go to the
// compile-time part, which can be an instruction's immediate. The run-time part's index must be valid too.
template <class View, int64... Deltas>
PLEAT_HOST_DEVICE constexpr auto split_offset(const View& view, typename View::Indices index,
                                              Constant<Deltas>... deltas) {
  static_assert(sizeof...(Deltas) == View::rank, "A split offset takes one delta for each dimension.");
  return detail::split_offset(view, index, detail::Iota<View::rank>{}, deltas...);
}

}  // namespace pleat
