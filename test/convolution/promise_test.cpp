// What docs/api.md promises of every plan.
#include <algorithm>
#include <cmath>
#include <random>
#include <thread>

#include "driver/harness/memory.hpp"
#include "support.hpp"

#if defined(PLEAT_WITH_EMULATOR)
#include <pleat/utility/arch/host/emulator.hpp>
#endif

namespace pleat::test {
namespace {

using driver::Trial;
using Values = std::vector<double>;
using Promises = OnEachDevice;

// Few tiles and a long reduction, so that kernels split it.
Convolution deep_problem(Direction direction) {
  return direction == Direction::weight_gradient ? square(8, 8, 8, 16, 1) : square(1, 512, 64, 4, 3);
}

TEST_P(Promises, ResultsAreBitwiseTheSameFromRunToRun) {
  bool split = false;
  for (const Direction direction : {Direction::forward, Direction::weight_gradient}) {
    const Convolution problem = deep_problem(direction);
    const PlanOptions options{.direction = direction};
    Trial trial(problem, device(), options, {.pattern = reference::Pattern::random});
    const Plan plan(problem, device(), options);
    split |= plan.workspace_bytes() > 0;
    const Values first = trial.result(trial.candidate(plan));
    for (int run = 1; run < (emulated() ? 3 : 50); ++run) {
#if defined(PLEAT_WITH_EMULATOR)
      const emulator::Scope order({.seed = static_cast<uint64>(run)});
#endif
      EXPECT_EQ(trial.result(trial.candidate(plan)), first) << plan.kernel();
    }
  }
  EXPECT_TRUE(split);
}

// The trial surrounds exactly workspace_bytes() with guards.
TEST_P(Promises, SomeKernelRunsUnderAnyWorkspaceLimit) {
  for (const Direction direction : gemm_directions) {
    Convolution problem = deep_problem(direction);
    problem.filter = Layout::nchw;
    Trial trial(problem, device(), {.direction = direction});
    const std::size_t wanted = Plan(problem, device(), {.direction = direction}).workspace_bytes();
    for (const std::size_t limit : {std::size_t{0}, wanted / 2, wanted}) {
      const Plan plan(problem, device(), {.direction = direction, .workspace_limit = limit});
      EXPECT_LE(plan.workspace_bytes(), limit);
      EXPECT_EQ(trial.verify(plan).fault, "") << plan.kernel();
    }
  }
}

// A tensor of ones, but for NaN and infinity in one image or one group. Shapes are (outer, channels, rest).
Values poisoned(const Shape& lengths, const std::function<bool(std::int64_t, std::int64_t)>& is_bad) {
  std::int64_t rest = 1;
  for (std::size_t d = 2; d < lengths.size(); ++d) rest *= lengths[d];
  Values values(lengths[0] * lengths[1] * rest, 1);
  for (std::int64_t i = 0; i < std::ssize(values); ++i) {
    if (is_bad(i / rest / lengths[1], i / rest % lengths[1])) values[i] = i % 2 == 0 ? NAN : INFINITY;
  }
  return values;
}

TEST_P(Promises, NanStaysInItsImageAndGroup) {
  for (const auto& [channels, layout, batch, filter] : {std::tuple{64, Layout::nhwc, 3, 3},
                                                        {24, Layout::nhwc, 3, 3},
                                                        {8, Layout::nchw, 3, 3},
                                                        {64, Layout::nchw, 3, 1},
                                                        {8, Layout::chwn, 8, 3},
                                                        {3, Layout::nchw, 3, 3}}) {
    Convolution problem = square(batch, 3 * channels, 3 * channels, 4, filter, DataType::fp16, layout);
    problem.groups = 3;
    const Geometry geometry = geometry_of(problem);
    const auto in_middle = [group = channels](std::int64_t channel) { return channel / group == 1; };
    const Values activations =
        poisoned(geometry.input.lengths, [&](auto image, auto channel) { return image == 1 && in_middle(channel); });
    const Values filters = poisoned(geometry.filter.lengths, [&](auto k, auto) { return in_middle(k); });

    for (const Direction direction : gemm_directions) {
      const PlanOptions options{.direction = direction};
      const Values& expected = direction == Direction::weight_gradient ? filters : activations;
      Trial trial(problem, device(), options, {.input = activations, .output_gradient = activations});
      for (const Plan& plan : plans_of_each_kernel(problem, options)) {
        EXPECT_TRUE(std::ranges::equal(trial.result(trial.candidate(plan)), expected,
                                       [](double a, double b) { return std::isfinite(a) == std::isfinite(b); }))
            << plan.kernel() << ": " << describe(problem, options);
      }
    }
  }
}

// The trial fills gaps with NaN, and checks that they stay so.
TEST_P(Promises, ChannelSlicesAndOddPointersWork) {
  Convolution problem = square(2, 24, 40, 6, 3);
  problem.input = Format(Shape{36 * 64, 1, 6 * 64, 64});
  problem.output = Format(Shape{36 * 48, 1, 6 * 48, 48});
  for (const Direction direction : gemm_directions) {
    for (const int misalignment : {0, 1}) {
      const PlanOptions options{.direction = direction};
      Trial trial(problem, device(), options, {.misalignment = misalignment});
      for (const Plan& plan : plans_of_each_kernel(problem, options))
        EXPECT_EQ(trial.verify(plan).fault, "") << plan.kernel();
    }
  }
}

// Here the direct kernel stands in, and would gladly take more partial sums than the chosen kernel has room for.
TEST_P(Promises, AStandInKeepsToTheChosenKernelsWorkspace) {
  const Axis down{.input = 28, .filter = 6, .stride = 2, .dilation = 2, .pad_left = 1, .pad_right = 6};
  const Axis across{.input = 48, .filter = 2, .stride = 2, .pad_left = 1};
  Convolution problem{.out_channels = 8, .axes = {down, across}, .type = DataType::fp16};
  problem.input = problem.filter = problem.output = Layout::nhwc;
  const PlanOptions options{.direction = Direction::weight_gradient};
  Trial trial(problem, device(), options, {.misalignment = 1});
  for (const Plan& plan : plans_of_each_kernel(problem, options))
    EXPECT_EQ(trial.verify(plan).fault, "") << plan.kernel();
}

TEST_P(Promises, AnEmptyBatchHasZeroGradientsAndNoOutput) {
  const Convolution problem = square(0, 16, 16, 5, 3);
  for (const Direction direction : {Direction::forward, Direction::data_gradient}) {
    const Plan plan(problem, device(), {.direction = direction});
    EXPECT_EQ(plan.workspace_bytes(), 0);
    EXPECT_NO_THROW(plan.run({}));
  }
  for (const auto& [direction, count] :
       {std::pair{Direction::weight_gradient, 16 * 16 * 9}, {Direction::bias_gradient, 16}}) {
    Trial trial(problem, device(), {.direction = direction});
    EXPECT_EQ(trial.result(trial.candidate(Plan(problem, device(), {.direction = direction}))), Values(count, 0));
  }
}

TEST_P(Promises, APreparedFilterNeedsNoWorkspace) {
  for (const Direction direction : {Direction::forward, Direction::data_gradient}) {
    Convolution problem = square(2, 16, 24, 12, 3, DataType::fp16, Layout::nchw);
    problem.axes[0].stride = 2;
    const PlanOptions options{.direction = direction, .workspace_limit = 0, .prepared_filter = true};
    Trial trial(problem, device(), options);
    for (const Plan& plan : plans_of_each_kernel(problem, options))
      EXPECT_EQ(trial.verify(plan).fault, "") << plan.kernel();
    for (const KernelVerdict& verdict : consider_kernels(problem, device(), options)) {
      EXPECT_EQ(verdict.objection.find("filter would exceed"), std::string::npos) << verdict.kernel;
    }
  }
}

// The reference has no scale and shift, but their whole numbers keep its plain result exact.
TEST_P(Promises, EachChannelTakesItsScaleAndShift) {
  Convolution depthwise = square(2, 8, 8, 5, 3);
  depthwise.groups = 8;
  for (const Convolution& problem : {square(2, 16, 264, 5, 3), square(2, 8, 3, 6, 3, DataType::fp16, Layout::nchw),
                                     square(1, 512, 8, 2, 3, DataType::fp32), depthwise}) {
    const std::int64_t channels = problem.out_channels;
    std::vector<float> norm(2 * channels);
    for (std::size_t i = 0; i < norm.size(); ++i) norm[i] = static_cast<float>(i % 5) - 2;
    driver::Memory memory(!emulated(), norm.size() * sizeof(float));
    memory.upload(norm.data());

    Trial unfused(problem, device(), {});
    const Values sums = unfused.result(unfused.candidate(Plan(problem, device())));
    PlanOptions options{.fusion = {.alpha = 2, .beta = -1, .bias = true}};
    Trial trial(problem, device(), options);
    Values expected = trial.result(trial.candidate(Plan(problem, device(), options)));
    const std::int64_t plane = std::ssize(expected) / problem.batch / channels;
    for (std::int64_t i = 0; i < std::ssize(expected); ++i) {
      const std::int64_t channel = i / plane % channels;
      const double scaled = options.fusion.alpha * sums[i];
      expected[i] = std::max(expected[i] - scaled + scaled * norm[channel] + norm[channels + channel], 0.0);
    }
    options.fusion.activation = Activation::relu;
    options.fusion.scale_and_shift = true;
    for (const Plan& plan : plans_of_each_kernel(problem, options)) {
      const auto run = [&](Operands operands, void* stream) {
        operands.scale = memory.data<float>();
        operands.shift = operands.scale + channels;
        plan.run(operands, stream);
      };
      EXPECT_EQ(trial.result({run, plan.workspace_bytes()}), expected) << plan.kernel();
    }
  }
}

// Going through all 10^10 phases would never end.
TEST_P(Promises, AStrideFarLongerThanTheImageCostsNothing) {
  for (const auto& [dilation, pad] : {std::pair{1, 100000}, {99999, 200000}, {100000, 200003}}) {
    const Axis axis{.input = 8, .filter = 3, .stride = 100000, .dilation = dilation, .pad_left = pad};
    const Convolution problem{.in_channels = 2, .out_channels = 2, .axes = {axis, axis}};
    for (const Direction direction : gemm_directions) {
      const PlanOptions options{.direction = direction};
      EXPECT_EQ(Trial(problem, device(), options).verify(Plan(problem, device(), options)).fault, "") << dilation;
    }
  }
}

TEST_P(Promises, ThreadsShareOnePlan) {
  const PlanOptions options{.direction = Direction::weight_gradient};
  const Convolution problem = deep_problem(options.direction);
  const Plan plan(problem, device(), options);
  std::vector<std::string> faults(4);
  std::vector<std::jthread> threads;
  threads.reserve(faults.size());
  for (std::string& fault : faults) {
    threads.emplace_back([&] {
      Trial trial(problem, device(), options);
      for (int run = 0; run < (emulated() ? 2 : 50); ++run) fault += trial.verify(plan).fault;
    });
  }
  threads.clear();
  EXPECT_EQ(faults, std::vector<std::string>(4));
}

TEST_P(Promises, Tf32x3IsWithinFourTimesTheErrorOfFp32) {
  for (const int reduction : {32, 1024, 16384}) {
    constexpr int side = 16;
    Convolution problem = square(side, reduction, side, 1, 1, DataType::fp32);
    std::mt19937 random(reduction);
    driver::TrialData data{.input = Values(side * reduction), .filter = Values(side * reduction)};
    for (Values* values : {&data.input, &data.filter})
      std::ranges::generate(*values, [&] { return std::normal_distribution<float>()(random); });

    Trial trial(problem, device(), {}, data);
    const auto error_of = [&](const Plan& plan) {
      const Values result = trial.result(trial.candidate(plan));
      double squares = 0;
      for (int i = 0; i < side * side; ++i) {
        double sum = 0;
        for (int c = 0; c < reduction; ++c)
          sum += data.input[i / side * reduction + c] * data.filter[i % side * reduction + c];
        squares += std::pow(result[i] - sum, 2);
      }
      return std::sqrt(squares);
    };
    const double fp32 = error_of(Plan(problem, device()));
    EXPECT_LT(fp32, 1e-5 * side * std::sqrt(reduction)) << "fp32 must not be rounded to tf32";
    problem.math = Math::tf32x3;
    for (const Plan& plan : plans_of_each_kernel(problem, {})) {
      if (plan.kernel().find("tf32x3") != std::string::npos) {
        EXPECT_LE(error_of(plan), 4 * fp32) << plan.kernel() << " over " << reduction;
      }
    }
  }
}

PLEAT_TEST_ON_EACH_DEVICE(Promises);

}  // namespace
}  // namespace pleat::test
