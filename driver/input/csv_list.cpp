// What a CSV list's cells mean. A row becomes the flags that say the same.
#include <algorithm>
#include <tuple>
#include <utility>

#include "csv_header.hpp"
#include "csv_records.hpp"
#include "csv_words.hpp"
#include "driver/harness/text.hpp"
#include "problem_list.hpp"
#include "strings.hpp"

namespace pleat::driver {
namespace {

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
           column.holds == Column::Holds::count ? "a whole number" : "whole numbers such as 56x56, or one such as 3");
  }
  return whole;
}

std::vector<std::string> sizes_in(const Column& column, std::string_view cell) {
  std::string sizes = folded(cell);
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

// A row with a cell too many or too few may have any of its numbers in the wrong column.
void check_width(const Header& header, const std::vector<std::string>& cells) {
  bool fits = std::all_of(cells.begin() + std::min(std::ssize(cells), std::ssize(header.titles)), cells.end(),
                          [](const std::string& surplus) { return surplus.empty(); });
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const bool may_be_left_off = columns[i].name == "pad_right" || columns[i].holds == Column::Holds::word;
    fits = fits && (header.positions[i] == none || header.positions[i] < cells.size() || may_be_left_off);
  }
  if (!fits) {
    refuse("The row has {} cell{}, but the header has {}.", cells.size(), cells.size() == 1 ? "" : "s",
           header.titles.size());
  }
}

Job job_in_row(const Header& header, const Record& row, const Flags& overrides) {
  if (row.unclosed_quote) refuse("A quote opens, but does not close.");
  check_width(header, row.cells);
  for (const std::size_t position : header.vague_positions) {
    if (position >= row.cells.size()) break;
    check_vague_cell(header.titles[position], row.cells[position]);
  }
  Flags flags;
  std::string name;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Column& column = columns[i];
    const std::size_t position = header.positions[i];
    const std::string_view cell = position < row.cells.size() ? std::string_view(row.cells[position]) : "";
    if (cell.empty()) {
      if (column.required) refuse("Column {} is empty, but has no default.", column.name);
    } else if (column.holds == Column::Holds::name) {
      name = cell;
    } else if (column.holds == Column::Holds::sizes) {
      set_sizes(flags, column, cell, header.delimiter);
    } else if (column.holds == Column::Holds::word) {
      set_word(flags, column, cell);
    } else {
      flags.set(column.flag, {number_in(folded(cell), column, cell), text("Column {}", column.name)});
    }
  }
  // Only MIOpen's flag takes 0 for 1.
  if (!overrides.has("group_count")) std::ignore = flags.number("group_count", 1, 1);
  flags.override_with(overrides);
  Job job = job_from(flags);
  if (!name.empty()) job.name = name;
  return job;
}

Entry entry_from(const Header& header, const Record& row, std::size_t line, const Flags& overrides) {
  try {
    return {.line = line, .job = job_in_row(header, row, overrides)};
  } catch (const Error& error) {
    return {.line = line, .error = error.what()};
  }
}

// Blank, a rule such as |---|---|, Markdown's fence, a comment, or a spreadsheet's totals, which leave sizes empty.
bool holds_no_problem(const Header& header, const Record& row) {
  const auto is_blank = [](const std::string& cell) { return cell.find_first_not_of("-=:` ") == none; };
  if (row.unclosed_quote) return false;
  const bool comment =
      row.cells.front().starts_with('#') &&
      std::ranges::none_of(row.cells, [](const std::string& cell) { return whole_number(cell).has_value(); });
  const std::size_t input = header.positions[std::ranges::find(columns, "input", &Column::name) - columns.begin()];
  const bool totals = lower_case(row.cells.front()) == "total" && input < row.cells.size() && row.cells[input].empty();
  return comment || totals || std::ranges::all_of(row.cells, is_blank);
}

}  // namespace

bool read_csv_list(std::string_view all, const Flags& overrides, const EntryVisitor& visit) {
  std::optional<Header> header;
  for (std::size_t line = 1; !all.empty();) {
    std::string_view taken = all.substr(0, std::min(all.find('\n'), all.size() - 1) + 1);
    // Lists that were joined have several headers. What comes before the first is a title.
    if (auto next = header_in(taken, line)) {
      const bool is_news = !next->warning.empty() && (!header || header->warning != next->warning);
      header = std::move(next);
      if (is_news) visit({.line = line, .warning = header->warning});
    } else if (header) {
      const Record row = first_record(all, header->delimiter);
      taken = all.substr(0, row.length);
      if (!holds_no_problem(*header, row)) visit(entry_from(*header, row, line, overrides));
    }
    line += std::ranges::count(taken, '\n');
    all.remove_prefix(taken.size());
  }
  return header.has_value();
}

}  // namespace pleat::driver
