// The mean and the variance of some numbers, in a form that reductions can add up.
#pragma once

#include "../../utility/traits.hpp"

namespace pleat {

// Unlike a sum of squares, these stay accurate when the mean is large. Those of one number x are Moments{1, x}.
struct Moments {
  float count = 0;
  float mean = 0;
  float deviations = 0;  // The sum of their squares.

  [[nodiscard]] PLEAT_HOST_DEVICE float sum() const { return mean * count; }
  [[nodiscard]] PLEAT_HOST_DEVICE float variance() const { return deviations / count; }

  // Chan's rule. With no numbers, the other's mean and deviations may be anything.
  PLEAT_HOST_DEVICE Moments operator+(const Moments& other) const {
    if (other.count == 0) return *this;
    const float step = other.mean - mean;
    const float share = other.count / (count + other.count);
    return {count + other.count, mean + step * share, deviations + other.deviations + step * (count * share) * step};
  }
};

}  // namespace pleat
