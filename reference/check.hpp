// Compares a kernel's result with the reference, element by element.
#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "convolution.hpp"

namespace pleat::reference {

// The values that pass, each rounded to the output type. With no tolerance all three are the same.
struct Expected {
  double value = 0;
  double lowest = 0;
  double highest = 0;

  [[nodiscard]] bool admits(double found) const;
};

struct Mismatch {
  std::int64_t index = 0;
  double found = 0;
  Expected expected;
  std::int64_t count = 0;  // How many checked elements are wrong. This is the first.
};

class Check {
 public:
  // A few seconds of one core's time.
  static constexpr std::int64_t default_budget = std::int64_t{1} << 28;

  // Covers the whole result if that takes at most `budget` multiplications. Otherwise it spends a quarter of that on
  // a sample: every corner, points on every border, and points anywhere.
  explicit Check(const Computation& computation, std::int64_t budget = default_budget);
  explicit Check(const Operation& operation, std::int64_t budget = default_budget)
      : Check(operation.computation(), budget) {}

  // The elements that are checked, ascending.
  [[nodiscard]] const std::vector<std::int64_t>& indices() const { return indices_; }

  // True if the tolerance is as wide as the sum of eight terms, as it must be for very long sums. A kernel that loses
  // a tile may then pass, so check it on the exact pattern too.
  [[nodiscard]] bool may_miss_a_tile() const { return may_miss_a_tile_; }

  // `found` holds the result at indices().
  [[nodiscard]] std::optional<Mismatch> compare(std::span<const double> found) const;

 private:
  std::vector<std::int64_t> indices_;
  std::vector<Expected> expected_;
  bool may_miss_a_tile_ = false;
};

}  // namespace pleat::reference
