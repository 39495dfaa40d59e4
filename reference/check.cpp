#include "check.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "parallel.hpp"
#include "tolerance.hpp"

namespace pleat::reference {
namespace {

using std::int64_t;

constexpr int64_t element_overhead = 64;  // Finding and rounding an element costs about as much as this many terms.
constexpr int64_t smallest_sample = 128;
constexpr int64_t largest_sample = 1 << 16;

// The index whose coordinate along each axis is choose(axis, length).
template <class Choose>
int64_t index_of(const Shape& shape, Choose choose) {
  int64_t index = 0;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) index = index * shape[axis] + choose(axis, shape[axis]);
  return index;
}

std::vector<int64_t> sample(const Shape& shape, int64_t count) {
  std::vector<int64_t> indices;
  indices.reserve(count);
  for (unsigned corner = 0; corner < 1U << shape.size(); ++corner) {
    indices.push_back(
        index_of(shape, [&](std::size_t axis, int64_t length) { return (corner >> axis & 1) * (length - 1); }));
  }
  // Points take turns: one on each border, then as many again anywhere.
  uint64 draws = 0;
  for (std::size_t point = 0; std::ssize(indices) < count; ++point) {
    const std::size_t turn = point % (4 * shape.size());
    indices.push_back(index_of(shape, [&](std::size_t axis, int64_t length) {
      if (axis == turn / 2) return turn % 2 == 0 ? 0 : length - 1;
      return static_cast<int64_t>(scramble(++draws) >> 1) % length;
    }));
  }
  std::sort(indices.begin(), indices.end());
  indices.erase(std::unique(indices.begin(), indices.end()), indices.end());
  return indices;
}

Expected gated(const Expected& plain, const Derivative& derivative, Number number) {
  if (derivative.stops) return {};
  const double least = derivative.value - derivative.margin, most = derivative.value + derivative.margin;
  const auto [lowest, highest] =
      std::minmax({plain.lowest * least, plain.lowest * most, plain.highest * least, plain.highest * most});
  return {round_to(number, plain.value * derivative.value), round_to(number, lowest), round_to(number, highest)};
}

}  // namespace

bool Expected::admits(double found) const {
  return std::isnan(value) ? std::isnan(found) : lowest <= found && found <= highest;
}

Check::Check(const Computation& computation, int64_t budget) {
  const Shape& shape = computation.shape;
  const int64_t size = std::accumulate(shape.begin(), shape.end(), int64_t{1}, std::multiplies{});
  const int64_t cost = computation.reduction_length + element_overhead;
  if (size <= std::max(budget / cost, smallest_sample)) {
    indices_.resize(size);
    std::iota(indices_.begin(), indices_.end(), 0);
  } else {
    indices_ = sample(shape, std::clamp(budget / 4 / cost, smallest_sample, largest_sample));
  }

  const Tolerance tolerance(computation);
  const Number number = computation.result_number();
  const auto stored = [&](double value) { return round_to(number, value * computation.result_scale); };
  std::atomic<int64_t> too_wide = 0;
  expected_.resize(indices_.size());
  parallel_for(std::ssize(indices_), cost, [&](int64_t i) {
    const Element element = computation.element(indices_[i]);
    const double value = activate(computation.fusion, element.value());
    const double margin = std::isfinite(element.value()) ? tolerance.of_element(element) : 0;
    // Rounding keeps order, so rounding both ends allows for it exactly.
    expected_[i] = {stored(value), stored(value - margin), stored(value + margin)};
    if (computation.gate) expected_[i] = gated(expected_[i], computation.gate(indices_[i]), number);

    const Sum& sum = element.sum;
    if (tolerance.of_sum(sum) * std::sqrt(sum.terms) > std::sqrt(8 * sum.squares)) ++too_wide;
  });
  may_miss_a_tile_ = 2 * too_wide > std::ssize(indices_);
}

std::optional<Mismatch> Check::compare(std::span<const double> found) const {
  std::optional<Mismatch> first;
  for (std::size_t i = 0; i < indices_.size(); ++i) {
    if (expected_[i].admits(found[i])) continue;
    if (!first) first = Mismatch{indices_[i], found[i], expected_[i]};
    ++first->count;
  }
  return first;
}

}  // namespace pleat::reference
