// Depthwise layers and narrow groups, which would leave a GEMM's tile empty, in registers on any GPU.
#pragma once

#include "../../feed/threads.hpp"
#include "correlation.hpp"
#include "steps.hpp"
#include "weight_gradient.hpp"

namespace pleat {
namespace detail {

// Vectors have `width` elements.
constexpr Objection objection_to_strips(const Task& whole, const DirectConfig& config, int width) {
  constexpr int64 widest_group = 16;
  const bool depthwise = whole.channels * whole.filters == 1;
  if ((whole.groups == 1 ? whole.channels * whole.filters : greater(whole.channels, whole.filters)) > widest_group)
    return "It takes only depthwise layers, several groups of up to 16 channels, and one with 16 weights a tap at "
           "most.";
  if (whole.form == Form::product || whole.type == DataType::int8) return "It takes only floating-point convolutions.";
  if (whole.result_bytes == 1) return "It stores no 8-bit results.";
  if (!whole.source.strided || !whole.target.strided || !whole.filter.strided || whole.bundle > 1 ||
      whole.extras == Extras::for_each_element)
    return "It takes only tensors that strides describe, and an epilogue's only for each channel.";
  if (whole.rank >= 2 && whole.inner > 1 && whole.batch > 1) return "It has no axis for the pixels inside the image.";
  if (whole.form == Form::weight_gradient && whole.slices > 1) return "It does not add up slices of a batch.";
  if (config.depth == 0 && !depthwise) return "A group has more than one channel or filter.";
  if ((config.depth == 0 ? whole.groups : whole.filters) % config.columns != 0 ||
      whole.channels % greater(config.depth, 1) != 0)
    return "The channels are not a multiple of those that a thread takes.";
  if (lesser(whole.source.vectors.channels, whole.target.vectors.channels) < width) return no_channel_vectors;
  for (const TaskAxis& axis : whole.axes) {
    if (axis.stride > DirectAxis::most_spacing || axis.stride * axis.dilation > Task::most_index / 63 / 32)
      return "The stride and the dilation are too long for its strips.";
  }
  return nullptr;
}

// Chooses how many threads share each sum of a weight gradient. Returns false if the workspace has no room for them.
constexpr bool share_out(DirectPlan& plan, const Budget& budget) {
  DirectSchedule& schedule = plan.schedule;
  const int multiprocessors = budget.machine.multiprocessors;
  const int64 room = budget.workspace_limit / 4 / plan.filter_elements();
  const bool has_workers = schedule.lanes == 1 && plan.width == 1;
  while (has_workers && schedule.workers < lesser<int64>(schedule.most_workers, plan.strips())) schedule.workers *= 2;
  if (room < greater(budget.splits, 1)) return false;
  const auto cycles = [&](int splits) {
    schedule.splits = splits;
    return plan.cycles(multiprocessors);
  };
  schedule.splits = budget.splits > 0
                        ? budget.splits
                        : quickest_splits(Array<int, 5>{1, 2, 4, 8, 16},
                                          int64{multiprocessors} * plan.config.min_blocks * plan.config.threads,
                                          schedule.workers * plan.team_threads(),
                                          lesser(room, ceil_div(plan.strips(), schedule.workers)), cycles);
  return true;
}

constexpr Proposal<DirectSchedule> propose_strips(const Task& whole, const DirectConfig& config, int width,
                                                  const Budget& budget) {
  const Task task = in_strips(whole);
  const bool gradient = task.form == Form::weight_gradient;
  if (!gradient && budget.splits > 1) return {{"It splits only a weight gradient."}};
  const bool along_channels = task.source.c == 1;
  const int lanes =
      along_channels ? lanes_along_channels(static_cast<int>(task.groups * task.filters / config.columns)) : 1;
  const int bytes = width > 1 ? width * task.bytes : 0;

  // With no rows for threads to lie along, they lie along the strips' phases.
  Proposal<DirectSchedule> best{{"The problem is too big for its 32-bit indices."}};
  for (int spread = 1; spread <= (!along_channels && task.axes[1].target == 1 ? 32 : 1); spread *= 2) {
    DirectPlan plan{task, config, width, {.lanes = lanes, .spread = spread}};
    if (gradient && !share_out(plan, budget)) return {{"Its partial sums would exceed the workspace limit."}};
    if (!plan.fits_32_bits()) continue;
    const double cycles = plan.cycles(budget.machine.multiprocessors) * real(task.slices);
    if (best.outlook.objection == nullptr && cycles >= best.outlook.cycles) continue;
    best = {{.cycles = cycles,
             .packed_filter_bytes = gradient || width == 1 ? 0 : round_up(plan.filter_elements() * task.bytes, 16),
             .partial_sums_bytes = gradient ? 4 * plan.filter_elements() * plan.schedule.splits : 0,
             .needs = {bytes, gradient ? bytes : 0, gradient ? 0 : bytes},
             .splits = plan.schedule.splits},
            plan.schedule};
  }
  if (best.outlook.workspace_bytes(budget.prepared_filter) > budget.workspace_limit)
    return {{"It would exceed the workspace limit."}};
  return best;
}

}  // namespace detail

// The feed is Scalars, or ChannelVectors of the configuration's columns. With those, a correlation packs its filter.
// With a Rank of 3 it takes volumes, and else one or two axes.
template <concepts::Feed Source = Scalars, int Rank = 2>
struct Direct {
  static constexpr bool vectors = Source::reading == Reading::channels;
  static_assert(!Source::tma && !Source::shifts && (vectors || Source::reading == Reading::scalars),
                "A direct kernel reads scalars, or vectors of channels.");
  static_assert(Rank == 2 || Rank == 3, "A direct kernel's rank is 2 or 3.");
  using Config = DirectConfig;
  using Schedule = detail::DirectSchedule;
  static constexpr int rank = Rank;

