// Activations in fp32, for epilogues. Each keeps a NaN.
#pragma once

#include "../../utility/arch/primitives.hpp"

namespace pleat::detail {

// A GPU takes powers of 2, so each exponent's constants have this folded in.
inline constexpr float log2_of_e = 1.44269504F;

PLEAT_DEVICE float one_over_one_plus_exp2(float x) { return fast_reciprocal(1 + fast_exp2(x)); }

}  // namespace pleat::detail

namespace pleat::activations {

PLEAT_DEVICE float leaky_relu(float x, float slope) { return x < 0 ? x * slope : x; }

// Since <= does not keep the sign of a zero, a constant bound of 0 takes one instruction.
PLEAT_DEVICE float clamp(float x, float lowest, float highest) {
  const float raised = x <= lowest ? lowest : x;
  return raised >= highest ? highest : raised;
}

PLEAT_DEVICE float hardswish(float x) { return x * clamp(x * (1 / 6.F) + 0.5F, 0, 1); }

PLEAT_DEVICE float sigmoid(float x) { return detail::one_over_one_plus_exp2(x * -detail::log2_of_e); }

PLEAT_DEVICE float silu(float x) { return x * sigmoid(x); }

PLEAT_DEVICE float derivative_of_silu(float x) {
  const float gate = sigmoid(x);
  return gate * (1 + x * (1 - gate));
}

// x times the normal distribution at x. The tail is Abramowitz and Stegun's 7.1.26, good to 1e-7.
PLEAT_DEVICE float gelu(float x) {
  const auto size = detail::bit_cast<float>(detail::bit_cast<uint32>(x) & 0x7fffffffU);
  const float t = detail::fast_reciprocal(1 + 0.23164189F * size);
  const float series =
      t * (0.127414796F + t * (-0.142248368F + t * (0.7107068705F + t * (-0.7265760135F + t * 0.5307027145F))));
  const float tail = series * detail::fast_exp2(-0.5F * detail::log2_of_e * x * x);
  return x * (x < 0 ? tail : 1 - tail);
}

// (1 + tanh(y)) / 2 is the sigmoid of 2y.
PLEAT_DEVICE float tanh_gelu(float x) {
  constexpr float linear = -1.5957691216F * detail::log2_of_e;
  constexpr float cubic = 0.044715F * linear;
  return x * detail::one_over_one_plus_exp2(x * (linear + cubic * x * x));
}

// With e = exp(x), tanh(log(1 + e)) is e(e + 2) over that plus 2. Past 20 it is 1.
PLEAT_DEVICE float mish(float x) {
  const float e = detail::fast_exp2((x > 20 ? 20 : x) * detail::log2_of_e);
  return x * (e * (e + 2) * detail::fast_reciprocal(e * (e + 2) + 2));
}

}  // namespace pleat::activations
