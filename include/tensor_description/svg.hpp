// Shapes and text on a page that grows to hold them. Host only.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

namespace pleat::detail {

class Svg {
 public:
  struct Style {
    std::string_view colour = "#1f2937";
    bool bold = false;
  };

  // Text is monospaced, so that its width is known without a font. 0.6 em is what such fonts take.
  static int width_of(std::string_view text) { return static_cast<int>(text.size() * font_size * 6 / 10) + 1; }

  [[nodiscard]] int bottom() const { return bottom_; }

  void box(int x, int y, int width, int height, std::string_view fill, std::string_view stroke, int radius = 0) {
    open("rect").number("x", x).number("y", y).number("width", width).number("height", height).number("rx", radius);
    attribute("fill", fill).attribute("stroke", stroke).body_ += "/>\n";
    cover(x + width, y + height);
  }

  void line(int x1, int y1, int x2, int y2, std::string_view colour, int thickness) {
    open("line").number("x1", x1).number("y1", y1).number("x2", x2).number("y2", y2);
    attribute("stroke", colour).number("stroke-width", thickness).body_ += "/>\n";
  }

  // `y` is the middle of the line.
  void text(int x, int y, std::string_view words, const Style& style) {
    open("text").number("x", x).number("y", y + font_size / 3).attribute("fill", style.colour);
    if (style.bold) attribute("font-weight", "bold");
    body_ += '>';
    for (const char c : words) append_escaped(c);
    body_ += "</text>\n";
    cover(x + width_of(words), y + font_size / 2);
  }

  void centred_text(int x, int y, std::string_view words, const Style& style) {
    text(x - width_of(words) / 2, y, words, style);
  }

  [[nodiscard]] std::string document(int margin) const {
    Svg page;
    page.open("svg").attribute("xmlns", "http://www.w3.org/2000/svg");
    page.number("width", right_ + margin).number("height", bottom_ + margin).number("font-size", font_size);
    page.attribute("font-family", "DejaVu Sans Mono, Menlo, Consolas, monospace").body_ += ">\n";
    page.box(0, 0, right_ + margin, bottom_ + margin, "#ffffff", "none");
    return page.body_ + body_ + "</svg>\n";
  }

 private:
  static constexpr int font_size = 12;

  Svg& open(std::string_view element) {
    body_.append("<").append(element);
    return *this;
  }

  Svg& attribute(std::string_view name, std::string_view value) {
    body_.append(" ").append(name).append("=\"").append(value).append("\"");
    return *this;
  }

  Svg& number(std::string_view name, int value) { return attribute(name, std::to_string(value)); }

  void append_escaped(char c) {
    if (c == '<' || c == '>' || c == '&') {
      body_ += c == '<' ? "&lt;" : c == '>' ? "&gt;" : "&amp;";
    } else {
      body_ += static_cast<unsigned char>(c) < ' ' ? '?' : c;  // XML cannot hold control characters.
    }
  }

  void cover(int x, int y) {
    right_ = std::max(right_, x);
    bottom_ = std::max(bottom_, y);
  }

  std::string body_;
  int right_ = 0;
  int bottom_ = 0;
};

}  // namespace pleat::detail
