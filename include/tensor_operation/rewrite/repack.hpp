// Activations that have no vectors along their channels, copied into the workspace as NHWC.
//
// One pass over a tensor is cheap beside a product that gathers it again for each tap and each tile of filters. The
// copy reads any descriptor, so it also gives TMA to views that no strides describe.
#pragma once

#include "../step/copy_matrix.hpp"
#include "../step/pack_filter.hpp"
#include "with.hpp"

namespace pleat {
namespace detail {

// (pixel, c) of the source, or of a weight gradient's target.
template <bool OfSource>
struct PixelRows {
  template <class AnyProblem>
  static constexpr auto of(const AnyProblem& problem) {
    const auto rows = []<int... Axis>(const auto& tensor, Sequence<Axis...>) {
      return tensor.seen_as(pixel_matrix<AxisLabel<Axis>...>(tensor.view));
    };
    if constexpr (OfSource) {
      return rows(problem.described_source(), typename AnyProblem::Axes{});
    } else {
      return rows(problem.described_target(), typename AnyProblem::Axes{});
    }
  }

  static constexpr bool lies_along_rows(const Task& task) { return (OfSource ? task.source : task.target).c != 1; }
};

// What the rewrites share that copy activations into rows of channels.
struct ChannelRows {
  static constexpr bool changes_filter = false;
  static constexpr bool leaves_strides = true;
  static constexpr bool keeps_result = true;

  // The filter is packed from its own channels and taps.
  static constexpr Packing packing(const Task& task, Packing inner) {
    inner.order.inner = task.inner;
    return inner;
  }

  template <Promise P, class... Parts>
  static constexpr auto reading_copies(const Task& task, const Problem<P, Parts...>& problem, const auto& gradient) {
    using Copy = Strided<typename Problem<P, Parts...>::Element>;
    if constexpr (P.role == Role::weight_gradient) {
      return problem_of<P>(task, Copy{}, gradient, Copy{}, problem.epilogue);
    } else {
      return problem_of<P>(task, Copy{}, Copy{}, problem.target, problem.epilogue);
    }
  }

 protected:
  static constexpr Objection objection_to_copies(const Task& task) {
    if (task.form == Form::product || task.bundle > 1 || task.spreads || task.channels == 0 || task.batch == 0)
      return "It copies only a convolution's own activations.";
    const bool movable = task.rank < 3 && task.filter.strided && task.extras != Extras::for_each_element &&
                         (task.target.strided || task.form == Form::weight_gradient);
    return task.inner == 1 || movable ? nullptr : "The pixels inside the image cannot become an axis.";
  }

  static constexpr bool lacks_rows(const Task& task, Side side) {
    const ActivationStrides& strides = task.*side.strides;
    return !strides.strided || task.inner > 1 || strides.vectors.pixel_starts < task.widest_vector();
  }
  static constexpr bool copies_target(const Task& task) {
    return task.form == Form::weight_gradient && lacks_rows(task, Side::target());
  }

  // So that TMA's boxes straddle no lines of the cache, rows grow to whole lines where that adds little.
  static constexpr int64 pitch_of(const Task& task, int64 channels) {
    const int64 lines = round_up(channels, tma_line_bytes / task.bytes);
    return 8 * lines <= 9 * channels ? lines : round_up(channels, task.widest_vector());
  }

  static constexpr double cycles_for(const Copies& copies, const Machine& machine) {
    const auto of = [&](int64 bytes) { return bytes > 0 ? machine.cycles_to_repack(real(bytes)) : 0; };
    return of(copies.source) + of(copies.second);
  }

  static constexpr int64 bytes_of_rows(const Task& task, int64 TaskAxis::* length, int64 channels) {
    const int64 pixels = task.batch * task.axes[0].*length * task.axes[1].*length * task.axes[2].*length * task.inner;
    return round_up(pixels * pitch_of(task, channels) * task.bytes, 256);
  }
  static constexpr int64 bytes_of_target(const Task& task) {
    return copies_target(task) ? bytes_of_rows(task, &TaskAxis::target, task.groups * task.filters) : 0;
  }

  template <class Steps>
  static constexpr void copy_target([[maybe_unused]] const Task& task, [[maybe_unused]] Steps& list) {
    if constexpr (Steps::role == Role::weight_gradient) {
      if (copies_target(task))
        list.template add<Duty::copy_second, CopyRows<PixelRows<false>>>(task,
                                                                         {pitch_of(task, task.groups * task.filters)});
    }
  }

  // Of a task whose source may have new lengths.
  static constexpr Task with_rows(Task task, bool for_source) {
    const bool for_target = copies_target(task);
    if (task.inner > 1) {
      const auto append = [](auto& axes, const auto& last) { axes = {axes[1], axes[2], last}; };
      append(task.axes, TaskAxis{task.inner, task.inner});
      append(task.target.axes, task.target.i);
      append(task.filter.axes, int64{0});
      task.target.vectors.line = task.target.vectors.inner;
      task.target.i = 0;
      task.inner = 1;
      ++task.rank;
    }
    if (for_source) {
      lay_out(task, Side::source());
      task.alignments.source = 16;
    }
    if (for_target) {
      lay_out(task, Side::target());
      task.alignments.second = 16;
    }
    if (for_source && task.role() == Role::correlation && task.groups == 1 && task.channels % task.widest_vector() != 0)
      widen_channels(task);
    return task;
  }

  // The zeros that end a copy's channels become channels too. The filter must then be packed, with zeros for them.
  static constexpr void widen_channels(Task& task) {
    task.channels = pitch_of(task, task.channels);
    task.source.vectors.channels = task.widest_vector();
    task.filter.strided = false;
    task.filter.orders = {};
  }

 private:
  static constexpr void lay_out(Task& task, Side side) {
    const int64 channels = task.groups * task.*side.channels;
    ActivationStrides strides{.c = 1, .g = task.*side.channels};
    strides.vectors.channels = static_cast<int>(gcd(channels, task.widest_vector()));
    strides.vectors.pixel_starts = task.widest_vector();
    strides.n = pitch_of(task, channels);
    for (int a = 2; a >= 0; --a) {
      strides.axes[a] = strides.n;
      strides.n *= task.axes[a].*side.length;
    }
    task.*side.strides = strides;
  }
};

}  // namespace detail

struct Repack : detail::ChannelRows {
  static constexpr const char* name(Role /*role*/) { return "_repacked"; }

  static constexpr Objection fit(const Task& task) {
    return copies_source(task) || copies_target(task) ? objection_to_copies(task)
                                                      : "The activations already lie in rows of channels.";
  }

  static constexpr Copies copies(const Task& task) {
    return {copies_source(task) ? bytes_of_rows(task, &TaskAxis::source, task.groups * task.channels) : 0,
            bytes_of_target(task)};
  }

  static constexpr double cycles(const Task& task, const Machine& machine) { return cycles_for(copies(task), machine); }

  template <class Steps>
  static constexpr void steps_before(const Task& task, Steps& list) {
    using Copy = detail::CopyRows<detail::PixelRows<true>>;
    if (copies_source(task))
      list.template add<Duty::copy_source, Copy>(task, {pitch_of(task, task.groups * task.channels)});
    copy_target(task, list);
  }

  static constexpr Task rewrite(const Task& task) { return with_rows(task, copies_source(task)); }

  template <Promise P, class... Parts>
  static constexpr auto rewrite(const Problem<P, Parts...>& problem) {
    return reading_copies(rewrite(problem.task), problem, problem.filter);
  }

 private:
  static constexpr bool copies_source(const Task& task) { return lacks_rows(task, detail::Side::source()); }
};

}  // namespace pleat
