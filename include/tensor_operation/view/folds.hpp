// Neighbouring outputs as more filters.
//
// A layer with few filters gathers as much as any other, for a product that is mostly padding. So a few neighbouring
// outputs become one, with a filter each: the old one, moved along within a larger. That takes the phases of a strided
// data gradient in one pass, too.
#pragma once

#include "convolution_matrices.hpp"

namespace pleat::detail {

// Along one axis, `members` outputs become one. At the larger filter's tap t, member i has the old filter's tap
// first_tap + i * member_step + t * tap_step, or a zero if there is none.
struct Fold {
  int members;
  int taps;
  int first_tap;
  int member_step;
  int tap_step;
};

template <class AxisLabel>
using MemberLabel = typename AxisLabel::template Suffixed<'_', 'i'>;

template <class AxisLabel, class View>
PLEAT_HOST_DEVICE constexpr auto with_members(const View& target, int members) {
  const int length = target.template length<AxisLabel::name>();
  const int folds = ceil_div(length, members);
  return target.template pad<AxisLabel::name>(0_c, folds * members - length)
      .template unmerge<AxisLabel::name>(dim<AxisLabel::name>(folds), dim<MemberLabel<AxisLabel>::name>(members));
}

template <class View>
PLEAT_HOST_DEVICE constexpr auto folded_target(const View& target, const Fold& down, const Fold& across) {
  return with_members<Label<'w'>>(with_members<Label<'h'>>(target, down.members), across.members)
      .template merge<"c", "c", "h_i", "w_i">();
}

template <class View>
PLEAT_HOST_DEVICE constexpr auto folded_bias(const View& bias, const Fold& down, const Fold& across) {
  return bias.template broadcast<"i">(down.members * across.members).template merge<"c", "c", "i">();
}

template <class AxisLabel, class View>
PLEAT_HOST_DEVICE constexpr auto with_larger_filter(const View& filter, const Fold& fold) {
  const int by_members = (fold.members - 1) * fold.member_step;
  const int by_taps = (fold.taps - 1) * fold.tap_step;
  const int left = greater(-fold.first_tap - lesser(by_members, 0) - lesser(by_taps, 0), 0);
  const int end = fold.first_tap + greater(by_members, 0) + greater(by_taps, 0) + 1;
  return filter.template pad<AxisLabel::name>(left, greater(end - filter.template length<AxisLabel::name>(), 0))
      .template embed<AxisLabel::name>(fold.first_tap + left, term<AxisLabel::name>(fold.taps, fold.tap_step),
                                       term<MemberLabel<AxisLabel>::name>(fold.members, fold.member_step));
}

template <class View>
PLEAT_HOST_DEVICE constexpr auto folded_filter(const View& filter, const Fold& down, const Fold& across) {
  return with_larger_filter<Label<'w'>>(with_larger_filter<Label<'h'>>(filter, down), across)
      .template merge<"k", "k", "h_i", "w_i">();
}

}  // namespace pleat::detail
