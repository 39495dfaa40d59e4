// Ways to add up Moments in fewer instructions than their own operator takes. Those of no numbers must be all zeros.
#pragma once

#include "../../utility/arch/primitives.hpp"
#include "../../utility/array.hpp"
#include "../block/moments.hpp"

namespace pleat::detail {

// `share` is near 1 / count. The mean of equal numbers is exact.
PLEAT_DEVICE float mean_of(float sum, float count, float share) {
  const float mean = sum * share;
  return mean + (sum - mean * count) * share;
}

// `weight` is the second's share of all the numbers.
PLEAT_DEVICE Moments joined(const Moments& first, const Moments& second, float weight) {
  const float step = second.mean - first.mean;
  return {first.count + second.count, first.mean + step * weight,
          first.deviations + step * (first.count * weight) * step + second.deviations};
}

// Their sum, in two passes that keep all in flight at once. The second also corrects the first's mean.
template <int N>
PLEAT_DEVICE Moments total_of(const Array<Moments, N>& some) {
  Moments total;
  PLEAT_UNROLL
  for (const Moments& one : some) total.count += one.count;
  const float share = fast_reciprocal(greater(total.count, 1.F));
  PLEAT_UNROLL
  for (const Moments& one : some) total.mean += one.count * share * one.mean;
  float missed = 0;
  PLEAT_UNROLL
  for (const Moments& one : some) {
    const float step = one.mean - total.mean;
    missed += one.count * step;
    total.deviations += one.deviations + one.count * step * step;
  }
  total.mean += missed * share;
  total.deviations -= missed * share * missed;
  if (total.deviations < 0) total.deviations = 0;
  return total;
}

// warp_reduce() would spend instructions on the operands' order, which one addition does not have.
template <int Lanes>
PLEAT_DEVICE float over_lanes(float x) {
  if constexpr (Lanes > 2) x = over_lanes<Lanes / 2>(x);
  return x + bit_cast<float>(exchange_lanes<Lanes / 2>(bit_cast<uint32>(x)));
}

// As total_of(), over neighbouring lanes that have `count` numbers in all.
template <int Lanes>
PLEAT_DEVICE Moments total_over_lanes(const Moments& own, float count) {
  const float share = fast_reciprocal(greater(count, 1.F));
  const float mean = over_lanes<Lanes>(own.count * share * own.mean);
  const float step = own.mean - mean;
  const float missed = over_lanes<Lanes>(own.count * step);
  const float deviations = over_lanes<Lanes>(own.deviations + own.count * step * step) - missed * share * missed;
  return {count, mean + missed * share, deviations < 0 ? 0 : deviations};
}

}  // namespace pleat::detail
