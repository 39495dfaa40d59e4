#pragma once

#include "input/flags.hpp"

namespace pleat::driver {

// Prints each direction's views and choice of kernel, and draws the views if --svg is given. It runs nothing.
void explain_job(const Flags& flags);
// Of gemm, gemv or elementwise, which the first word names.
void explain_operation(std::span<const std::string> words);

}  // namespace pleat::driver
