// A position in a view that steps forwards and backwards without dividing.
//
//   Coordinate at(view, {0, 0});
//   const auto down = at.step({1, 0});   // any division happens here, once
//   at += down;
#pragma once

#include "descriptor_class.hpp"

namespace pleat {

template <class View>
class Coordinate {
  using Graph = typename View::Graph;

 public:
  using Index = typename View::Index;
  using Indices = typename View::Indices;

  class Step {
    friend Coordinate;
    typename Graph::Indices deltas_{};
  };

  // The index need not be valid, nor need any on the way.
  PLEAT_HOST_DEVICE constexpr Coordinate(const View& view, const Indices& index)
      : graph_(view.graph), all_(view.graph.template descend<true>(index)) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Index offset() const { return all_[0]; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr bool valid() const { return graph_.valid(all_); }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Indices index() const { return index(typename Graph::VisibleIds{}); }

  // A step serves every coordinate of the same view.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Step step(const Indices& delta) const {
    const auto from = graph_.template descend<true>({});
    Step result;
    result.deltas_ = graph_.template descend<true>(delta);
    PLEAT_UNROLL
    for (int id = 0; id < Graph::size; ++id)
      result.deltas_[id] = detail::multiply_add<Index>(result.deltas_[id], from[id], -1);
    find_digits(result.deltas_, detail::Iota<Graph::link_count>{});
    return result;
  }

  PLEAT_HOST_DEVICE constexpr Coordinate& operator+=(const Step& step) {
    move<1>(step.deltas_, typename Graph::VisibleIds{}, detail::Iota<Graph::link_count>{});
    return *this;
  }

  PLEAT_HOST_DEVICE constexpr Coordinate& operator-=(const Step& step) {
    move<-1>(step.deltas_, typename Graph::VisibleIds{}, detail::Iota<Graph::link_count>{});
    return *this;
  }

 private:
  using All = typename Graph::Indices;

  // A merge that the same step always moves by the same amount carries and borrows. One that lies under another merge
  // does not, and finds its digits with its multipliers.
  template <int L>
  PLEAT_HOST_DEVICE static constexpr bool carries() {
    using Link = typename Graph::template LinkAt<L>;
    if constexpr (detail::is_merge<typename Link::Transform>) {
      return Link::uppers(Graph::ancestry())[0].affine;
    } else {
      return false;
    }
  }

  template <int... Id>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Indices index(detail::Sequence<Id...>) const {
    return {all_[Id]...};
  }

  template <int... L>
  PLEAT_HOST_DEVICE constexpr void find_digits(All& deltas, detail::Sequence<L...>) const {
    ((carries<L>() ? detail::get<L>(graph_.links).template descend<true>(deltas.items) : void()), ...);
  }

  template <int Sign, int... Id, int... L>
  PLEAT_HOST_DEVICE constexpr void move(const All& deltas, detail::Sequence<Id...>, detail::Sequence<L...>) {
    ((all_[Id] += Sign * deltas[Id]), ...);
    (move_link<Sign, Graph::link_count - 1 - L>(deltas), ...);
  }

  template <int Sign, int L>
  PLEAT_HOST_DEVICE constexpr void move_link([[maybe_unused]] const All& deltas) {
    using Link = typename Graph::template LinkAt<L>;
    if constexpr (carries<L>()) {
      auto digits = Link::lowers(all_);
      detail::get<L>(graph_.links).transform.template step<Sign>(digits, Link::lowers(deltas));
      Link::set_lowers(all_, digits);
    } else {
      detail::get<L>(graph_.links).template descend<true>(all_.items);
    }
  }

  Graph graph_;
  All all_;
};

}  // namespace pleat
