// Padding modes and upsampling.
#include "reference/resampling.hpp"

#include <random>

#include "../refused.hpp"
#include "support.hpp"

namespace pleat::test {
namespace {

using std::int64_t;
using testing::ElementsAre;
using testing::HasSubstr;

// With a filter of one tap that is 1, the forward pass shows the large input, and the data gradient adds it up.
std::vector<double> defined(PaddingMode mode, int64_t upsample, Direction direction, std::vector<double> values) {
  const Convolution problem{.axes = {{.input = 3, .pad_left = 2, .pad_right = 1, .upsample = upsample}},
                            .padding_mode = mode};
  const reference::Source given(std::move(values));
  const reference::Computation computation = reference::define(problem, direction,
                                                               {.input = given,
                                                                .filter = reference::Source(std::vector{1.0}),
                                                                .output_gradient = given,
                                                                .bias = given,
                                                                .residual = given});
  std::vector<double> result(computation.shape.back());
  for (int64_t i = 0; i < std::ssize(result); ++i) result[i] = computation.element(i).value();
  return result;
}

TEST(Resampled, InputsAreThoseOfPyTorch) {
  const auto large = [](PaddingMode mode, int64_t upsample) {
    return defined(mode, upsample, Direction::forward, {1, 2, 3});
  };
  EXPECT_THAT(large(PaddingMode::reflect, 1), ElementsAre(3, 2, 1, 2, 3, 2));
  EXPECT_THAT(large(PaddingMode::replicate, 1), ElementsAre(1, 1, 1, 2, 3, 3));
  EXPECT_THAT(large(PaddingMode::circular, 1), ElementsAre(2, 3, 1, 2, 3, 1));
  EXPECT_THAT(large(PaddingMode::zeros, 2), ElementsAre(0, 0, 1, 1, 2, 2, 3, 3, 0));
  EXPECT_THAT(large(PaddingMode::reflect, 2), ElementsAre(2, 1, 1, 1, 2, 2, 3, 3, 3));
  EXPECT_THAT(defined(PaddingMode::reflect, 1, Direction::data_gradient, {1, 2, 4, 8, 16, 32}), ElementsAre(4, 42, 17));
}

class Resampling : public OnEachDevice {
 protected:
  int64_t between(int64_t least, int64_t most) { return least + static_cast<int64_t>(random_() % (most - least + 1)); }

  Convolution draw() {
    const int64_t groups = between(1, 2);
    Convolution problem{.batch = between(0, 7) == 0 ? 0 : between(1, 2),
                        .in_channels = groups * (between(0, 1) == 0 ? 8 : between(1, 11)),
                        .out_channels = groups * between(1, 9),
                        .groups = groups,
                        .type = between(0, 3) == 0 ? DataType::fp32 : DataType::fp16,
                        .padding_mode = static_cast<PaddingMode>(std::max<int64_t>(between(-2, 3), 0))};
    const bool zeros = problem.padding_mode == PaddingMode::zeros;
    problem.transposed = zeros && between(0, 5) == 0;
    for (int64_t rank = between(1, 3); rank > 0; --rank) {
      problem.axes.push_back({.input = between(5, rank == 1 ? 9 : 5),
                              .filter = between(2, 3),
                              .stride = between(0, 5) == 0 ? 2 : 1,
                              .dilation = between(0, 5) == 0 ? 2 : 1,
                              .pad_left = between(0, 2),
                              .pad_right = between(0, 1),
                              .upsample = rank == 3 ? 1 : between(zeros && rank == 1 ? 2 : 1, 3)});
    }
    problem.input = problem.output = static_cast<Layout>(between(0, 2));
    problem.filter = static_cast<Layout>(between(0, 1));
    return problem;
  }

