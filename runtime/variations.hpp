// The configurations in which a kernel can be compiled at run time, beside the one that is built in.
#pragma once

#include "kernel.hpp"

namespace pleat::detail {

// Some may not fit the GPU, which only compiling shows.
std::vector<GemmConfig> variations_of(const Kernel& kernel, const Task& task);

}  // namespace pleat::detail
