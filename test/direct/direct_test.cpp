// The kernels for depthwise layers and narrow groups. PLEAT_RANDOM_PROBLEMS sets the least number of problems.
#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "../convolution/support.hpp"

namespace pleat::test {
namespace {

using std::int64_t;

bool is_direct(const std::string& kernel) { return kernel.starts_with("depthwise") || kernel.starts_with("grouped"); }

class Draws {
 public:
  explicit Draws(int seed) : random_(seed) {}

  int64_t between(int64_t least, int64_t most) { return least + static_cast<int64_t>(random_() % (most - least + 1)); }
  bool one_in(int n) { return between(1, n) == 1; }

  template <class T>
  T pick(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  Convolution problem(DataType type) {
    for (;;) {
      const auto [channels, filters] =
          pick<std::pair<int, int>>({{1, 1}, {1, 1}, {1, 1}, {4, 4}, {4, 8}, {1, 4}, {3, 2}});
      const int64_t groups = channels * filters == 1 ? pick({1, 3, 4, 8, 12, 212}) : between(1, 3);
      Convolution drawn{.batch = between(1, 3),
                        .in_channels = groups * channels,
                        .out_channels = groups * filters,
                        .groups = groups,
                        .transposed = one_in(4),
                        .type = type};
      const int rank = pick({1, 2, 2, 3});
      for (int a = 0; a < rank; ++a)
        drawn.axes.push_back(axis(rank == 1 ? 1200 : rank == 2 ? 40 : 18, drawn.transposed));
      const auto any_layout = [&] {
        return pick({Layout::nchw, Layout::nchw, Layout::nhwc, Layout::nhwc, Layout::nhwc, Layout::chwn});
      };
      const Layout common = any_layout();
      for (Format* format : {&drawn.input, &drawn.filter, &drawn.output}) *format = one_in(8) ? any_layout() : common;
      try {
        const Geometry geometry = geometry_of(drawn);
        if (std::max(geometry.input.span, geometry.output.span) * (geometry.filter.span / drawn.out_channels + 8) >
            300'000)
          continue;
        if (one_in(6)) drawn.input = spaced(geometry.input);
        if (one_in(6)) drawn.output = spaced(geometry.output);
        return drawn;
      } catch (const Error&) {
        continue;  // The output is empty.
      }
    }
  }

 private:
  Axis axis(int64_t longest, bool transposed) {
    Axis drawn{.input = between(1, pick<int64_t>({4, 16, longest, longest}))};
    if (one_in(10)) return drawn;
    drawn.filter = pick({1, 2, 3, 3, 4, 5, 7, 8, 17});
    drawn.stride = pick({1, 1, 1, 2, 2, 3, 4, 6});
    drawn.dilation = pick({1, 1, 1, 2, 3, 4});
    drawn.pad_left = pick<int64_t>({0, drawn.filter / 2, between(0, 20)});
    drawn.pad_right = one_in(3) ? between(0, 5) : drawn.pad_left;
    if (transposed) drawn.output_pad = between(0, std::max(drawn.stride, drawn.dilation) - 1);
    return drawn;
  }

  // As a slice of a wider tensor has them.
  Format spaced(const TensorGeometry& tensor) {
    Shape strides = tensor.strides;
    for (int64_t& stride : strides) stride *= stride > 1 ? 2 : 1;
    return Format(strides);
  }

  std::mt19937_64 random_;
};

class Direct : public OnEachDevice {
 protected:
  [[nodiscard]] std::vector<Plan> direct_plans(const Convolution& problem, const PlanOptions& options) const {
    std::vector<Plan> plans;
    for (const KernelVerdict& verdict : consider_kernels(problem, device(), options)) {
      PlanOptions forced = options;
      forced.kernel = verdict.kernel;
      if (is_direct(verdict.kernel) && verdict.objection.empty()) plans.emplace_back(problem, device(), forced);
    }
    return plans;
  }

  [[nodiscard]] bool is_built(DataType type) const {
    return !may_lack_kernels(device()) || std::ranges::any_of(consider_kernels(square(1, 1, 1, 1, 1, type), device()),
                                                              is_direct, &KernelVerdict::kernel);
  }

  void expect_random_problems_right(DataType type) const {
    if (!is_built(type)) GTEST_SKIP() << "This build has no direct kernels of this type.";
    const int count = setting("PLEAT_RANDOM_PROBLEMS", 150);
    std::set<std::pair<std::string, bool>> listed, ran;
    // Beyond the count, only a kernel that has yet to run is tried.
    const auto goes_on = [&](int seed) { return seed < count || (ran != listed && seed < count + 1000); };
    for (int seed = 0; goes_on(seed) && !HasFailure(); ++seed) {
      Draws draw(3 * seed + static_cast<int>(type));
      const Convolution problem = draw.problem(type);
      PlanOptions options{.direction = gemm_directions[seed % 3]};
      const bool gradient = options.direction == Direction::weight_gradient;
      driver::TrialData data{.pattern = draw.one_in(4) ? reference::Pattern::random : reference::Pattern::exact,
                             .misalignment = draw.one_in(8) ? draw.pick({1, 2, 4}) : 0};
      if (draw.one_in(8)) options.workspace_limit = draw.pick<std::size_t>({0, 4096});
      options.prepared_filter = !gradient && draw.one_in(6);
      if (options.direction == Direction::forward && draw.one_in(2)) {
        options.fusion = {.alpha = draw.pick({1.F, -0.5F}),
                          .beta = draw.pick({0.F, 2.F}),
                          .bias = draw.one_in(2),
                          .activation = static_cast<Activation>(draw.between(0, 3))};
        data.residual_in_place = options.fusion.beta != 0 && draw.one_in(2);
      }
      SCOPED_TRACE("seed " + std::to_string(seed) + ": " + describe(problem, options));

      for (const KernelVerdict& verdict : consider_kernels(problem, device(), options)) {
        if (is_direct(verdict.kernel)) listed.emplace(verdict.kernel, gradient);
      }
      std::vector<Plan> plans = direct_plans(problem, options);
      const auto has_run = [&](const Plan& plan) { return ran.contains({plan.kernel(), gradient}); };
      if (seed >= count) std::erase_if(plans, has_run);
      if (plans.empty()) continue;
      driver::Trial trial(problem, device(), options, data);
      for (const Plan& plan : plans) {
        EXPECT_LE(plan.workspace_bytes(), options.workspace_limit) << plan.kernel();
        EXPECT_EQ(trial.verify(plan).fault, "") << plan.kernel();
        if (data.misalignment == 0) ran.emplace(plan.kernel(), gradient);
      }
    }
    EXPECT_EQ(ran, listed) << "Some kernel took none of the problems.";
  }
};

TEST_P(Direct, RandomProblemsMatchTheReferenceInFp32) { expect_random_problems_right(DataType::fp32); }
TEST_P(Direct, RandomProblemsMatchTheReferenceInFp16) { expect_random_problems_right(DataType::fp16); }
TEST_P(Direct, RandomProblemsMatchTheReferenceInBf16) { expect_random_problems_right(DataType::bf16); }

// Strips overhang the image and runs the filter, and neither may multiply what it finds there.
TEST_P(Direct, ANanReachesWhatItDoesInAGemm) {
  for (const auto& [width, layout] :
       {std::pair{1, Layout::nhwc}, {1, Layout::nchw}, {4, Layout::nhwc}, {4, Layout::nchw}}) {
    Convolution problem = square(2, 8, 8, 10, 2, DataType::fp16, layout);
    problem.groups = 8 / width;
    for (Axis& axis : problem.axes) axis = {.input = 10, .filter = 2, .pad_left = 1, .pad_right = 0};
    // The last pixel of one channel of the first image, which only the last tap meets.
    std::vector<double> poisoned(2 * 8 * 100, 1);
    poisoned[5 * 100 + 99] = NAN;
    poisoned[2 * 100 + 33] = INFINITY;

    for (const Direction direction : gemm_directions) {
      PlanOptions options{.direction = direction};
      driver::TrialData data{.input = poisoned};
      data.output_gradient = direction == Direction::data_gradient ? poisoned : std::vector<double>(poisoned.size(), 1);
      driver::Trial trial(problem, device(), options, data);
      const std::vector<Plan> plans = direct_plans(problem, options);
      ASSERT_FALSE(plans.empty());
      options.kernel = "fma_64x64x8_portable";
      const auto expected = trial.result(trial.candidate(Plan(problem, device(), options)));
      ASSERT_TRUE(std::ranges::any_of(expected, [](double value) { return std::isnan(value); }));
      for (const Plan& plan : plans) {
        EXPECT_TRUE(std::ranges::equal(trial.result(trial.candidate(plan)), expected,
                                       [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); }))
            << plan.kernel() << ": " << describe(problem, options);
      }
    }
  }
}

// Only the filter's middle rows meet the image. The infinite weight is in one that never does.
TEST_P(Direct, AFilterTallerThanTheImageStillMultipliesItsPadding) {
  for (const Layout layout : {Layout::nhwc, Layout::nchw}) {
    Convolution problem = square(2, 8, 8, 3, 9, DataType::fp16, layout);
    problem.groups = 8;
    std::vector<double> filter(8 * 81, 1);
    filter[3 * 81 + 8] = INFINITY;
    for (const Direction direction : {Direction::forward, Direction::data_gradient}) {
      const PlanOptions options{.direction = direction};
      driver::Trial trial(problem, device(), options,
                          direction == Direction::forward ? driver::TrialData{.filter = filter} : driver::TrialData{});
      const std::vector<Plan> plans = direct_plans(problem, options);
      ASSERT_FALSE(plans.empty());
      for (const Plan& plan : plans) {
        EXPECT_EQ(trial.verify(plan).fault, "") << plan.kernel() << ": " << describe(problem, options);
        const auto nans =
            std::ranges::count_if(trial.result(trial.candidate(plan)), [](double x) { return std::isnan(x); });
        EXPECT_EQ(nans, direction == Direction::forward ? 2 * 9 : 0) << plan.kernel();
      }
    }
  }
}

TEST_P(Direct, AreChosenForDepthwiseLayersAndNotForDenseOnes) {
  // With much less work, the launch that packs the filter would outweigh what vectors gain.
  const int batch = 4 * device().multiprocessors();
  for (const Layout layout : {Layout::nchw, Layout::nhwc}) {
    for (const Direction direction : gemm_directions) {
      Convolution problem = square(batch, 64, 64, 28, 3, DataType::fp16, layout);
      EXPECT_FALSE(is_direct(Plan(problem, device(), {.direction = direction}).kernel()));
      problem.groups = 64;
      for (const bool volume : {false, true}) {
        if (volume) problem.axes.push_back(problem.axes.back());
        const std::string kernel = Plan(problem, device(), {.direction = direction}).kernel();
        EXPECT_TRUE(kernel.starts_with(layout == Layout::nhwc ? "depthwise" : "grouped")) << kernel;
        EXPECT_NE(kernel.ends_with("_2d"), volume) << kernel;
      }
    }
  }
}

// Every target has the same direct kernels.
std::vector<std::string> gpu_and_one_emulator() {
  std::vector<std::string> names = device_names();
  std::erase_if(names, [](const std::string& name) { return name != "gpu" && name != "cpu"; });
  return names;
}

INSTANTIATE_TEST_SUITE_P(On, Direct, testing::ValuesIn(gpu_and_one_emulator()), name_test);

}  // namespace
}  // namespace pleat::test
