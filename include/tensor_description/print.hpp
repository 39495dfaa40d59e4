// Descriptors as text, one transform a line. Host only. Static numbers end in _c.
//
//   (k: 9_c, wo: 5)
//     strided  offset = 5*c + w    c: 3_c, w: 5
//     pad      w = w - 1           w: 7
//     embed    w = x + wo          x: 3_c, wo: 5
//     merge    (c, x) <- k         k: 9_c
#pragma once

#include <algorithm>
#include <ostream>

#include "outline.hpp"

namespace pleat {
namespace detail {

inline std::string dimension_text(const Outline::Dimension& dimension) {
  const std::string text = dimension.name + ": " + std::to_string(dimension.length);
  if (dimension.is_static) return text + "_c";
  return dimension.factor == 1 ? text : text + " (a multiple of " + std::to_string(dimension.factor) + ")";
}

inline std::string list_text(const Outline& view, const std::vector<int>& ids, bool with_lengths) {
  std::string text;
  for (const int id : ids) {
    if (!text.empty()) text += ", ";
    text += with_lengths ? dimension_text(view.dimensions[id]) : view.dimensions[id].name;
  }
  return text;
}

inline void append_term(std::string& sum, int64 coefficient, const std::string& name) {
  const int64 size = coefficient < 0 ? -coefficient : coefficient;
  sum += coefficient < 0 ? (sum.empty() ? "-" : " - ") : (sum.empty() ? "" : " + ");
  sum += name.empty() ? std::to_string(size) : size == 1 ? name : std::to_string(size) + "*" + name;
}

// The replaced indices in terms of the made ones.
inline std::string formula_text(const Outline& view, const Outline::Transform& transform) {
  const std::string replaced = list_text(view, transform.replaced, false);
  if (!transform.constant) return "(" + replaced + ") <- " + list_text(view, transform.made, false);
  std::string sum;
  for (std::size_t i = 0; i < transform.made.size(); ++i) {
    append_term(sum, transform.coefficients[i], view.dimensions[transform.made[i]].name);
  }
  if (*transform.constant != 0 || sum.empty()) append_term(sum, *transform.constant, "");
  return replaced + " = " + sum;
}

}  // namespace detail

inline std::string to_string(const Outline::Axis& axis) {
  return std::string(axis.linear ? "linear, " : "not linear, ") +
         (axis.always_valid ? "always valid, " : "may be padding, ") +
         (axis.vector_width > 1 ? "vectors of " + std::to_string(axis.vector_width) : "no vectors");
}

inline std::string to_string(const Outline& view) {
  std::size_t name_width = 0;
  std::size_t formula_width = 0;
  for (const Outline::Transform& transform : view.transforms) {
    name_width = std::max(name_width, transform.name.size() + 2);
    formula_width = std::max(formula_width, detail::formula_text(view, transform).size() + 4);
  }
  std::vector<int> visible(view.axes.size());
  std::ranges::transform(view.axes, visible.begin(), &Outline::Axis::dimension);
  std::string text = std::string("(").append(detail::list_text(view, visible, true)).append(")");
  for (const Outline::Transform& transform : view.transforms) {
    std::string line = transform.name;
    line.resize(name_width, ' ');
    line += detail::formula_text(view, transform);
    if (!transform.made.empty()) line.resize(name_width + formula_width, ' ');
    text.append("\n  ").append(line).append(detail::list_text(view, transform.made, true));
  }
  return text;
}

template <class Graph>
std::string to_string(const Descriptor<Graph>& descriptor) {
  return to_string(outline(descriptor));
}

template <class Graph>
std::ostream& operator<<(std::ostream& stream, const Descriptor<Graph>& descriptor) {
  return stream << to_string(descriptor);
}

}  // namespace pleat
