// Activations in fp32, for epilogues. Each keeps a NaN.
#pragma once

#include "../../utility/arch/primitives.hpp"

namespace pleat::activations {

PLEAT_DEVICE float leaky_relu(float x, float slope) { return x < 0 ? x * slope : x; }

PLEAT_DEVICE float clamp(float x, float lowest, float highest) {
  const float raised = x < lowest ? lowest : x;
  return raised > highest ? highest : raised;
}

PLEAT_DEVICE float hardswish(float x) { return x * clamp(x * (1 / 6.F) + 0.5F, 0, 1); }

PLEAT_DEVICE float sigmoid(float x) { return detail::fast_reciprocal(1 + detail::fast_exp(-x)); }

PLEAT_DEVICE float silu(float x) { return x * sigmoid(x); }

// x times the normal distribution at x. The tail is Abramowitz and Stegun's 7.1.26, good to 1e-7.
PLEAT_DEVICE float gelu(float x) {
  const float t = detail::fast_reciprocal(1 + 0.23164189F * (x < 0 ? -x : x));
  const float series =
      t * (0.127414796F + t * (-0.142248368F + t * (0.7107068705F + t * (-0.7265760135F + t * 0.5307027145F))));
  const float tail = series * detail::fast_exp(-0.5F * x * x);
  return x * (x < 0 ? tail : 1 - tail);
}

// (1 + tanh(y)) / 2 is the sigmoid of 2y.
PLEAT_DEVICE float tanh_gelu(float x) { return x * sigmoid(x * (1.5957691216F + 0.0713548163F * x * x)); }

// With e = exp(x), tanh(log(1 + e)) is e(e + 2) over that plus 2. Past 20 it is 1.
PLEAT_DEVICE float mish(float x) {
  const float e = detail::fast_exp(x > 20 ? 20 : x);
  return x * (e * (e + 2) * detail::fast_reciprocal(e * (e + 2) + 2));
}

}  // namespace pleat::activations
