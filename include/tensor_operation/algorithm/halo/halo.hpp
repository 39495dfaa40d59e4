// Hopper's weight gradient for filters of 2 or 3 taps each way. Its sums are always partial, and AddSplits ends them.
#pragma once

#include "../../step/add_splits.hpp"
#include "kernel.hpp"

namespace pleat {

// The feeds are ChannelVectors, Runs, or PixelVectors<4> for pairs along the last axis. The partner may be Scalars.
template <concepts::Feed Source, concepts::Feed Partner = Source>
struct Halo {
  static_assert(!Source::tma && !Source::shifts && Source::reading != Reading::scalars && !Partner::tma &&
                    (Source::reading == Reading::pixels) == (Partner::reading == Reading::pixels),
                "The halo's threads load runs, vectors of channels, or pairs of pixels of both operands.");
  using Config = NoConfig;
  struct Schedule {
    int strip = 0;  // The outputs in a line of a strip.
    int splits = 1;
    Order order{};  // Of the sums: the filter's own, which the adder then stores in vectors.
  };
  static constexpr int rank = 3;

  static constexpr Objection fit(const Task& task, Config /*config*/, Promise promise) {
    const auto suits = [](const TaskAxis& axis) { return axis.taps > 1 && axis.taps <= taps && axis.stride == 1; };
    if (const Objection objection = detail::objection_to_size(task, promise)) return objection;
    if (task.form != Form::weight_gradient || task.bytes != 2 || promise.wide)
      return "It takes only weight gradients of 16-bit elements, with 32-bit indices.";
    if (!task.source.strided || !task.target.strided) return "It reads only what strides describe.";
    if (task.slices > 1) return "It does not add up slices of a batch.";
    if (task.inner != 1) return "It does not take a batch inside the image.";
    if (!suits(task.axes[1]) || !suits(task.axes[2])) return "It takes 2 or 3 taps each way, with strides of 1.";
    // A product must end within the stage that follows the ring.
    if (strip_of(task) == 0 || task.axes[2].dilation > 16) return "The dilation is longer than its shifts reach.";
    if (pixels_of(task) > Task::most_index) return "The problem has too many pixels for its shifts.";
    if (grain > 1 && (task.source.vectors.line < grain || task.target.vectors.line < grain))
      return detail::no_pixel_vectors;
    const Objection objection = Fitted<Source>::fit(task, detail::Side::source(), block);
    return objection != nullptr ? objection : Fitted<Partner>::fit(task, detail::Side::target(), block);
  }

  static constexpr Proposal<Schedule> propose(const Task& task, Config /*config*/, const Budget& budget) {
    using namespace detail;
    const Machine& machine = budget.machine;
    const int64 split_bytes = 4 * pitches_of(task).split;
    const int64 steps = ceil_div(static_cast<int64>(pixels_of(task)), block);
    const int64 most = lesser(budget.workspace_limit / split_bytes, steps);
    if (most < greater(budget.splits, 1))
      return {{"The reduction cannot be split so many ways within the workspace limit."}};

    const int64 tiles = task.groups * task.taps(0) * ceil_div(task.channels, block) * ceil_div(task.filters, block);
    const auto cycles = [&](int splits) {
      const double tile_ends = 5000;
      const double step = (budget.costs.product * tile().m * block + budget.costs.element * 2 * block) * block / 1024;
      return machine.launch_cycles +
             real(ceil_div(tiles * splits, machine.multiprocessors)) *
                 (real(ceil_div(steps, splits)) * step + tile_ends) +
             machine.cycles_to_add(real(split_bytes), splits);
    };
    const int splits = budget.splits > 0
                           ? budget.splits
                           : quickest_splits(Array<int, 4>{4, 8, 12, 16}, machine.multiprocessors, tiles, most, cycles);
    Order order = Order::plain(task.unbundled());
    if (task.filter.c != 1 || task.bundle > 1) order = {order.block_size, 1, order.taps};
    return {{.cycles = cycles(splits),
             .partial_sums_bytes = splits * split_bytes,
             .needs = {Source::vector_bytes, Partner::vector_bytes, task.alignments.result},
             .splits = splits},
            {static_cast<int>(strip_of(task)), splits, order}};
  }

  template <class Steps>
  static constexpr void steps(const Task& task, const Schedule& schedule, Steps& list) {
    list.multiply();
    add_splits(list, task.unbundled(), {schedule.order, schedule.splits, task.bundle});
  }

  template <Config, class AnyProblem>
  static constexpr auto kernel(const AnyProblem& problem, const Schedule& schedule) {
    using namespace detail;
    using T = typename AnyProblem::Element;
    const Task& task = problem.task;
    const HaloCut cut = cut_of(task, schedule.strip);
    const auto any = number<int>;
    const TaskAxis& depth = task.axes[0];
    const auto source = unbound<const T>(halo_source<grain>(
        activations<T, Source>(task, Side::source()), any(task.groups), number<int, run_length>(task.channels), cut,
        slide_of<Label<'d'>>(any(depth.target), any(depth.taps), any(depth.stride), any(depth.dilation),
                             any(-depth.pad))));
    const auto output =
        unbound<const T>(halo_output<grain>(activations<T, Partner>(task, Side::target()), any(task.groups),
                                            number<int, run_of<Partner>>(task.filters), cut));
    const auto sums = unbound<float>(halo_sums<block>(sums_view(task, schedule)));
    const HaloShifts shifts{cut.left - any(task.axes[2].pad), any(task.axes[1].dilation) * cut.line,
                            any(task.axes[2].dilation)};
    return HaloGradient<T, Plain<decltype(source)>, Plain<decltype(output)>, Plain<decltype(sums)>>(source, output,
                                                                                                    sums, shifts);
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
    detail::point(kernel.source.data, pointers.source);
    detail::point(kernel.output_gradient.data, pointers.filter);
    detail::point(kernel.partials.data, pointers.partial_sums);
  }

