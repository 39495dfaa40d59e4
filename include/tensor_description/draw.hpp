// Descriptors as pictures: the graph of transforms, beside a map of the offsets with padding shaded. Host only.
//
//   std::ofstream("patches.svg") << to_svg(patches);
#pragma once

#include "print.hpp"
#include "svg.hpp"

namespace pleat {

namespace detail {

struct Palette {
  static constexpr std::string_view accent = "#1d4ed8";
  static constexpr std::string_view muted = "#6b7280";
  static constexpr std::string_view thread_colour = "#b6bcc6";
};

// Read downwards. Each dimension is a thread in a lane, from the transform that makes it to the one that replaces it.
// Each transform is a bar, with a knot on each of its threads.
class GraphDrawing : Palette {
 public:
  GraphDrawing(const Outline& view, int left, int top)
      : view_(view), left_(left), top_(top), threads_(view.dimensions.size()) {
    std::vector<bool> busy{true};
    for (const Outline::Transform& transform : view.transforms) {
      const int row = static_cast<int>(&transform - view.transforms.data());
      for (const int id : transform.replaced) threads_[id].last_row = row;
      for (std::size_t i = 0; i < transform.made.size(); ++i) {
        // Free lanes are taken only after the replaced ones, so that a thread that goes on stays straight.
        const auto lane = i < transform.replaced.size() ? threads_[transform.replaced[i]].lane
                                                        : std::ranges::find(busy, false) - busy.begin();
        if (lane == std::ssize(busy)) busy.emplace_back();
        busy[lane] = true;
        threads_[transform.made[i]] = {static_cast<int>(lane), row, rows()};
      }
      for (std::size_t i = transform.made.size(); i < transform.replaced.size(); ++i) {
        busy[threads_[transform.replaced[i]].lane] = false;
      }
    }
    lane_widths_.resize(busy.size());
    for (std::size_t id = 0; id < threads_.size(); ++id) {
      int& width = lane_widths_[threads_[id].lane];
      width = std::max(width, Svg::width_of(label(id)) + 2 * inset + gap);
    }
  }

  // Returns where it ends on the right.
  int draw(Svg& svg) const {
    for (const Thread& thread : threads_) {
      if (thread.last_row == rows()) continue;
      svg.line(x(thread), label_y(thread), x(thread), bar_y(thread.last_row), thread_colour, 2);
    }
    int right = left_;
    for (int row = 0; row < rows(); ++row) right = std::max(right, draw_transform(svg, row));
    for (std::size_t id = 0; id < threads_.size(); ++id) draw_label(svg, id);
    return right;
  }

 private:
  struct Thread {
    int lane = 0;
    int first_row = -1;
    int last_row = 0;  // One past the last row if the dimension is never replaced.
  };

  static constexpr int row_height = 46;
  static constexpr int inset = 6;
  static constexpr int gap = 8;

  [[nodiscard]] int rows() const { return static_cast<int>(view_.transforms.size()); }
  [[nodiscard]] int bar_y(int row) const { return top_ + 10 + row_height / 2 + row * row_height; }
  [[nodiscard]] int label_y(const Thread& thread) const { return bar_y(thread.first_row) + row_height / 2; }
  [[nodiscard]] int lane_left(int lane) const {
    return lane == 0 ? left_ : lane_left(lane - 1) + lane_widths_[lane - 1];
  }
  [[nodiscard]] int x(const Thread& thread) const {
    return lane_left(thread.lane) + (lane_widths_[thread.lane] - gap) / 2;
  }

  [[nodiscard]] std::string label(std::size_t id) const {
    return view_.dimensions[id].name + ": " + std::to_string(view_.dimensions[id].length);
  }

