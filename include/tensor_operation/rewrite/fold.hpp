// Neighbouring outputs as more filters.
//
// A layer with few filters gathers as much as any other, for a product that is mostly padding. So a few neighbouring
// outputs become one, with a filter each: the old one, moved along within a larger. That takes the phases of a strided
// data gradient in one pass, too.
#pragma once

#include "with.hpp"

namespace pleat {
namespace detail {

// Along one axis, `members` outputs become one. At the larger filter's tap t, member i has the old filter's tap
// first_tap + i * member_step + t * tap_step, or a zero if there is none.
struct FoldedAxis {
  int members;
  int taps;
  int first_tap;
  int member_step;
  int tap_step;
};

template <class AxisLabel>
using MemberLabel = typename AxisLabel::template Suffixed<'_', 'i'>;

template <class AxisLabel, class View>
constexpr auto with_members(const View& target, int members) {
  const int length = target.template length<AxisLabel::name>();
  const int folds = ceil_div(length, members);
  return target.template pad<AxisLabel::name>(0_c, folds * members - length)
      .template unmerge<AxisLabel::name>(dim<AxisLabel::name>(folds), dim<MemberLabel<AxisLabel>::name>(members));
}

template <class AxisLabel, class View>
constexpr auto with_larger_filter(const View& filter, const FoldedAxis& fold) {
  const int by_members = (fold.members - 1) * fold.member_step;
  const int by_taps = (fold.taps - 1) * fold.tap_step;
  const int left = greater(-fold.first_tap - lesser(by_members, 0) - lesser(by_taps, 0), 0);
  const int end = fold.first_tap + greater(by_members, 0) + greater(by_taps, 0) + 1;
  return filter.template pad<AxisLabel::name>(left, greater(end - filter.template length<AxisLabel::name>(), 0))
      .template embed<AxisLabel::name>(fold.first_tap + left, term<AxisLabel::name>(fold.taps, fold.tap_step),
                                       term<MemberLabel<AxisLabel>::name>(fold.members, fold.member_step));
}

}  // namespace detail

struct Fold {
  static constexpr bool changes_filter = true;
  static constexpr int columns = 32;  // It fills up to so many.

  static constexpr const char* name(Role /*role*/) { return "_folded"; }

  static constexpr Objection fit(const Task& task) {
    bool regular = task.role() == Role::correlation && task.rank == 2 && task.inner == 1 && task.bundle == 1;
    for (const TaskAxis& axis : task.axes)
      regular &= axis.dilation == 1 && axis.pad < axis.taps && axis.taps <= 32 && axis.stride <= axis.taps;
    if (task.slices > 1 && task.batch == 1) return "Each band of an image would need a filter of its own.";
    if (!regular) return "It takes only small filters over two axes, which skip no pixel.";
    return task.filters * detail::greater<int64>(task.phases(), 2) <= columns ? nullptr
                                                                              : "There are too many filters to fold.";
  }

  static constexpr Task rewrite(const Task& own) {
    const bool backward = own.form == Form::backward;
    Task task = own;
    task.form = Form::forward;
    for (int a = 1; a < 3; ++a) {
      const detail::FoldedAxis fold = along(own, a);
      TaskAxis& axis = task.axes[a];
      if (backward) axis.pad = (fold.first_tap - axis.pad) / axis.stride;
      axis.stride = backward ? fold.members / axis.stride : fold.members * axis.stride;
      axis.target = detail::ceil_div(axis.target, fold.members);
      axis.taps = fold.taps;
      task.filters *= fold.members;
    }
    task.target = ActivationStrides{.strided = false};
    task.filter.strided = false;
    task.filter.orders = {};
    return task;
  }

  template <Promise P, class... Parts>
  static constexpr auto rewrite(const Problem<P, Parts...>& problem) {
    using namespace detail;
    const FoldedAxis down = along(problem.task, 1);
    const FoldedAxis across = along(problem.task, 2);
    const auto folded = [&]<class AnyTensor>(const AnyTensor& result) {
      if constexpr (AnyTensor::View::rank == 1) {
        return result.seen_as(
            result.view.template broadcast<"i">(down.members * across.members).template merge<"c", "c", "i">());
      } else {
        return result.seen_as(
            with_members<Label<'w'>>(with_members<Label<'h'>>(result.view, down.members), across.members)
                .template merge<"c", "c", "h_i", "w_i">());
      }
    };
    const auto own = problem.described_filter();
    const auto filter =
        own.seen_as(with_larger_filter<Label<'w'>>(with_larger_filter<Label<'h'>>(own.view, down), across)
                        .template merge<"k", "k", "h_i", "w_i">());
    return problem_of<P>(rewrite(problem.task), problem.source, WithZeros<Plain<decltype(filter)>>{filter},
                         folded(problem.described_target()), problem.epilogue.seen_through(folded));
  }

 private:
  // A data gradient's members are whole rounds of its phases. Across, more than one round would spoil the shifts.
  static constexpr detail::FoldedAxis along(const Task& task, int a) {
    const TaskAxis& axis = task.axes[a];
    const int64 rounds = a == 2 ? 1 : detail::lesser(columns / (task.filters * task.phases()), task.positions(1));
    const auto stride = static_cast<int>(axis.stride);
    const auto taps = static_cast<int>(axis.taps);
    const auto pad = static_cast<int>(axis.pad);
    const int members = static_cast<int>(rounds) * (task.form == Form::backward ? stride : 1);
    if (task.form != Form::backward) return {members, (members - 1) * stride + taps, 0, -stride, 1};
    const int before = (taps - 1 - pad) / stride;
    return {members, before + (members - 1 + pad) / stride + 1, pad + before * stride, 1, -stride};
  }
};

}  // namespace pleat
