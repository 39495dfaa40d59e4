// Formatting and errors. fmt's implementation is compiled once, in text.cpp, so the driver needs no shared library.
#pragma once

#include <fmt/core.h>

#include <pleat/runtime/convolution.hpp>
#include <string>
#include <string_view>

namespace pleat::driver {

std::string format_arguments(fmt::string_view format, fmt::format_args arguments);

template <class... Arguments>
std::string text(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  return format_arguments(format, fmt::make_format_args(arguments...));
}

// Reports bad input.
template <class... Arguments>
[[noreturn]] void refuse(fmt::format_string<const Arguments&...> format, const Arguments&... arguments) {
  throw Error(Error::Kind::invalid_argument, format_arguments(format, fmt::make_format_args(arguments...)));
}

std::string joined(const Shape& numbers, std::string_view separator = ", ");

}  // namespace pleat::driver
