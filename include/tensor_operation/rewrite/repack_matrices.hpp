// A product's operands that Feed cannot read, copied into the workspace with aligned rows along k.
#pragma once

#include "../feed/threads.hpp"
#include "repack.hpp"

namespace pleat {
namespace detail {

// (row, column) of all the matrices of A or of B. A batch that shares one matrix has only that.
template <bool OfA>
struct MatrixRows {
  static constexpr Matrices numbers(const Task& task) {
    Matrices own = OfA ? Matrices::a(task) : Matrices::b(task);
    if ((OfA ? task.source.strided : task.filter.strided) && own.batch_stride == 0) own.batch = 1;
    return own;
  }

  template <class AnyProblem>
  static constexpr auto of(const AnyProblem& problem) {
    const auto rows = [](const auto& all) { return all.seen_as(all.view.template merge<"row", "batch", "row">()); };
    const auto own = get<OfA ? 0 : 1>(tuple(problem.source, problem.filter));
    if constexpr (is_strided<Plain<decltype(own)>>) {
      return rows(unbound<const typename AnyProblem::Element>(numbers(problem.task).template view<int>()));
    } else {
      return rows(own);
    }
  }

  static constexpr bool lies_along_rows(const Task& task) { return numbers(task).column_stride != 1; }
};

}  // namespace detail

template <concepts::Feed Feed = ChannelVectors<>>
struct RepackMatrices : private detail::ChannelRows {
  static constexpr bool changes_filter = false;
  static constexpr bool leaves_strides = true;

  static constexpr const char* name(Role /*role*/) { return "_repacked"; }

  static constexpr Objection fit(const Task& task) {
    if (task.form != Form::product || task.channels == 0 || task.batch == 0)
      return "It copies only a product's matrices.";
    if (!copies_a(task) && !copies_b(task)) return "The matrices already have the vectors that it reads.";
    return nullptr;
  }

  static constexpr Copies copies(const Task& task) {
    const auto bytes = [&](const detail::Matrices& own) {
      return detail::round_up(own.batch * own.rows * pitch_of(task, task.channels) * task.bytes, 256);
    };
    return {copies_a(task) ? bytes(A::numbers(task)) : 0, copies_b(task) ? bytes(B::numbers(task)) : 0};
  }

  static constexpr double cycles(const Task& task, const Machine& machine) { return cycles_for(copies(task), machine); }

  template <class Steps>
  static constexpr void steps_before(const Task& task, Steps& list) {
    const int64 pitch = pitch_of(task, task.channels);
    if (copies_a(task)) list.template add<Duty::copy_source, detail::CopyRows<A>>(task, {pitch});
    if (copies_b(task)) list.template add<Duty::copy_second, detail::CopyRows<B>>(task, {pitch});
  }

  static constexpr Task rewrite(const Task& given) {
    Task task = given;
    const int64 pitch = pitch_of(task, task.channels);
    const auto apart = [&](const detail::Matrices& own) { return own.batch > 1 ? own.rows * pitch : 0; };
    if (copies_a(given)) {
      task.source = ActivationStrides{.n = pitch, .c = 1, .g = apart(A::numbers(given))};
      task.alignments.source = 16;
    }
    if (copies_b(given)) {
      task.filter = FilterStrides{.g = apart(B::numbers(given)), .k = pitch, .c = 1};
      task.alignments.second = 16;
    }
    // The zeros that end a row can be terms too, if both operands have them.
    if (copies_a(given) && copies_b(given)) task.channels = detail::round_up(task.channels, task.widest_vector());
    return task;
  }

  template <Promise P, class... Parts>
  static constexpr auto rewrite(const Problem<P, Parts...>& problem) {
    return reading_copies(rewrite(problem.task), problem, problem.filter);
  }

 private:
  using A = detail::MatrixRows<true>;
  using B = detail::MatrixRows<false>;

  static constexpr bool copies_a(const Task& task) { return Feed::fit(task, detail::Side::source(), 0) != nullptr; }
  static constexpr bool copies_b(const Task& task) { return Feed::fit(task, detail::Side::target(), 0) != nullptr; }
};

}  // namespace pleat
