// A descriptor as plain data with no template arguments, for printing and drawing. Host only.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "analysis.hpp"

namespace pleat {

struct Outline {
  struct Dimension {
    std::string name;
    int64 length = 0;
    bool is_static = false;
    int64 factor = 1;  // What its type promises that the length is a multiple of.
  };

  struct Transform {
    std::string name;
    std::vector<int> replaced, made;  // Positions in `dimensions`.
    // If it is affine: the one replaced index = constant + the sum of coefficient * made index.
    std::optional<int64> constant;
    std::vector<int64> coefficients;
  };

  // A dimension of the descriptor itself, with what the analysis finds from its values.
  struct Axis {
    int dimension = 0;
    bool linear = false;
    bool always_valid = false;
    int vector_width = 1;
  };

  std::vector<Dimension> dimensions;  // The offset, then all others in the order in which they were made.
  std::vector<Transform> transforms;
  std::vector<Axis> axes;
  // Of an index within the lengths. Empty for padding.
  std::function<std::optional<int64>(const std::vector<int64>& index)> offset;
};

struct Figure {
  std::string title;
  Outline view;
};

namespace detail {

template <class AnyDim>
Outline::Dimension outline_of_dimension(const AnyDim& dim) {
  using Length = typename AnyDim::Length;
  return {text_of<typename AnyDim::Label>(), value_of(dim.length), is_static<Length>, factor_of<Length>};
}

template <int... I, class... Numbers>
std::vector<int64> values_of([[maybe_unused]] const Slots<Sequence<I...>, Numbers...>& numbers) {
  return {value_of(get<I>(numbers))...};
}

template <class Map, int... Lower, int... Upper>
Outline::Transform outline_of_link([[maybe_unused]] const Link<Map, Sequence<Lower...>, Sequence<Upper...>>& link) {
  Outline::Transform result;
  (result.replaced.push_back(Lower), ...);
  (result.made.push_back(Upper), ...);
  if constexpr (has_coefficients<Map>) {
    constexpr const char* kinds[] = {"strided", "rename", "pad", "unmerge", "embed", "slice", "freeze"};
    result.name = kinds[static_cast<int>(Map::kind)];
    result.constant = value_of(link.transform.constant);
    result.coefficients = values_of(link.transform.coefficients);
  } else {
    result.name = Map::name;
  }
  return result;
}

template <class View, int... Id, int... L, int... P>
Outline outline_of(const View& view, Sequence<Id...>, Sequence<L...>, Sequence<P...>, [[maybe_unused]] int most) {
  [[maybe_unused]] const auto facts = analyse(view);
  return {{outline_of_dimension(get<Id>(view.graph.dims))...},
          {outline_of_link(get<L>(view.graph.links))...},
          {{View::Graph::visible()[P], facts.dims[P].linear_run == 0, facts.dims[P].valid_run == 0,
            facts.vector_width(P, most)}...},
          [view]([[maybe_unused]] const std::vector<int64>& index) {
            const auto all = view.graph.descend({static_cast<typename View::Index>(index.at(P))...});
            return view.graph.valid(all) ? std::optional<int64>(all[0]) : std::nullopt;
          }};
}

}  // namespace detail

template <class Graph>
Outline outline(const Descriptor<Graph>& descriptor, int widest_vector = 16) {
  return detail::outline_of(descriptor, detail::Iota<Graph::size>{}, detail::Iota<Graph::link_count>{},
                            detail::Iota<Graph::rank>{}, widest_vector);
}

}  // namespace pleat
