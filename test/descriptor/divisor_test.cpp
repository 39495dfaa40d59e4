#include <gtest/gtest.h>

#include <limits>
#include <pleat/utility/divisor.hpp>
#include <random>
#include <vector>

namespace pleat::detail {
namespace {

// Small numbers, the neighbours of each power of two, and random ones of every size.
template <class Int>
std::vector<Int> awkward_numbers() {
  constexpr Int most = std::numeric_limits<Int>::max();
  std::mt19937_64 random(1);
  std::vector<Int> numbers;
  for (Int small = 1; small < 100; ++small) numbers.push_back(small);
  for (int shift = 0; shift < std::numeric_limits<Int>::digits; ++shift) {
    const Int ones = most >> shift;
    numbers.insert(numbers.end(), {ones, ones / 2 + 1, ones / 2 + 2});
    for (int i = 0; i < 4; ++i) numbers.push_back(static_cast<Int>(random() & ones) | 1);
  }
  return numbers;
}

template <class Index, class Length>
void expect_exact_division() {
  const std::vector<Index> numbers = awkward_numbers<Index>();
  for (const Length length : awkward_numbers<Length>()) {
    const auto by = divisor(length);
    for (const Index number : numbers) {
      const Index multiple = number / length * length;
      for (const Index x : {number, multiple, greater<Index>(multiple - 1, 0)}) {
        ASSERT_EQ(divide(x, by), x / length) << x << " / " << length;
        ASSERT_EQ(floor_divide<Index>(-x, by), -(x / length) - Index{x % length != 0}) << -x << " / " << length;
      }
    }
  }
}

TEST(Divisor, IsExactIn32Bits) { expect_exact_division<int32, int32>(); }
TEST(Divisor, IsExactIn64Bits) { expect_exact_division<int64, int64>(); }
TEST(Divisor, IsExactForAWideIndexAndANarrowLength) { expect_exact_division<int64, int32>(); }

}  // namespace
}  // namespace pleat::detail
