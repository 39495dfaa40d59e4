// Keeps descriptors in step: one is given another's dimensions, and then whatever transforms that one gets.
#pragma once

#include "descriptor.hpp"

namespace pleat::detail {

// The graph Now was made from Old. This numbers its dimensions as they would be if it had been made from Own.
template <class Own, class Old>
PLEAT_HOST_DEVICE constexpr int grafted_id(int id) {
  for (int p = 0; p != Old::rank; ++p) {
    if (Old::visible()[p] == id) return Own::visible()[p];
  }
  return id - Old::size + Own::size;
}

template <class Own, class Old, int... Id>
PLEAT_HOST_DEVICE Sequence<grafted_id<Own, Old>(Id)...> grafted_ids(Sequence<Id...>);

template <class Own, class Old, class Transform, class Lower, class Upper>
PLEAT_HOST_DEVICE constexpr auto grafted_link(const Link<Transform, Lower, Upper>& link) {
  return Link<Transform, decltype(grafted_ids<Own, Old>(Lower{})), decltype(grafted_ids<Own, Old>(Upper{}))>{
      link.transform};
}

template <class Old, class Own, class Now, int... D, int... L>
PLEAT_HOST_DEVICE constexpr auto grafted_graph(const Own& own, [[maybe_unused]] const Now& now, Sequence<D...>,
                                               Sequence<L...>) {
  return make_graph<decltype(grafted_ids<Own, Old>(typename Now::VisibleIds{}))>(
      append(own.dims, Sequence<(Own::size + D)...>{}, get<Old::size + D>(now.dims)...),
      append(own.links, Sequence<(Own::link_count + L)...>{},
             grafted_link<Own, Old>(get<Old::link_count + L>(now.links))...));
}

// `own` with the transforms that made `now` from an Old. It has Old's dimensions, in their order.
template <class Old, class Own, class Now>
PLEAT_HOST_DEVICE constexpr auto grafted(const Own& own, const Now& now) {
  using Before = typename Old::Graph;
  using After = typename Now::Graph;
  return describe(grafted_graph<Before>(own.graph, now.graph, Iota<After::size - Before::size>{},
                                        Iota<After::link_count - Before::link_count>{}));
}

template <class View, int Position>
using LabelAt = typename View::Graph::template DimAt<View::Graph::visible().items[Position]>::Label;

// The view with the model's dimensions, in their order. It repeats along those that it lacks.
template <int Position = 0, class View, class Model>
PLEAT_HOST_DEVICE constexpr auto shaped_like(const View& view, const Model& model) {
  if constexpr (Position == Model::rank) {
    static_assert(View::rank == Model::rank, "A tensor must have no dimension that the result or the operand lacks.");
    return [&]<int... P>(Sequence<P...>) {
      return view.template reorder<LabelAt<Model, P>::name...>();
    }(Iota<Model::rank>{});
  } else {
    using Along = LabelAt<Model, Position>;
    [[maybe_unused]] const auto wanted = model.template length<Along::name>();
    if constexpr (View::Graph::template position<Along>() < 0) {
      return shaped_like<Position + 1>(view.template broadcast<Along::name>(wanted), model);
    } else {
      [[maybe_unused]] const auto own = view.template length<Along::name>();
      PLEAT_REQUIRE(equal(own, wanted), "Tensors must agree on the length of each dimension they share",
                    text_of<Along>(), own, wanted);
      return shaped_like<Position + 1>(view, model);
    }
  }
}

}  // namespace pleat::detail