  static constexpr Objection fit(const Task& task, const Config& config, Promise promise) {
    if (promise.wide) return "It has 32-bit indices.";
    if (Rank == 3 && task.rank < 3) return "It takes only volumes.";
    const Objection objection = detail::objection_to_size(task, promise);
    return objection != nullptr ? objection : detail::objection_to_strips(task, config, width_in(task));
  }

  static constexpr Proposal<Schedule> propose(const Task& task, const Config& config, const Budget& budget) {
    return detail::propose_strips(task, config, width_in(task), budget);
  }

  template <class Steps>
  static constexpr void steps([[maybe_unused]] const Task& task, [[maybe_unused]] const Schedule& schedule,
                              Steps& list) {
    constexpr bool gradient = Steps::role == Role::weight_gradient;
    if constexpr (vectors && !gradient) list.template add<Duty::pack_filter, detail::PackColumns>(task, {});
    list.multiply();
    if constexpr (gradient) list.template add<Duty::add_splits, detail::SumShares>(task, {schedule.splits, vectors});
  }

  template <Config Chosen, class AnyProblem>
  static constexpr auto kernel(const AnyProblem& whole, const Schedule& schedule) {
    using namespace detail;
    using T = typename AnyProblem::Element;
    constexpr bool gradient = AnyProblem::promise.role == Role::weight_gradient;
    constexpr int width = Source::template width<T>;
    static_assert(!vectors || width == Chosen.columns, "A direct kernel's vectors must be its columns.");
    static_assert(gradient || Chosen.rows == 1, "Only a weight gradient keeps the sums of several rows.");
    const Task task = in_strips(whole.task);
    const auto with = [&](const auto& filter) {
      using Target = Choose<gradient, const T, typename AnyProblem::Target::Element>;
      return direct_problem(
          source<AnyProblem::promise.borders>(activations<const T, width>(task, Side::source()), task),
          in_layers(filter, task), activations<Target, width>(task, Side::target()), direct_axis(task, 1),
          direct_axis(task, 2), direct_axis(task, 0));
    };
    const auto own = direct_filter<const T, Rank>(task);
    if constexpr (gradient) {
      return direct_weight_gradient<Chosen>(
          with(gradient_shares<Chosen.depth == 0, width>(nullptr, own.view.lengths(), schedule.splits)), schedule);
    } else if constexpr (vectors) {
      return direct_correlation<Chosen>(
          with(packed_filter<Chosen.depth == 0, width>(own.data, own.view.lengths(), 1_c)), whole.epilogue, schedule);
    } else {
      return direct_correlation<Chosen>(with(own), whole.epilogue, schedule);
    }
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
    auto& problem = kernel.problem;
    detail::point(problem.source.data, pointers.source);
    if constexpr (requires { kernel.epilogue; }) {
      detail::point(problem.filter.data, pointers.filter);
      detail::point(problem.target.data, pointers.result);
      detail::bind_epilogue(kernel.epilogue, pointers);
    } else {
      detail::point(problem.target.data, pointers.filter);
      detail::point(problem.filter.data, pointers.partial_sums);
    }
  }