  static constexpr Naming naming(Role role, Config /*config*/) {
    return detail::naming_of_feeds<Source, Partner>(role, "wgmma_halo");
  }

  static constexpr Tuning tuning(Config /*config*/) {
    return {tile(), {taps, 1}, detail::halo_stages, 1, Source::vector_bytes};
  }

  template <class Offer>
  static constexpr void variations(const Task& /*task*/, Config /*own*/, const Offer& /*offer*/) {}

 private:
  static constexpr int block = detail::halo_block;
  static constexpr int taps = detail::halo_taps;
  // The pixels in a vector along the last axis.
  static constexpr int grain = Source::reading == Reading::pixels ? 2 : 1;
  template <class Feed>
  using Fitted = detail::Choose<Feed::reading == Reading::pixels, Runs, Feed>;
  template <class Feed>
  static constexpr int run_of = Feed::reading == Reading::scalars ? 1 : detail::run_length;

  static constexpr GemmTile tile() { return {taps * taps * block, block, block}; }

  // From an output to the end of its taps. The leading padding grows to whole vectors.
  static constexpr int64 reach_of(const TaskAxis& axis, int vector) {
    return detail::round_up(axis.pad, vector) - axis.pad + (axis.taps - 1) * axis.dilation;
  }

  // The outputs and room for the taps. Trailing padding can be the leading padding of what follows.
  static constexpr int64 length_of(const TaskAxis& axis, int vector) {
    using namespace detail;
    const int64 leading = round_up(axis.pad, vector);
    const int64 reach = reach_of(axis, vector);
    const int64 trailing = axis.target + reach - leading - axis.source;
    return round_up(axis.target + reach - greater<int64>(lesser(lesser(leading, trailing), reach), 0), vector);
  }

  // The outputs of the widest even strips whose shifts are short enough, or 0.
  static constexpr int64 strip_of(const Task& task) {
    using namespace detail;
    const TaskAxis& across = task.axes[2];
    const int64 longest_line = ((halo_limit - grain + 1) / (taps - 1) - across.dilation) / task.axes[1].dilation;
    if (length_of(across, grain) <= longest_line) return across.target;
    const int64 widest = longest_line / grain * grain - round_up(reach_of(across, grain), grain);
    if (widest < 8 || across.target <= widest) return 0;
    return round_up(ceil_div(across.target, ceil_div(across.target, widest)), grain);
  }

  static constexpr detail::HaloCut cut_of(const Task& task, int64 strip) {
    using namespace detail;
    const TaskAxis& across = task.axes[2];
    const int64 strips = ceil_div(across.target, strip);
    const int64 line = strips == 1 ? length_of(across, grain) : round_up(strip + reach_of(across, grain), grain);
    const auto any = number<int>;
    return {any(strips),
            any(strip),
            any(line),
            any(length_of(task.axes[1], 1)),
            any(task.axes[1].pad),
            any(round_up(across.pad, grain))};
  }

  static constexpr double pixels_of(const Task& task) {
    const detail::HaloCut cut = cut_of(task, strip_of(task));
    return detail::real(task.batch * task.axes[0].target) * cut.strips * cut.lines * cut.line;
  }

  static constexpr detail::PartialPitches pitches_of(const Task& bundled) {
    const Task task = bundled.unbundled();
    return detail::partial_pitches(task.groups, task.channels * task.taps(), task.filters, bundled.bundle);
  }

  // (n, c, d, h, w)
  template <class T, class Feed>
  static constexpr auto activations(const Task& task, detail::Side side) {
    using namespace detail;
    constexpr bool channels = Feed::reading == Reading::channels;
    constexpr int width = channels ? Feed::template width<T> : grain;
    const ActivationStrides& strides = task.*side.strides;
    const auto length = [&](int axis) { return task.axes[axis].*side.length; };
    return strided(term<"n">(number<int>(task.batch), number<int, width>(strides.n)),
                   term<"c">(number<int, run_of<Feed>>(task.groups * task.*side.channels),
                             stride_of<int, channels, width>(strides.c)),
                   term<"d">(number<int>(length(0)), number<int, width>(strides.axes[0])),
                   term<"h">(number<int>(length(1)), number<int, width>(strides.axes[1])),
                   term<"w">(number<int, grain>(length(2)), stride_of<int, (grain > 1), width>(strides.axes[2])));
  }

  // Whole bundles, laid out so that the adder finds each group's sums where it expects them.
  static constexpr auto sums_view(const Task& task, const Schedule& schedule) {
    const detail::PartialPitches pitches = pitches_of(task);
    const auto any = detail::number<int>;
    const auto vectors = detail::number<int, 4>;
    const int64 tap = schedule.order.block_size * pitches.row;
    return strided(
        term<"split">(schedule.splits, vectors(pitches.split)),
        term<"part">(any(task.groups), vectors(pitches.part * task.bundle)), term<"k">(vectors(pitches.row), 1_c),
        term<"c">(any(task.channels), vectors(pitches.row * (schedule.order.block_size == 1 ? task.taps() : 1))),
        term<"d">(any(task.taps(0)), vectors(tap * task.taps(1) * task.taps(2))),
        term<"h">(any(task.taps(1)), vectors(tap * task.taps(2))), term<"w">(any(task.taps(2)), vectors(tap)));
  }
};

}  // namespace pleat