  int draw_transform(Svg& svg, int row) const {
    const Outline::Transform& transform = view_.transforms[row];
    const std::string formula = formula_text(view_, transform);
    const int y = bar_y(row);
    std::vector<int> knots;
    knots.reserve(transform.replaced.size() + transform.made.size());
    for (const int id : transform.replaced) knots.push_back(x(threads_[id]));
    for (const int id : transform.made) {
      knots.push_back(x(threads_[id]));
      svg.line(knots.back(), y, knots.back(), label_y(threads_[id]), thread_colour, 2);
    }
    const int caption = lane_left(static_cast<int>(lane_widths_.size())) + gap;
    if (!knots.empty()) {
      const auto [first, last] = std::ranges::minmax(knots);
      svg.line(last, y, caption - gap, y, "#e5e7eb", 1);
      svg.line(first, y, last, y, accent, 2);
    }
    for (const int knot : knots) svg.box(knot - 4, y - 4, 8, 8, accent, "none", 4);
    svg.text(caption, y - 7, transform.name, {accent, true});
    svg.text(caption, y + 8, formula, {muted});
    return caption + std::max(Svg::width_of(transform.name), Svg::width_of(formula));
  }

  void draw_label(Svg& svg, std::size_t id) const {
    const Thread& thread = threads_[id];
    const bool visible = thread.last_row == rows();
    const int width = Svg::width_of(label(id)) + 2 * inset;
    svg.box(x(thread) - width / 2, label_y(thread) - 10, width, 20, visible ? accent : "#f3f4f6",
            visible ? accent : thread_colour, 6);
    svg.centred_text(x(thread), label_y(thread), label(id), visible ? Svg::Style{"#ffffff", true} : Svg::Style{});
  }

  const Outline& view_;
  int left_;
  int top_;
  std::vector<Thread> threads_;
  std::vector<int> lane_widths_;
};

// The last dimension runs across, and all the others down.
class MapDrawing : Palette {
 public:
  explicit MapDrawing(const Outline& view) : view_(view) {
    const int last = static_cast<int>(view.axes.size()) - 1;
    const int64 columns = last < 0 ? 1 : length(view.axes.back());
    int64 rows = columns > 0 ? 1 : 0;
    for (int p = 0; p < last; ++p) rows = checked_product(rows, length(view.axes[p]));
    cropped_ = rows > most_rows || columns > most_columns;
    columns_ = shown(columns, most_columns);

    std::vector<int64> index(view.axes.size());
    for (const int64 number : shown(rows, most_rows)) {
      Row& row = rows_.emplace_back(Row{number, "", {}});
      int64 rest = number;
      for (int p = last - 1; p >= 0; rest /= length(view.axes[p--])) index[p] = rest % length(view.axes[p]);
      for (int p = 0; p < last; ++p) row.label.append(p > 0 ? "," : "").append(std::to_string(index[p]));
      for (const int64 column : columns_) {
        if (last >= 0) index[last] = column;
        highest_ = std::max(highest_, row.offsets.emplace_back(view.offset(index)).value_or(0));
      }
    }
  }

  void draw(Svg& svg, int left, int top) const {
    svg.text(left, top + 10, caption(), {muted});
    int y = top + cell_height;
    if (!rows_.empty()) y = draw_cells(svg, left, y);
    y += cell_height;
    for (const Outline::Axis& axis : view_.axes) {
      svg.text(left, y, name(axis), {accent, true});
      svg.text(left + Svg::width_of(name(axis)) + 8, y, to_string(axis), {muted});
      y += 17;
    }
  }

 private:
  struct Row {
    int64 number;
    std::string label;
    std::vector<std::optional<int64>> offsets;
  };

  static constexpr int64 most_rows = 15;
  static constexpr int64 most_columns = 12;
  static constexpr int cell_height = 22;
  static constexpr int gap = 8;

  // All of a short range. Of a long one, a third each from its start, its middle and its end.
  static std::vector<int64> shown(int64 count, int64 most) {
    std::vector<int64> indices(std::min(count, most));
    const int64 skipped = count - std::ssize(indices);
    const int64 shifts[] = {0, skipped / 2, skipped};
    for (int64 i = 0; i < std::ssize(indices); ++i) indices[i] = i + shifts[3 * i / most];
    return indices;
  }

