// What the flags ask to have fused to a convolution.
#pragma once

#include <pleat/runtime/plan.hpp>

#include "flags.hpp"

namespace pleat::driver {

// As the forward pass has them.
struct Fused {
  Fusion fusion;
  Prologue prologue;
  MomentOptions moments;
};

Fused fused_from(const Flags& flags, const Convolution& problem);

// A GEMM has this flag too.
Scales scales_from(const Flags& flags);

}  // namespace pleat::driver
