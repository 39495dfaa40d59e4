#define FMT_HEADER_ONLY
#include "text.hpp"

#include <fmt/format.h>

namespace pleat::driver {

std::string format_arguments(fmt::string_view format, fmt::format_args arguments) {
  return fmt::vformat(format, arguments);
}

std::string joined(const Shape& numbers, std::string_view separator) {
  std::string all;
  for (const std::int64_t number : numbers) (all += all.empty() ? "" : separator) += std::to_string(number);
  return all;
}

}  // namespace pleat::driver
