// The check must pass what honest hardware computes, and fail a kernel that loses one tile of its reduction.
#include "reference/check.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <pleat/utility/convert.hpp>

#include "reference/parallel.hpp"

namespace pleat::reference {
namespace {

using Values = std::vector<double>;

constexpr int64 tile = 16;

// The weight gradient of a pointwise filter: element (k, c) is the product of two rows of `length` values.
Operation row_products(DataType type, Math math, int64 length, Pattern pattern, int64 rows) {
  const Convolution problem{
      .in_channels = rows, .out_channels = rows, .axes = {{.input = length}}, .type = type, .math = math};
  return {problem, Direction::weight_gradient, generated(pattern, type)};
}

float towards_zero(double value) {
  return static_cast<float>(detail::bit_cast<double>(detail::bit_cast<uint64>(value) & ~uint64{0} << 29));
}

struct Simulated {
  Values honest;
  Values tile_lost;
};

// One unsplit chain of the least accurate hardware that the type allows. Tensor cores cut tf32 operands, and cut the
// accumulator after every eight terms.
Simulated simulate(const Operation& operation, const Check& check, Math math) {
  const Convolution& problem = operation.problem();
  const int64 length = operation.reduction_length();
  const bool tensor_cores = problem.type != DataType::fp32 || math != Math::fp32;
  const auto operand = [&](double value) -> double {
    return math == Math::tf32 ? convert<float>(tfloat32{detail::bit_cast<uint32>(static_cast<float>(value))}) : value;
  };
  Simulated results{Values(check.indices().size()), Values(check.indices().size())};
  parallel_for(std::ssize(check.indices()), length, [&](int64 i) {
    const int64 first_input = check.indices()[i] % problem.in_channels * length;
    const int64 first_gradient = check.indices()[i] / problem.in_channels * length;
    double sum = 0;
    double first_tile = 0;
    for (int64 j = 0; j < length; ++j) {
      sum += operand(operation.sources().input[first_input + j]) *
             operand(operation.sources().output_gradient[first_gradient + j]);
      if (!tensor_cores) sum = static_cast<float>(sum);
      if (j % 8 == 7) sum = towards_zero(sum);
      if (j + 1 == tile) first_tile = sum;
    }
    results.honest[i] = round_to(output_number(problem.type), sum);
    results.tile_lost[i] = round_to(output_number(problem.type), sum - first_tile);
  });
  return results;
}

struct Case {
  const char* name;
  DataType type;
  Math math;
  int64 length;
  int64 rows;
  bool needs_exact_pattern = false;
};

void PrintTo(const Case& each, std::ostream* stream) { *stream << each.name; }

class ReferenceCheckOn : public testing::TestWithParam<Case> {};

TEST_P(ReferenceCheckOn, PassesHonestHardwareButNotZerosOrALostTile) {
  const auto [name, type, math, length, rows, needs_exact_pattern] = GetParam();
  for (const Pattern pattern : {Pattern::random, Pattern::exact}) {
    const Operation operation = row_products(type, math, length, pattern, rows);
    const Check check(operation);
    const Simulated results = simulate(operation, check, math);
    EXPECT_FALSE(check.compare(results.honest));
    EXPECT_TRUE(check.compare(Values(check.indices().size(), 0.0)));
    EXPECT_EQ(check.may_miss_a_tile(), pattern == Pattern::random && needs_exact_pattern);
    if (!check.may_miss_a_tile()) {
      EXPECT_TRUE(check.compare(results.tile_lost));
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Sums, ReferenceCheckOn,
                         testing::Values(Case{"fp32_short", DataType::fp32, Math::fp32, 16, 512},
                                         Case{"fp32", DataType::fp32, Math::fp32, 4608, 48},
                                         Case{"tf32_short", DataType::fp32, Math::tf32, 16, 512},
                                         Case{"tf32", DataType::fp32, Math::tf32, 4608, 48},
                                         Case{"fp16", DataType::fp16, Math::fp32, 4608, 48},
                                         Case{"bf16", DataType::bf16, Math::fp32, 4608, 48},
                                         Case{"bf16_long", DataType::bf16, Math::fp32, 100'352, 12},
                                         Case{"bf16_millions", DataType::bf16, Math::fp32, 1 << 22, 4, true}));

TEST(ReferenceCheck, TellsTf32FromFp32) {
  for (const Math promised : {Math::fp32, Math::tf32x3}) {
    const Operation operation = row_products(DataType::fp32, promised, 1024, Pattern::random, 8);
    const Check check(operation);
    EXPECT_TRUE(check.compare(simulate(operation, check, Math::tf32).honest));
  }
}

TEST(ReferenceCheck, ExactDataHasNoToleranceAndMayOverflow) {
  const Convolution problem{.in_channels = 64, .out_channels = 64, .axes = {{.input = 8}}, .type = DataType::fp16};
  const Operation operation(problem, Direction::forward, generated(Pattern::exact, DataType::fp16), {.alpha = 2048});
  Values found = operation.result();
  for (double& value : found) value = round_to(Number::fp16, value);
  const Check check(operation);
  EXPECT_FALSE(check.compare(found));

  const auto overflowed = std::ranges::find(found, INFINITY);
  ASSERT_NE(overflowed, found.end());
  *overflowed = 65504;
  found.back() = NAN;
  const Mismatch mismatch = check.compare(found).value_or(Mismatch{});
  EXPECT_EQ(mismatch.index, overflowed - found.begin());
  EXPECT_EQ(mismatch.count, 2);
}

TEST(ReferenceCheck, AllowsForTheSteadyErrorsOfConstantData) {
  constexpr int length = 20'000;
  Sources sources;
  sources.input = Source(Values(length, 0.1F));
  sources.filter = Source(Values(length, 1.0));
  const Check check(Operation({.in_channels = length, .axes = {{}}}, Direction::forward, sources));
  float sum = 0;
  for (int i = 0; i < length; ++i) sum += 0.1F;
  EXPECT_FALSE(check.compare(Values{sum}));
  EXPECT_TRUE(check.compare(Values{0.99 * sum}));
}

TEST(ReferenceCheck, SamplesEveryCornerAndBorderOfABigResult) {
  const Convolution problem{.batch = 1000, .in_channels = 64, .out_channels = 1000, .axes = {{1000}, {1000}}};
  const Check check(Operation(problem, Direction::forward, generated(Pattern::random, DataType::fp32)), 1 << 20);
  const auto on_a_border = [](int64 index, int64 place) { return index / place % 1000 % 999 == 0; };
  const auto borders_met = [&](int64 index) {
    return std::ranges::count_if(Shape{1, 1000, 1'000'000, 1'000'000'000},
                                 [&](int64 place) { return on_a_border(index, place); });
  };
  EXPECT_EQ(std::ranges::count(check.indices(), 4, borders_met), 16);
  EXPECT_GT(std::ranges::count(check.indices(), 0, borders_met), 500);
  for (const int64 place : {1, 1000, 1'000'000, 1'000'000'000}) {
    for (const int64 border : {0, 999}) {
      EXPECT_GT(std::ranges::count(check.indices(), border, [&](int64 index) { return index / place % 1000; }), 100);
    }
  }
}

}  // namespace
}  // namespace pleat::reference
