// What plain loops leave finite is finite, and an infinity keeps its sign, in every kernel.
#include <cmath>
#include <limits>
#include <random>
#include <set>

#include "support.hpp"

namespace pleat::test {
namespace {

using std::int64_t;
using Values = std::vector<double>;

constexpr double infinity = std::numeric_limits<double>::infinity();

// Small whole numbers, but for a NaN in the last corner, and infinities in the first and somewhere between.
Values with_non_finite(const Shape& lengths, std::mt19937& random) {
  int64_t count = 1;
  for (const int64_t length : lengths) count *= length;
  Values values(count);
  for (double& value : values) value = std::array{-2, -1, 1, 2}[random() % 4];
  values[random() % count] = -infinity;
  values.front() = infinity;
  values.back() = std::numeric_limits<double>::quiet_NaN();
  return values;
}

Convolution changed(Convolution problem, int64_t stride, int64_t groups = 1) {
  for (Axis& axis : problem.axes) axis.stride = stride;
  problem.groups = groups;
  return problem;
}

// Between them, they reach every kernel.
std::vector<Convolution> problems(DataType type) {
  const auto nchw = [&](auto... sizes) { return square(sizes..., type, Layout::nchw); };
  const auto nhwc = [&](auto... sizes) { return square(sizes..., type, Layout::nhwc); };
  const auto in_patches = [](Convolution problem) {
    for (Axis& axis : problem.axes) axis = {.input = axis.input, .filter = axis.filter, .stride = axis.filter};
    return problem;
  };
  const auto in_a_volume = [](Convolution problem) {
    problem.axes.push_back(problem.axes.back());
    return problem;
  };
  return {nchw(2, 16, 8, 8, 3),
          nhwc(2, 16, 8, 5, 3),
          nchw(2, 16, 16, 8, 1),
          nhwc(1, 16, 8, 3, 1),
          nhwc(1, 6, 8, 3, 1),
          square(8, 8, 8, 3, 3, type, Layout::chwn),
          changed(nchw(1, 4, 8, 16, 3), 2),
          changed(nhwc(1, 3, 8, 8, 3), 2),
          changed(nchw(1, 8, 8, 8, 1), 2),
          in_patches(nchw(1, 3, 8, 4, 2)),
          in_patches(nhwc(1, 3, 8, 4, 2)),
          changed(nhwc(1, 64, 64, 4, 3), 1, 4),
          changed(nhwc(1, 8, 8, 6, 3), 1, 8),
          in_a_volume(changed(nhwc(1, 4, 4, 5, 3), 1, 4)),
          changed(nchw(1, 6, 10, 4, 3), 1, 2),
          changed(nhwc(1, 8, 8, 6, 3), 1, 2)};
}

class NonFinite : public OnEachDevice {
 protected:
  // Each operand takes its turn, since a NaN in one would hide what the other does.
  void expect_as_plain_loops(const Convolution& problem, const PlanOptions& options) {
    const Geometry geometry = geometry_of(problem);
    const std::vector<Plan> plans = plans_of_each_kernel(problem, options);
    const auto check = [&](driver::TrialData data) {
      driver::Trial trial(problem, device(), options, std::move(data));
      for (const Plan& plan : plans) {
        EXPECT_EQ(trial.verify(plan).fault, "") << plan.kernel() << ": " << describe(problem, options);
        checked_.insert(plan.kernel());
      }
    };
    if (options.direction != Direction::data_gradient)
      check({.input = with_non_finite(geometry.input.lengths, random_)});
    if (options.direction != Direction::forward)
      check({.output_gradient = with_non_finite(geometry.output.lengths, random_)});
    if (options.direction == Direction::forward && !problem.transposed)
      check({.filter = with_non_finite(geometry.filter.lengths, random_)});
  }

  std::set<std::string> checked_;

 private:
  std::mt19937 random_{3};
};

TEST_P(NonFinite, EveryKernelSpoilsOnlyWhatPlainLoopsDo) {
  for (const Precision& precision : precisions) {
    if (precision.type == DataType::int8) continue;
    for (const Direction direction : gemm_directions) {
      // The data gradient has the forward pass's kernels, and is alone in reaching some.
      if (direction != Direction::data_gradient) checked_.clear();
      Convolution last;
      for (Convolution problem : problems(precision.type)) {
        problem.math = precision.math;
        expect_as_plain_loops(last = problem, {.direction = direction});
      }
      if (direction == Direction::forward) continue;
      for (const std::string& kernel : own_kernels(last, {.direction = direction})) {
        EXPECT_TRUE(checked_.contains(kernel)) << precision.name << " " << kernel;
      }
    }
  }
}

TEST_P(NonFinite, RecheckedSumsPassThroughTheEpilogueAndAPreparedFilter) {
  const Fusion fusion{.alpha = 2, .beta = -1, .bias = true, .activation = Activation::relu};
  expect_as_plain_loops(square(1, 32, 3, 20, 3, DataType::fp16, Layout::nchw),
                        {.fusion = fusion, .prepared_filter = true});
}

// Neighbouring sums may share a reciprocal.
TEST_P(NonFinite, MishKeepsExtremeSumsFromTheirNeighbours) {
  const Convolution problem = square(1, 8, 16, 5, 3);
  const PlanOptions options{.fusion = {.bias = true, .activation = Activation::mish}};
  const double nan = std::numeric_limits<double>::quiet_NaN();
  driver::Trial trial(problem, device(), options,
                      {.bias = {nan, 0, 1, infinity, 60000, -3, -60000, 2, 90, 90, 90, 90, -90, 11, 9, -9}});
  for (const Plan& plan : plans_of_each_kernel(problem, options))
    EXPECT_EQ(trial.verify(plan).fault, "") << plan.kernel();
}

TEST_P(NonFinite, Tf32x3KeepsTheLargestFloats) {
  constexpr double largest = std::numeric_limits<float>::max();
  Convolution problem = square(4, 8, 8, 1, 1, DataType::fp32);
  problem.math = Math::tf32x3;
  driver::TrialData data{.input = Values(32), .filter = Values(64)};
  const std::array firsts{largest, -largest, infinity, -infinity};
  for (int n = 0; n < 4; ++n) data.input[8 * n] = firsts[n];
  // Among them are factors whose low parts are zero, and of either sign.
  const std::array factors{1.0, -1.0, 0.5, 0.5 + 0x1p-20, 0.5 - 0x1p-20, 0x1p-100, 0.0, -infinity};
  for (int k = 0; k < 8; ++k) data.filter[8 * k] = factors[k];

  driver::Trial trial(problem, device(), {}, data);
  for (const Plan& plan : plans_of_each_kernel(problem, {})) {
    const Values result = trial.result(trial.candidate(plan));
    for (int i = 0; i < 32; ++i) {
      const double expected = firsts[i / 8] * factors[i % 8];
      if (std::isfinite(expected)) {
        EXPECT_NEAR(result[i], expected, std::abs(expected) * 0x1p-20) << plan.kernel() << " at " << i;
      } else {
        EXPECT_THAT(result[i], testing::NanSensitiveDoubleEq(expected)) << plan.kernel() << " at " << i;
      }
    }
  }
}

PLEAT_TEST_ON_EACH_DEVICE(NonFinite);

}  // namespace
}  // namespace pleat::test
