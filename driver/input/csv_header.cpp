#include "csv_header.hpp"

#include <algorithm>

#include "column_aliases.hpp"
#include "csv_records.hpp"
#include "driver/harness/text.hpp"
#include "strings.hpp"

namespace pleat::driver {
namespace {

// A line is a header if it names most of the required columns, so that one that lacks the rest gets a clear error.
std::optional<Header> titles_in(std::string_view line) {
  const std::string lowered = lower_case(line);
  if (lowered.find("input") == none && lowered.find("filter") == none) return std::nullopt;
  for (const char delimiter : {',', ';', '\t', '|'}) {
    Header header{delimiter, first_record(lowered, delimiter).cells};
    for (std::string& title : header.titles) {
      title = folded(trimmed(std::string_view(title).substr(title.starts_with('#') ? 1 : 0)));
      std::ranges::replace_if(title, [](char c) { return c == ' ' || c == '-'; }, '_');
    }
    const auto named = [&](const Column& column) {
      return column.required && std::ranges::count(header.titles, column.name) > 0;
    };
    if (std::ranges::count_if(columns, named) >= 3) return header;
  }
  return std::nullopt;
}

void refuse_alias(const std::string& title, std::size_t line) {
  const std::optional<std::string_view> meant = column_meant_by(title);
  if (!meant) return;
  if (meant->empty()) {
    refuse("The header on line {} has a column {}, but a CSV list cannot say that. Write such problems as commands.",
           line, quote(title));
  }
  refuse(
      "The header on line {} has a column {}, which looks like another name for {}. Give its values in a column "
      "named {}, or delete it.",
      line, quote(title), *meant, *meant);
}

void sort_out_other_columns(Header& header, std::size_t line) {
  std::string ignored;
  std::size_t count = 0;
  for (std::size_t position = 0; position < header.titles.size(); ++position) {
    const std::string& title = header.titles[position];
    if (title.empty() || std::ranges::count(columns, title, &Column::name) > 0) continue;
    is_vague_title(title) ? header.vague_positions.push_back(position) : refuse_alias(title, line);
    ignored += (count++ == 0 ? "" : ", ") + quote(title);
  }
  if (count == 1) header.warning = text("Column {} is ignored.", ignored);
  if (count > 1) header.warning = text("Columns {} are ignored.", ignored);
}

}  // namespace

std::optional<Header> header_in(std::string_view line, std::size_t line_number) {
  std::optional<Header> header = titles_in(line);
  if (!header) return header;
  const std::vector<std::string>& titles = header->titles;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    const Column& column = columns[i];
    const auto count = std::ranges::count(titles, column.name);
    if (count > 1) {
      refuse("The header on line {} has {} columns named {}, but may have one.", line_number, count, column.name);
    }
    if (count == 0 && column.required) {
      const auto alias = std::ranges::find(titles, column.name, column_meant_by);
      refuse("The header on line {} has no column {}, but needs n, c, k, input and filter.{}", line_number, column.name,
             alias == titles.end() ? "" : text(" Column {} looks like another name for it.", quote(*alias)));
    }
    header->positions[i] = count == 0 ? none : std::ranges::find(titles, column.name) - titles.begin();
  }
  sort_out_other_columns(*header, line_number);
  return header;
}

}  // namespace pleat::driver
