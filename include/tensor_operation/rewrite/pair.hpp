// Pairs of neighbouring pixels as more channels, for the weight gradient of a stem.
//
// With few channels, an image has no vectors to read. But where a filter moves by an even stride, two neighbouring
// taps always meet the same aligned pair of pixels. So each pair becomes one pixel, whose channels come in blocks: both
// pixels of one channel in NCHW, and both pixels of all channels in NHWC.
#pragma once

#include "../problem/vectors.hpp"
#include "with.hpp"

namespace pleat {

namespace detail {

template <class Index, class Promised, class Axes>
constexpr auto in_blocks_of_pairs(Task paired, const Task& own, Axes axes) {
  const int64 size = paired.source.axes[2];
  const int64 blocks = paired.channels / size;
  const int64 apart = own.source.axes[2] == 1 ? own.source.c : 0;
  paired.channels = (blocks - 1) * apart + size;  // The memory that the blocks span.
  constexpr int pair = Promised::vector;
  return activations_view<Index, Promised>(paired, Side::source(), axes)
      .template embed<"c">(term<"c_block">(number<Index>(blocks), number<Index, pair>(apart)),
                           term<"c">(divisor(number<Index, pair>(size)), 1_c));
}

}  // namespace detail

struct Pair {
  static constexpr bool changes_filter = true;
  static constexpr int source_vector = 2;

  static constexpr const char* name(Role /*role*/) { return "_paired"; }

  static constexpr Objection fit(const Task& task) {
    using namespace detail;
    const TaskAxis& across = task.axes[2];
    if (task.form != Form::weight_gradient || task.groups * task.bundle != 1 || task.inner != 1 ||
        across.stride % 2 != 0 || across.dilation != 1)
      return "It takes only one group's weight gradient, with an even stride and no dilation along the last axis.";
    const int64 pixel = task.source.axes[2];
    const bool blocks = task.source.strided && (pixel == 1 || (pixel == task.channels && task.source.c == 1));
    const bool pairs = blocks && across.source % 2 == 0 && task.alignments.source >= 2 * task.bytes &&
                       vector_width<"c">(in_blocks_of_pairs<int64, Promised<>>(rewrite(task), task, Iota<3>{}), 2) == 2;
    return pairs ? nullptr : "The activations have no whole, aligned pairs of pixels.";
  }

  // Taps of padding before the filter and after it make whole, aligned pairs.
  static constexpr Task rewrite(const Task& own) {
    Task task = own;
    TaskAxis& across = task.axes[2];
    const int64 before = across.pad & 1;
    across = {across.source / 2,        across.target, (before + across.taps + 1) / 2, across.stride / 2, 1,
              (across.pad + before) / 2};
    task.channels *= 2;
    task.source.c = 1;
    task.source.axes[2] *= 2;
    task.source.vectors = {2};  // As fit() has found.
    task.source.strided = task.filter.strided = false;
    return task;
  }

  template <Promise P, class... Parts>
  static constexpr auto rewrite(const Problem<P, Parts...>& problem) {
    using Own = Problem<P, Parts...>;
    const Task task = rewrite(problem.task);
    const auto source = detail::in_blocks_of_pairs<int, detail::Promised<Reading::channels, 2, 2>>(
        task, problem.task, typename Own::Axes{});
    const auto gradient = problem.described_filter();
    const int before = static_cast<int>(problem.task.axes[2].pad & 1);
    const int taps = before + gradient.view.template length<"w">();
    const auto pairs = gradient.view.template pad<"w">(before, taps % 2)
                           .template unmerge<"w">(dim<"w">(detail::ceil_div(taps, 2)), dim<"member">(2_c))
                           .template unmerge<"c">(dim<"c_block">(source.template length<"c_block">()),
                                                  dim<"c">(static_cast<int>(problem.task.source.axes[2])))
                           .template merge<"c", "member", "c">();
    return problem_of<P>(task, detail::unbound<const typename Own::Element>(source), gradient.seen_as(pairs),
                         problem.target, problem.epilogue);
  }
};

}  // namespace pleat
