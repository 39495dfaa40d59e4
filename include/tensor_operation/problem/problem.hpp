// What an algorithm is given to make its kernel from: a task, its tensors and an epilogue.
#pragma once

#include "../epilogue/functor.hpp"
#include "strided_views.hpp"

namespace pleat {

// What a kernel's type settles, apart from its algorithm and its configuration.
struct Promise {
  Role role = Role::correlation;
  int rank = 3;          // The most axes.
  bool wide = false;     // 64-bit indices.
  bool fixed = false;    // The compiler sees every number.
  bool bundled = false;  // The task is a bundle.
  bool tallies = false;  // The task may ask for tallies.
  bool maps = false;     // The compiled library's source goes through its prologue.
  bool borders = false;  // The task has a padding mode.
  bool norm = false;     // Its tallies are a norm's sums, and it always takes them.

  [[nodiscard]] constexpr Promise with(bool Promise::* flag, bool value = true) const {
    Promise other = *this;
    other.*flag = value;
    return other;
  }
  [[nodiscard]] constexpr Promise made_fixed() const { return with(&Promise::fixed); }
  [[nodiscard]] constexpr Promise with_tallies() const { return with(&Promise::tallies, !wide); }
};

// Stands for a tensor that the task's strides describe, so that an algorithm can give it the type that it likes.
template <class T>
struct Strided {
  using Element = T;
};

// A filter into which a rewrite inserted zeros. They are its padding, and no terms of any sum.
template <class AnyTensor>
struct WithZeros : AnyTensor {};

namespace detail {

template <class AnyTensor>
inline constexpr bool is_strided = same<AnyTensor, Strided<typename AnyTensor::Element>>;

template <class AnyTensor>
inline constexpr bool has_inserted_zeros = false;
template <class AnyTensor>
inline constexpr bool has_inserted_zeros<WithZeros<AnyTensor>> = true;

}  // namespace detail

// A tensor is Strided, or has a descriptor and no pointer. Activations then have the dimensions "n", "c", "i" and the
// last of "d", "h" and "w", as many as the promise has. A filter has "g", "k", "c" and the same axes.
template <Promise P, class SourceTensor, class FilterTensor, class TargetTensor, class ProblemEpilogue>
struct Problem {
  using Source = SourceTensor;
  using Filter = FilterTensor;
  using Target = TargetTensor;
  using Element = typename Source::Element;
  using Index = detail::Choose<P.wide, int64, int32>;
  using Axes = detail::LastAxes<P.rank>;
  static constexpr Promise promise = P;

  Task task;
  Source source;
  Filter filter;
  Target target;
  ProblemEpilogue epilogue;

  // These give a tensor with a descriptor. If it was Strided, its type has the vectors that are Promised.

  template <class Promised = detail::Promised<>>
  [[nodiscard]] constexpr auto described_source() const {
    return described<const Element, Promised>(source, detail::Side::source());
  }

  template <class Promised = detail::Promised<>>
  [[nodiscard]] constexpr auto described_target() const {
    using T = typename Target::Element;
    return described<detail::Choose<P.role == Role::weight_gradient, const T, T>, Promised>(target,
                                                                                            detail::Side::target());
  }

  [[nodiscard]] constexpr auto described_filter() const {
    using T = typename Filter::Element;
    if constexpr (detail::is_strided<Filter>) {
      return detail::unbound<detail::Choose<P.role == Role::weight_gradient, T, const T>>(
          detail::filter_view<Index>(task.unbundled(), Axes{}));
    } else {
      return filter.seen_as(filter.view);
    }
  }

 private:
  template <class T, class Promised, class AnyTensor>
  [[nodiscard]] constexpr auto described([[maybe_unused]] const AnyTensor& own,
                                         [[maybe_unused]] detail::Side side) const {
    if constexpr (detail::is_strided<AnyTensor>) {
      return detail::unbound<T>(detail::activations_view<Index, Promised>(task, side, Axes{}));
    } else {
      return own;
    }
  }
};

template <Promise P, class Source, class Filter, class Target, class Epilogue>
constexpr Problem<P, Source, Filter, Target, Epilogue> problem_of(const Task& task, const Source& source,
                                                                  const Filter& filter, const Target& target,
                                                                  const Epilogue& epilogue) {
  return {task, source, filter, target, epilogue};
}

}  // namespace pleat
