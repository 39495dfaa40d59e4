// What a CSV list's columns and cells mean. A row becomes the flags that say the same.
#include <algorithm>
#include <array>

#include "csv_records.hpp"
#include "driver/harness/text.hpp"
#include "problem_list.hpp"
#include "strings.hpp"

namespace pleat::driver {
namespace {

constexpr std::size_t none = std::string_view::npos;

struct Column {
  std::string_view name;
  std::string_view flag;  // With a ? for the axis's letter, if the column holds a size for each axis.
  bool required = false;
};

// `input` sets the rank, so it comes before the other sizes.
constexpr std::array<Column, 11> columns{{{"name", ""},
                                          {"n", "batchsize", true},
                                          {"c", "in_channels", true},
                                          {"k", "out_channels", true},
                                          {"groups", "group_count"},
                                          {"input", "in_?", true},
                                          {"filter", "fil_?", true},
                                          {"stride", "conv_stride_?"},
                                          {"pad", "pad_?"},
                                          {"dilation", "dilation_?"},
                                          {"pad_right", "pad_?_right"}}};

struct Header {
  char delimiter = ',';
  std::vector<std::string> titles;  // In lower case, with underscores for spaces.

  [[nodiscard]] std::size_t position(std::string_view title) const {
    const auto found = std::ranges::find(titles, title);
    return found == titles.end() ? none : found - titles.begin();
  }
};

// A line is a header if it names most of the required columns, so that one that lacks the rest gets a clear error.
std::optional<Header> header_in(std::string_view line) {
  const std::string lowered = lower_case(line);
  if (lowered.find("input") == none && lowered.find("filter") == none) return std::nullopt;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    Header header{delimiter, first_record(lowered, delimiter).cells};
    for (std::string& title : header.titles) {
      title = trimmed(std::string_view(title).substr(title.starts_with('#') ? 1 : 0));
      std::ranges::replace_if(title, [](char c) { return c == ' ' || c == '-'; }, '_');
    }
    const auto named = [&](const Column& column) { return column.required && header.position(column.name) != none; };
    if (std::ranges::count_if(columns, named) >= 3) return header;
  }
  return std::nullopt;
}

void check_header(const Header& header, std::size_t line) {
  for (const Column& column : columns) {
    const auto count = std::ranges::count(header.titles, column.name);
    if (count > 1) refuse("The header on line {} has {} columns named {}, but may have one.", line, count, column.name);
    if (count == 0 && column.required) {
      refuse("The header on line {} has no column {}, but needs n, c, k, input and filter.", line, column.name);
    }
  }
}

// Other columns are ignored. But one named `padding`, where there is no `pad`, was surely meant to count.
std::string warn_of_near_misses(const Header& header) {
  std::string warning;
  for (const std::string_view name : {"stride", "pad", "dilation", "groups"}) {
    const auto near = std::ranges::find_if(header.titles, [&](const std::string& title) {
      return title.starts_with(name.substr(0, 5)) && title != "pad_right";
    });
    if (near == header.titles.end() || header.position(name) != none) continue;
    warning +=
        text("{}Column {} is ignored. To have it count, name it {}.", warning.empty() ? "" : " ", quote(*near), name);
  }
  return warning;
}

// Takes 128.0, 128,0 and 1.28E+02 as spreadsheets write them. But some countries read 1.000 as a thousand, and 1.02E+03
// has lost a digit.
std::string number_in(std::string_view part, const Column& column, std::string_view cell) {
  const std::size_t e = part.find_first_of("eE");
  const std::int64_t exponent = e == none ? -1 : whole_number(part.substr(e + 1)).value_or(-1);
  if (exponent >= 0) part = part.substr(0, e);
  const std::size_t point = part.find_first_of(".,");
  std::string whole(part.substr(0, point));
  std::string_view fraction = point == none ? "" : part.substr(point + 1);
  if (whole_number(whole) &&
      (exponent < 0 ? fraction.size() == 3 && whole.size() <= 3 : exponent > std::ssize(fraction))) {
    refuse("Column {} is {}, which is ambiguous. Write whole numbers in full, with no separator.", column.name,
           quote(cell));
  }
  if (exponent > 0 && whole_number(whole)) {
    whole += fraction.substr(0, exponent);
    fraction.remove_prefix(exponent);
  }
  if (!whole_number(whole) || fraction.find_first_not_of('0') != none) {
    refuse("Column {} is {}, but must be {}.", column.name, quote(cell),
           column.flag.find('?') == none ? "a whole number" : "whole numbers such as 56x56, or one such as 3");
  }
  return whole;
}

std::vector<std::string> sizes_in(const Column& column, std::string_view cell) {
  std::string sizes = lower_case(cell);
  for (const char* times : {"×", "*"}) replace_all(sizes, times, "x");
  std::vector<std::string> numbers;
  for (const std::string_view part : split(sizes, 'x')) numbers.push_back(number_in(trimmed(part), column, cell));
  return numbers;
}

void set_sizes(Flags& flags, const Column& column, std::string_view cell, char delimiter) {
  // In a list that commas separate, a quoted "3,0" is likelier a pair than a number with a decimal comma.
  if (delimiter == ',' && cell.find(',') != none) {
    refuse("Column {} is {}, which is ambiguous. Write sizes as 56x56, and numbers with no separator.", column.name,
           quote(cell));
  }
  const std::vector<std::string> sizes = sizes_in(column, cell);
  if (column.name == "input") {
    if (sizes.size() > 3) refuse("Column input is {}, but may have at most 3 sizes.", quote(cell));
    flags.set("spatial_dim", {std::to_string(sizes.size()), "Column input"});
  }
  const auto rank = static_cast<std::size_t>(flags.number("spatial_dim", 2));
  if (sizes.size() != 1 && sizes.size() != rank) {
    refuse("Column {} is {}, but must have one size, or as many as column input, which has {}.", column.name,
           quote(cell), rank);
  }
  for (std::size_t axis = 0; axis < rank; ++axis) {
    std::string flag(column.flag);
    flag[flag.find('?')] = "dhw"[3 - rank + axis];
    flags.set(flag, {sizes[axis % sizes.size()], text("Column {}", column.name)});
  }
}

// A row with a cell too many or too few may have any of its values in the wrong column.
void check_width(const Header& header, const std::vector<std::string>& cells) {
  bool fits = std::all_of(cells.begin() + std::min(std::ssize(cells), std::ssize(header.titles)), cells.end(),
                          [](const std::string& surplus) { return surplus.empty(); });
  for (const Column& column : columns) {
    const std::size_t position = header.position(column.name);
    fits = fits && (position == none || position < cells.size() || column.name == "pad_right");
  }
  if (!fits)
    refuse("The row has {} cell{}, but the header has {}.", cells.size(), cells.size() == 1 ? "" : "s",
           header.titles.size());
}

Job job_in_row(const Header& header, const Record& row, const Flags& overrides) {
  if (row.unclosed_quote) refuse("A quote opens, but does not close.");
  check_width(header, row.cells);
  Flags flags;
  std::string name;
  for (const Column& column : columns) {
    const std::size_t position = header.position(column.name);
    const std::string_view cell = position < row.cells.size() ? std::string_view(row.cells[position]) : "";
    if (cell.empty()) {
      if (column.required) refuse("Column {} is empty, but has no default.", column.name);
    } else if (column.name == "name") {
      name = cell;
    } else if (column.flag.find('?') != none) {
      set_sizes(flags, column, cell, header.delimiter);
    } else {
      flags.set(column.flag, {number_in(cell, column, cell), text("Column {}", column.name)});
    }
  }
  flags.override_with(overrides);
  Job job = job_from(flags);
  if (!name.empty()) job.name = name;
  return job;
}

// Blank, a rule such as |---|---|, Markdown's fence, or a comment.
bool holds_no_problem(const Record& row) {
  const auto is_blank = [](const std::string& cell) { return cell.find_first_not_of("-=:` ") == none; };
  if (row.unclosed_quote) return false;
  const bool comment =
      row.cells.front().starts_with('#') &&
      std::ranges::none_of(row.cells, [](const std::string& cell) { return whole_number(cell).has_value(); });
  return comment || std::ranges::all_of(row.cells, is_blank);
}

}  // namespace

std::optional<std::vector<Entry>> read_csv_list(std::string_view all, const Flags& overrides) {
  std::optional<Header> header;
  std::vector<Entry> entries;
  for (std::size_t line = 1; !all.empty();) {
    std::string_view taken = all.substr(0, std::min(all.find('\n'), all.size() - 1) + 1);
    // Lists that were joined have several headers. What comes before the first is a title.
    if (auto next_header = header_in(taken)) {
      header = std::move(next_header);
      check_header(*header, line);
      const std::string warning = warn_of_near_misses(*header);
      if (!warning.empty()) entries.push_back({.line = line, .warning = warning});
    } else if (header) {
      const Record row = first_record(all, header->delimiter);
      taken = all.substr(0, row.length);
      try {
        if (!holds_no_problem(row)) entries.push_back({.line = line, .job = job_in_row(*header, row, overrides)});
      } catch (const Error& error) {
        entries.push_back({.line = line, .error = error.what()});
      }
    }
    line += std::ranges::count(taken, '\n');
    all.remove_prefix(taken.size());
  }
  return header ? std::optional(std::move(entries)) : std::nullopt;
}

}  // namespace pleat::driver
