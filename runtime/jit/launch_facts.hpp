// What the host must know to launch a specialised kernel. The compiler works it out, and leaves it in the code.
#pragma once

#include <pleat/tensor_operation/plan/recipe.hpp>

namespace pleat::detail {

struct LaunchFacts {
  // The host finds the facts by this, so it needs no GPU and no reader for each vendor's object files.
  char mark[24] = "Pleat's launch facts: 1";
  LaunchShape shape;
  int shared_bytes = 0;
  bool starts_early = false;
  bool takes_maps = false;
};

}  // namespace pleat::detail
