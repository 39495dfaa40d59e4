// A CSV list's columns, and where its header puts them.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pleat::driver {

struct Column {
  enum class Holds { name, count, sizes, word };

  std::string_view name;
  Holds holds;
  std::string_view flag;  // For sizes, with a ? for the axis's letter.
  bool required = false;
};

// `input` sets the rank, so it comes before the other sizes.
inline constexpr std::array<Column, 17> columns{{{"name", Column::Holds::name, ""},
                                                 {"n", Column::Holds::count, "batchsize", true},
                                                 {"c", Column::Holds::count, "in_channels", true},
                                                 {"k", Column::Holds::count, "out_channels", true},
                                                 {"groups", Column::Holds::count, "group_count"},
                                                 {"input", Column::Holds::sizes, "in_?", true},
                                                 {"filter", Column::Holds::sizes, "fil_?", true},
                                                 {"stride", Column::Holds::sizes, "conv_stride_?"},
                                                 {"pad", Column::Holds::sizes, "pad_?"},
                                                 {"dilation", Column::Holds::sizes, "dilation_?"},
                                                 {"pad_right", Column::Holds::sizes, "pad_?_right"},
                                                 {"upsample", Column::Holds::count, "upsample"},
                                                 {"padding_mode", Column::Holds::word, "padding_mode"},
                                                 {"dtype", Column::Holds::word, "dtype"},
                                                 {"math", Column::Holds::word, "math"},
                                                 {"layout", Column::Holds::word, "layout"},
                                                 {"direction", Column::Holds::word, "forw"}}};

struct Header {
  char delimiter = ',';
  std::vector<std::string> titles{};  // In lower case, with underscores for spaces.
  // Of each of `columns`, or npos.
  std::array<std::size_t, columns.size()> positions{};
  // Of columns such as `type`, where only a cell shows whether it bears on the problem.
  std::vector<std::size_t> vague_positions{};
  std::string warning{};  // It names the columns that are ignored.
};

// Empty if the line is no header. Refuses one that lacks a column, repeats it, or has it under another name.
std::optional<Header> header_in(std::string_view line, std::size_t line_number);

}  // namespace pleat::driver