  static constexpr Naming naming(Role role, const Config& config) {
    return {config.depth == 0 ? "depthwise" : "grouped", Source::naming(role).source};
  }

  // A record has a GEMM's words for these.
  static constexpr Tuning tuning(const Config& config) {
    return {{config.strip, config.columns, config.taps},
            {config.threads / 32, 1},
            config.rows,
            0,
            Source::vector_bytes,
            config.min_blocks};
  }

  // Runs that fit the filter, and strips that fit the target, each with the blocks that its registers allow.
  template <class Offer>
  static constexpr void variations(const Task& whole, const Config& own, const Offer& offer) {
    using namespace detail;
    const Task task = in_strips(whole);
    const bool gradient = task.form == Form::weight_gradient;
    const int64 contacts =
        task.form == Form::backward ? task.taps(2) : ceil_div(task.axes[2].taps, task.axes[2].stride);
    const double registers_each = vectors ? task.bytes / 4.0 : 1;
    for (const int longest_strip : Array<int, 3>{8, 16, 32}) {
      for (const int longest_run : Array<int, 2>{8, 16}) {
        Config config = own;
        config.strip = detail::even_piece(task.positions(2), longest_strip);
        config.taps = detail::even_piece(contacts, longest_run);
        if (gradient) config.rows = detail::even_piece(task.axes[1].taps, own.rows);
        const int inputs = (config.strip + config.taps - 1) * (own.depth == 0 ? own.columns : own.depth);
        const int targets = config.strip * own.columns;
        const int weights = config.taps * own.columns * greater(own.depth, 1);
        const double registers = 32 + (gradient ? config.rows * weights + (inputs + targets) * registers_each + weights
                                                : targets + inputs + weights * registers_each);
        config.min_blocks = lesser(static_cast<int>(65536.0 / own.threads / registers), 8);
        if (config.min_blocks >= 2 && config != own) offer(config);
      }
    }
  }

 private:
  static constexpr int width_in(const Task& task) { return vectors ? Source::vector_bytes / task.bytes : 1; }

  template <bool Borders, class Activations>
  static constexpr auto source(const Activations& own, [[maybe_unused]] const Task& task) {
    if constexpr (Borders) {
      static_assert(Rank == 2, "A direct kernel takes a padding mode along at most two axes.");
      const auto border = [&](int a) { return detail::Border::of(task.padding_mode, own.view.lengths()[1 + a]); };
      return detail::WithBorders<Activations>{own, border(1), border(2)};
    } else {
      return own;
    }
  }

  template <class Filter>
  static constexpr auto in_layers(const Filter& filter, [[maybe_unused]] const Task& task) {
    if constexpr (Rank == 3) {
      const auto any = detail::number<int>;
      const auto view =
          filter.view.template unmerge<"row">(dim<"layer">(any(task.axes[0].taps)), dim<"row">(any(task.axes[1].taps)));
      if constexpr (Filter::View::rank == 6) {
        return filter.seen_as(view.template reorder<"g", "k", "c", "row", "strip", "share", "layer">());
      } else {
        return filter.seen_as(view.template reorder<"g", "k", "c", "row", "strip", "layer">());
      }
    } else {
      return filter;
    }
  }

  template <class T, int Width>
  static constexpr auto activations(const Task& task, detail::Side side) {
    using namespace detail;
    const ActivationStrides& strides = task.*side.strides;
    const auto whole = number<int, Width>;
    const auto with = [&](auto... layers) {
      return unbound<T>(
          strided(term<"n">(number<int>(task.batch), whole(strides.n)),
                  term<"c">(whole(task.groups * task.*side.channels), stride_of<int, vectors, 1>(strides.c)),
                  term<"row">(number<int>(task.axes[1].*side.length), whole(strides.axes[1])),
                  term<"strip">(number<int>(task.axes[2].*side.length), whole(strides.axes[2])), layers...));
    };
    if constexpr (Rank == 3) {
      return with(term<"layer">(number<int>(task.axes[0].*side.length), whole(strides.axes[0])));
    } else {
      return with();
    }
  }
};

}  // namespace pleat
