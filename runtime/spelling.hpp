// A kernel's recipe and its work as C++, for the run-time compiler.
#pragma once

#include "kernel.hpp"

namespace pleat::detail {

// Each is for use within pleat::detail, after including the recipe's header.
std::string spelled_recipe(const Kernel& kernel, const GemmConfig& config);
std::string spelled(const Work& work);

}  // namespace pleat::detail
