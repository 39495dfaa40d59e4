// Outcomes as lines of text: for people, as JSON and as CSV.
#pragma once

#include <cstddef>
#include <string>

#include "driver/outcome.hpp"
#include "driver/tune/search.hpp"

namespace pleat::driver {

// Rows are printed as they come, so the columns are settled beforehand.
struct Table {
  std::size_t name_width = 7;
  std::size_t kernel_width = 6;
  bool timed = false;
  bool compared = false;

  [[nodiscard]] std::string header() const;
  [[nodiscard]] std::string row(const Outcome& outcome) const;
};

std::string table_row(const Device& device);

std::string json_line(const Outcome& outcome);
std::string json_line(const Device& device);
std::string json_line(const Subject& subject, const detail::Attempt& attempt);
std::string json_line(const Subject& subject, const SearchResult& result);

std::string csv_header();
std::string csv_row(const Outcome& outcome);

}  // namespace pleat::driver