  [[nodiscard]] int64 length(const Outline::Axis& axis) const { return view_.dimensions[axis.dimension].length; }
  [[nodiscard]] const std::string& name(const Outline::Axis& axis) const {
    return view_.dimensions[axis.dimension].name;
  }

  [[nodiscard]] std::string caption() const {
    if (rows_.empty()) return "No elements";
    std::string text = cropped_ ? "Some offsets" : "Offsets";
    if (view_.axes.empty()) return text;
    std::vector<int> down(view_.axes.size() - 1);
    for (std::size_t p = 0; p < down.size(); ++p) down[p] = view_.axes[p].dimension;
    text += ": " + name(view_.axes.back()) + " across";
    if (down.size() == 1) text += ", " + list_text(view_, down, false) + " down";
    if (down.size() > 1) text += ", (" + list_text(view_, down, false) + ") down";
    return text;
  }

  // From yellow through green to blue as offsets rise, so that an element has one colour wherever it appears.
  [[nodiscard]] std::string colour(int64 offset) const {
    constexpr int stops[3][3] = {{254, 243, 199}, {167, 233, 200}, {147, 187, 253}};
    const double place = 2.0 * static_cast<double>(offset) / (static_cast<double>(highest_) + 1);
    const int stop = std::clamp(static_cast<int>(place), 0, 1);
    std::string text = "#";
    for (int c = 0; c < 3; ++c) {
      const int level = stops[stop][c] + static_cast<int>((stops[stop + 1][c] - stops[stop][c]) * (place - stop));
      text += {"0123456789abcdef"[level / 16 & 15], "0123456789abcdef"[level & 15]};
    }
    return text;
  }

  // Returns where they end.
  int draw_cells(Svg& svg, int left, int y) const {
    const int width = std::max(Svg::width_of(std::to_string(std::max(highest_, columns_.back()))) + 8, 28);
    const auto label_width = [](const Row& row) { return Svg::width_of(row.label); };
    left += label_width(*std::ranges::max_element(rows_, {}, label_width)) + 6;
    std::vector<int> xs(columns_.size(), left);
    for (std::size_t c = 0; c < columns_.size(); ++c) {
      if (c > 0) xs[c] = xs[c - 1] + width + (columns_[c] == columns_[c - 1] + 1 ? 0 : gap);
      svg.centred_text(xs[c] + width / 2, y + cell_height / 2, std::to_string(columns_[c]), {muted});
    }
    int64 next = 0;
    for (const Row& row : rows_) {
      y += cell_height + (row.number == next ? 0 : gap);
      next = row.number + 1;
      svg.text(left - label_width(row) - 6, y + cell_height / 2, row.label, {muted});
      for (std::size_t c = 0; c < columns_.size(); ++c) {
        const std::optional<int64>& offset = row.offsets[c];
        svg.box(xs[c], y, width, cell_height, offset ? colour(*offset) : "#9ca3af", "#ffffff");
        svg.centred_text(xs[c] + width / 2, y + cell_height / 2, offset ? std::to_string(*offset) : "pad",
                         offset ? Svg::Style{} : Svg::Style{"#f3f4f6"});
      }
    }
    return y + cell_height;
  }

  const Outline& view_;
  std::vector<int64> columns_;
  std::vector<Row> rows_;
  int64 highest_ = 0;
  bool cropped_ = false;
};

}  // namespace detail

// One below the other.
inline std::string to_svg(const std::vector<Figure>& figures) {
  constexpr int margin = 16;
  detail::Svg svg;
  for (const auto& [title, view] : figures) {
    int top = svg.bottom() + margin;
    if (!title.empty()) {
      svg.text(margin, top + margin / 2, title, {.bold = true});
      top += 2 * margin;
    }
    const int right = detail::GraphDrawing(view, margin, top).draw(svg);
    detail::MapDrawing(view).draw(svg, right + 2 * margin, top);
  }
  return svg.document(margin);
}

template <class Graph>
std::string to_svg(const Descriptor<Graph>& descriptor, const std::string& title = "") {
  return to_svg({Figure{title, outline(descriptor)}});
}

}  // namespace pleat
