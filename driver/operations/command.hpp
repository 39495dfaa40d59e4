// pleat gemm, gemv and elementwise.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "driver/batch.hpp"

namespace pleat::driver {

bool is_operation_word(std::string_view word);

// The first word names the operation.
ExitStatus run_operation(std::span<const std::string> words);

// Their sections of --help.
std::string operations_help();

}  // namespace pleat::driver
