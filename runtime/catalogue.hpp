// The families of kernels in this build. CMake writes the table, from the calls to pleat_kernels().
#pragma once

#include "kernel.hpp"

namespace pleat::detail {

struct Family {
  bool emulated;
  const char* needs;  // As pleat_kernels() has it.
  void (*list)(KernelList&);
};

std::vector<Family> families();

}  // namespace pleat::detail
