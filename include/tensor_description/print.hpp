// Descriptors as text, one transform a line. Host only. Static numbers end in _c.
//
//   (k: 9_c, wo: 5)
//     strided  offset = 5*c + w        c: 3_c, w: 5
//     pad      w = w - 1               w: 7
//     embed    w = x + wo              x: 3_c, wo: 5
//     merge    (c, x) <- k             k: 9_c
#pragma once

#include <algorithm>
#include <ostream>
#include <string>
#include <vector>

#include "descriptor_class.hpp"

namespace pleat {
namespace detail {

struct DimText {
  std::string name;
  std::string length;
};

struct LinkText {
  std::string transform;
  std::string formula;
  std::string made;
};

template <class Length>
std::string length_text(Length length) {
  std::string text = std::to_string(value_of(length));
  if (is_static<Length>) return text + "_c";
  return factor_of<Length> == 1 ? text : text + " (a multiple of " + std::to_string(factor_of<Length>) + ")";
}

template <int N>
std::string list_text(const std::vector<DimText>& dims, const Array<int, N>& ids, bool with_lengths) {
  std::string text;
  for (const int id : ids) {
    text += (text.empty() ? "" : ", ") + dims[id].name + (with_lengths ? ": " + dims[id].length : "");
  }
  return text;
}

inline void append_term(std::string& sum, int64 coefficient, const std::string& name) {
  const int64 size = coefficient < 0 ? -coefficient : coefficient;
  sum += coefficient < 0 ? (sum.empty() ? "-" : " - ") : (sum.empty() ? "" : " + ");
  sum += name.empty() ? std::to_string(size) : size == 1 ? name : std::to_string(size) + "*" + name;
}

template <class AnyLink>
LinkText link_text(const AnyLink& link, const std::vector<DimText>& dims) {
  using Transform = typename AnyLink::Transform;
  const auto uppers = AnyLink::upper_ids();
  const std::string lowers = list_text(dims, AnyLink::lower_ids(), false);
  const std::string made = list_text(dims, uppers, true);
  if constexpr (requires { Transform::kind; }) {
    constexpr const char* kinds[] = {"strided", "pass_through", "pad", "unmerge", "embed", "slice", "freeze"};
    const auto coefficients = link.transform.template known_coefficients<Seeing::values>(Iota<Transform::uppers>{});
    std::string sum;
    for (int i = 0; i != uppers.size; ++i) append_term(sum, coefficients[i].value, dims[uppers[i]].name);
    if (link.transform.constant != 0 || sum.empty()) append_term(sum, link.transform.constant, "");
    return {kinds[static_cast<int>(Transform::kind)], lowers + " = " + sum, made};
  } else {
    return {Transform::name, "(" + lowers + ") <- " + list_text(dims, uppers, false), made};
  }
}

template <class AnyGraph, int... Id, int... L>
std::string graph_text(const AnyGraph& graph, Sequence<Id...>, Sequence<L...>) {
  const std::vector<DimText> dims{
      {text_of<typename AnyGraph::template DimAt<Id>::Label>(), length_text(graph.template length<Id>())}...};
  const std::vector<LinkText> links{link_text(get<L>(graph.links), dims)...};
  std::size_t transform_width = 0;
  std::size_t formula_width = 0;
  for (const LinkText& link : links) {
    transform_width = std::max(transform_width, link.transform.size() + 2);
    formula_width = std::max(formula_width, link.formula.size() + 4);
  }
  std::string text = "(" + list_text(dims, AnyGraph::visible(), true) + ")";
  for (LinkText link : links) {
    link.transform.resize(transform_width, ' ');
    if (!link.made.empty()) link.formula.resize(formula_width, ' ');
    text += "\n  " + link.transform + link.formula + link.made;
  }
  return text;
}

}  // namespace detail

template <class Graph>
std::string to_string(const Descriptor<Graph>& descriptor) {
  return detail::graph_text(descriptor.graph, detail::Iota<Graph::size>{}, detail::Iota<Graph::link_count>{});
}

template <class Graph>
std::ostream& operator<<(std::ostream& stream, const Descriptor<Graph>& descriptor) {
  return stream << to_string(descriptor);
}

}  // namespace pleat
