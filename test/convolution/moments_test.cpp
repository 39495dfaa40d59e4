// The means and variances of a result.
#include <limits>

#include "runtime/planner.hpp"
#include "support.hpp"

namespace pleat::test {
namespace {

using std::int64_t;

class ResultMoments : public OnEachDevice {
 protected:
  void expect_right_on_each_kernel(const Convolution& problem, const PlanOptions& options,
                                   driver::TrialData data = {.pattern = reference::Pattern::random}) {
    driver::Trial trial(problem, device(), options, std::move(data));
    for (const Plan& plan : plans_of_each_kernel(problem, options))
      EXPECT_EQ(trial.verify(plan).fault, "") << plan.kernel() << ": " << describe(problem, options);
  }

  void expect_right(const Convolution& problem, const PlanOptions& options, driver::TrialData data = {}) {
    driver::Trial trial(problem, device(), options, std::move(data));
    const Plan plan(problem, device(), options);
    EXPECT_EQ(trial.verify(plan).fault, "") << plan.kernel() << ": " << describe(problem, options);
  }
};

constexpr Fusion bias_and_residual{.beta = 1, .bias = true};

// Images of 49 pixels end within runs of rows, and 40 filters within a tile.
TEST_P(ResultMoments, AreRightOnEachKernelInNhwc) {
  expect_right_on_each_kernel(square(3, 16, 40, 7, 3), {.fusion = bias_and_residual, .moments = {Per::image, 5}});
}

TEST_P(ResultMoments, AreRightOnEachKernelInNchw) {
  expect_right_on_each_kernel(square(3, 16, 24, 8, 3, DataType::fp16, Layout::nchw), {.moments = {Per::image}});
  expect_right_on_each_kernel(square(2, 16, 24, 12, 1, DataType::fp16, Layout::nchw), {.moments = {Per::batch}});
}

TEST_P(ResultMoments, AreRightOnEachKernelInChwn) {
  expect_right_on_each_kernel(square(8, 8, 8, 5, 3, DataType::fp16, Layout::chwn), {.moments = {Per::batch, 2}});
}

// A set of channels spans groups, and the phases of a transposed layer differ in their rows.
TEST_P(ResultMoments, AreRightOnEachKernelWithGroupsAndPhases) {
  Convolution grouped = square(2, 64, 64, 5, 3);
  grouped.groups = 4;
  expect_right_on_each_kernel(grouped, {.moments = {Per::image, 2}});
  Convolution transposed = square(2, 16, 16, 5, 3);
  transposed.transposed = true;
  for (Axis& axis : transposed.axes) axis.stride = 2;
  expect_right_on_each_kernel(transposed, {.moments = {Per::image, 4}});
}

// An emulated block takes several of these tiles in each image. It starts at the last if the layer does not widen.
TEST_P(ResultMoments, AreCarriedFromTileToTile) {
  if (!GetParam().ends_with("sm_90a") && emulated())
    GTEST_SKIP() << "Hopper has each kind of kernel that carries them.";
  expect_right_on_each_kernel(square(2, 8, 8, 41, 1), {.moments = {Per::batch}});
  expect_right_on_each_kernel(square(2, 8, 8, 41, 1), {.fusion = {.bias = true}, .moments = {Per::image}},
                              {.bias = std::vector(8, 2000.0)});
  expect_right_on_each_kernel(square(2, 3, 16, 35, 3), {.moments = {Per::image, 2}});
  expect_right_on_each_kernel(square(2, 8, 16, 35, 3), {.moments = {Per::image}});
}

// No tap reaches three of these four phases, so their tiles have no step.
TEST_P(ResultMoments, CountWhatNoTapReaches) {
  Convolution problem = square(2, 16, 16, 5, 1);
  problem.transposed = true;
  for (Axis& axis : problem.axes) axis = {.input = 5, .filter = 1, .stride = 2, .output_pad = 1};
  expect_right_on_each_kernel(problem, {.fusion = {.bias = true}, .moments = {Per::image}});
}

TEST_P(ResultMoments, AreRightInEachTypeLayoutAndAlignment) {
  int turn = 0;
  for (const DataType type : {DataType::fp32, DataType::fp16, DataType::bf16}) {
    for (const Layout layout : {Layout::nchw, Layout::nhwc, Layout::chwn}) {
      for (const Per per : {Per::batch, Per::image}) {
        ++turn;
        Convolution problem = square(turn % 4 == 0 ? 8 : 3, 8, turn % 3 == 0 ? 72 : 6, 1 + turn % 7, 3, type, layout);
        if (turn % 5 == 0) problem.axes[1].upsample = 2;
        expect_right(problem, {.prepared_filter = turn % 7 == 0, .moments = {per, turn % 3}},
                     {.misalignment = turn / 2 % 2});
      }
    }
  }
}

// With few channels, the pass that reads a result takes several pixels as one row.
TEST_P(ResultMoments, AreRightWithFewChannels) {
  for (const int64_t filters : {1, 3, 16}) {
    const Convolution problem = square(3, 4, filters, 12, 3, DataType::fp32);
    expect_right(problem, {.moments = {Per::batch}});
    expect_right(problem, {.moments = {Per::image, filters == 16 ? 2 : 1}});
  }
}

// So many tallies for each mean take a warp, and then a block.
TEST_P(ResultMoments, AreRightOverManyRuns) {
  for (const int64_t sets : {0, 1}) expect_right(square(2, 8, 16, 28, 1), {.moments = {Per::batch, sets}});
}

// With so many images, the pass that reads a result gives each block several slabs. In this order of the dimensions, an
// image starts within a vector.
TEST_P(ResultMoments, AreRightOverSeveralSlabsOfAPiece) {
  if (emulated() && GetParam() != "cpu") GTEST_SKIP() << "That pass is the same on every target.";
  Convolution problem = square(1024, 1, 2, 1, 1);
  problem.axes = {{.input = 131, .filter = 1}};
  problem.output = Format(Shape{131, int64_t{1024} * 131, 1});
  expect_right(problem, {.moments = {Per::image}});
}

// In fp32, the sum of these squares would have no bit of the variance left.
TEST_P(ResultMoments, StayAccurateWhereTheMeanIsLarge) {
  for (const auto& [type, mean] : {std::pair{DataType::fp16, 2000.0}, {DataType::fp32, 1e5}}) {
    expect_right(square(2, 1, 8, 20, 1, type), {.fusion = {.bias = true}, .moments = {Per::batch}},
                 {.bias = std::vector(8, mean)});
  }
  expect_right_on_each_kernel(square(2, 8, 8, 12, 1), {.fusion = {.bias = true}, .moments = {Per::batch}},
                              {.bias = std::vector(8, 2000.0)});
}

TEST_P(ResultMoments, KeepANanToItsOwnImage) {
  std::vector input(std::size_t{3} * 8 * 5 * 5, 1.0);
  input[input.size() / 2] = std::numeric_limits<double>::quiet_NaN();
  expect_right(square(3, 8, 8, 5, 3), {.moments = {Per::image}}, {.input = input});
}

TEST_P(ResultMoments, OfAnEmptyBatchAreNotWritten) {
  for (const Per per : {Per::batch, Per::image})
    EXPECT_NO_THROW(Plan(square(0, 8, 8, 5, 3), device(), {.moments = {per}}).run({}));
}

TEST_P(ResultMoments, FitTheWorkspaceLimit) {
  const Convolution problem = square(2, 16, 16, 9, 3);
  PlanOptions options{.workspace_limit = 0, .moments = {Per::batch}};
  EXPECT_THAT([&] { Plan(problem, device(), options); }, is_refused_with("partial moments would exceed"));
  for (const std::size_t limit : {800, 1200, 2000, 6000}) {
    options.workspace_limit = limit;
    EXPECT_LE(Plan(problem, device(), options).workspace_bytes(), limit);
    expect_right(problem, options);
  }
}

TEST_P(ResultMoments, NeedNoSecondReadingAfterAKernelWithVectorsOfChannels) {
  const Convolution problem = square(8, 64, 64, 28, 1);
  const auto plan = detail::operation_of(problem, device(), {.moments = {Per::batch}})->plan();
  const bool tallies = plan->kernel.find("_channels") != std::string::npos && !plan->kernel.ends_with("_deep");
  EXPECT_EQ(plan->routes.front().tallies.exists(), tallies) << plan->kernel;
}

TEST_P(ResultMoments, TakeLittleWorkspaceWhereTheyAreCarried) {
  const Plan plan(square(128, 64, 256, 56, 1), device(), {.moments = {Per::batch}});
  if (!plan.kernel().starts_with("wgmma")) GTEST_SKIP() << "Its kernel does not carry them.";
  EXPECT_LE(plan.workspace_bytes(), std::size_t{1} << 20);
}

PLEAT_TEST_ON_EACH_DEVICE(ResultMoments);

TEST(MomentOptions, AreCheckedByATrial) {
  const Device device("auto");
  if (device.kind() != Device::Kind::emulator) GTEST_SKIP() << "It changes the moments from the host.";
  const Convolution problem = square(2, 4, 6, 5, 3);
  const PlanOptions options{.moments = {Per::image}};
  const Plan plan(problem, device, options);
  for (float* Operands::* const spoilt : {&Operands::means, &Operands::variances}) {
    const auto run = [&](const Operands& operands, void* stream) {
      plan.run(operands, stream);
      (operands.*spoilt)[7] += 0.01F;
    };
    EXPECT_THAT(driver::Trial(problem, device, options).verify({run, plan.workspace_bytes()}).fault,
                testing::HasSubstr("Mean and variance (1, 1)"));
  }
}

TEST(MomentOptions, SayWhyTheyAreRefused) {
  const Device device("auto");
  const auto planning = [&](DataType type, const PlanOptions& options) {
    return [=] { Plan(square(1, 4, 6, 3, 1, type), device, options); };
  };
  EXPECT_THAT(planning(DataType::fp16, {.moments = {Per::image, 4}}), is_refused_with("must divide the 6 output"));
  EXPECT_THAT(planning(DataType::fp16, {.moments = {Per::image, -1}}), is_refused_with("must divide the 6 output"));
  EXPECT_THAT(planning(DataType::int8, {.moments = {Per::batch}}), is_refused_with("not fp32, fp16 or bf16"));
  EXPECT_THAT(planning(DataType::fp16, {.direction = Direction::data_gradient, .moments = {Per::batch}}),
              is_refused_with("only the forward pass has moments"));

  const Plan plan(square(1, 4, 6, 3, 1, DataType::fp32), device, {.moments = {Per::batch}});
  // A refusal comes before any memory is touched.
  alignas(16) static float memory[4096];
  const auto running = [&](float* means, float* variances) {
    return [=] {
      plan.run({.input = memory,
                .filter = memory + 100,
                .result = memory + 200,
                .workspace = memory + 1024,
                .workspace_bytes = plan.workspace_bytes(),
                .means = means,
                .variances = variances});
    };
  };
  EXPECT_THAT(running(nullptr, memory + 400), is_refused_with("array of means is a null pointer"));
  EXPECT_THAT(running(memory + 400, memory + 405), is_refused_with("must not overlap the array of variances"));
  EXPECT_THAT(running(memory + 400, memory + 30), is_refused_with("must not overlap the input"));
  EXPECT_THAT(running(memory + 250, memory + 400), is_refused_with("must not overlap the array of means"));
  EXPECT_THAT(running(memory + 400, memory + 1024), is_refused_with("must not overlap the array of variances"));
}

}  // namespace
}  // namespace pleat::test