 private:
  std::mt19937_64 random_{11};
};

TEST_P(Resampling, IsRightInEveryDirection) {
  for (int turn = 0; turn < (emulated() ? 24 : 400); ++turn) {
    const Convolution problem = draw();
    PlanOptions options{.direction = gemm_directions[turn % 3]};
    options.prepared_filter = options.direction != Direction::weight_gradient && between(0, 3) == 0;
    if (turn % 6 == 0) options.fusion = {.alpha = 2, .beta = -1, .bias = true, .activation = Activation::relu};
    driver::Trial trial(problem, device(), options,
                        {.pattern = turn % 4 == 0 ? reference::Pattern::random : reference::Pattern::exact,
                         .misalignment = turn % 5 == 0 ? 1 : 0});
    EXPECT_EQ(trial.verify(Plan(problem, device(), options)).fault, "") << describe(problem, options);
  }
}

TEST_P(Resampling, KeepsAnUpsampledInputSmall) {
  Convolution problem = square(1, 8, 8, 64, 3);
  problem.axes[0].upsample = problem.axes[1].upsample = 2;
  const auto small_bytes = static_cast<std::size_t>(2 * geometry_of(problem).input.span);
  for (const Direction direction : {Direction::forward, Direction::data_gradient}) {
    const PlanOptions options{.direction = direction, .workspace_limit = small_bytes / 8};
    EXPECT_LE(Plan(problem, device(), options).workspace_bytes(), options.workspace_limit);
  }
}

TEST_P(Resampling, KeepsItSmallUnderAStrideThatSkipsWholeElements) {
  for (int turn = 0; turn < 24; ++turn) {
    Convolution problem = square(2, 6, 4, 9, 1, turn % 2 == 0 ? DataType::fp16 : DataType::fp32);
    problem.groups = 1 + turn / 2 % 2;
    for (Axis& axis : problem.axes) {
      axis.upsample = between(&axis == problem.axes.data() ? 1 : 2, 3);
      axis.stride = axis.upsample * between(1, 2);
      axis.filter = between(1, 5);
      axis.dilation = axis.upsample == 1 || axis.filter == 1 ? between(1, 2) : 1;
      axis.pad_left = between(0, 4);
      axis.pad_right = between(0, 4);
    }
    // A large input would not fit.
    const PlanOptions options{.direction = gemm_directions[turn / 4 % 2],
                              .workspace_limit = static_cast<std::size_t>(4 * geometry_of(problem).input.span - 1),
                              .prepared_filter = turn % 5 == 0};
    EXPECT_EQ(driver::Trial(problem, device(), options).verify(Plan(problem, device(), options)).fault, "")
        << describe(problem, options);
  }
}

TEST_P(Resampling, CopiesASmallImageRatherThanSumALargeFilter) {
  Convolution problem = square(1, 2560, 1280, 2, 3);
  problem.axes[0].upsample = problem.axes[1].upsample = 2;
  EXPECT_LT(Plan(problem, device()).workspace_bytes(), static_cast<std::size_t>(geometry_of(problem).filter.span));
}

TEST_P(Resampling, RefusesWhatItCannotDo) {
  const auto refusal = [&](const Convolution& problem, const PlanOptions& options = {}) {
    return refusal_of([&] { Plan(problem, device(), options); });
  };
  Convolution problem{.type = DataType::fp16, .padding_mode = PaddingMode::reflect};
  problem.axes = {{.input = 3, .filter = 3, .pad_left = 3}};
  EXPECT_THAT(refusal(problem), HasSubstr("reflect must be less than the input, 3"));
  problem.padding_mode = PaddingMode::circular;
  EXPECT_THAT(refusal(problem, {.direction = Direction::data_gradient, .workspace_limit = 0}),
              HasSubstr("the padding mode or the upsampling needs"));
  problem.transposed = true;
  EXPECT_THAT(refusal(problem), HasSubstr("transposed"));
  problem = {.axes = {{.upsample = 0}}};
  EXPECT_THAT(refusal(problem), HasSubstr("upsampling's width is 0"));
}

PLEAT_TEST_ON_EACH_DEVICE(Resampling);

}  // namespace
}  // namespace pleat::test
