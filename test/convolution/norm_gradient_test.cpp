// A data gradient that goes back through an activation, and gives the means that a norm's backward pass needs.
#include <limits>

#include "on_hopper.hpp"

namespace pleat::test {
namespace {

using std::int64_t;

constexpr Activation activations[] = {Activation::relu, Activation::silu, Activation::leaky_relu, Activation::none};

PlanOptions gradient_through(Per per, Activation activation = Activation::relu) {
  return {.direction = Direction::data_gradient, .norm_gradient = {per, activation, -0.25F}};
}

class NormMeans : public OnEachDevice {
 protected:
  void expect_right(const Convolution& problem, const PlanOptions& options, driver::TrialData data = {}) {
    driver::Trial trial(problem, device(), options, std::move(data));
    const Plan plan(problem, device(), options);
    EXPECT_EQ(trial.verify(plan).fault, "") << plan.kernel() << ": " << describe(problem, options);
  }
};

TEST_P(NormMeans, AreRightInEachTypeLayoutAndAlignment) {
  int turn = 0;
  for (const DataType type : {DataType::fp16, DataType::bf16}) {
    for (const Layout layout : {Layout::nchw, Layout::nhwc, Layout::chwn}) {
      for (const Per per : {Per::batch, Per::image}) {
        ++turn;
        const Convolution problem = square(3, turn % 3 == 0 ? 72 : 6, 8, 1 + turn, 1 + turn % 2 * 2, type, layout);
        expect_right(problem, gradient_through(per, activations[turn % 4]),
                     {.pattern = reference::Pattern::random, .misalignment = turn / 2 % 2});
      }
    }
  }
}

TEST_P(NormMeans, AreOfTheWholeResultWhereTheKernelHasNotSeenIt) {
  Convolution problem = square(2, 16, 16, 6, 3);
  problem.padding_mode = PaddingMode::reflect;
  expect_right(problem, gradient_through(Per::batch));
  problem.padding_mode = PaddingMode::zeros;
  expect_right(problem, {.fusion = {.beta = 1, .activation = Activation::relu}, .norm_gradient = {Per::image}});
  problem.groups = 2;
  expect_right(problem, gradient_through(Per::image));
}

TEST_P(NormMeans, OfAnEmptyBatchAreNotWritten) {
  EXPECT_NO_THROW(Plan(square(0, 8, 8, 5, 3), device(), gradient_through(Per::batch)).run({}));
}

PLEAT_TEST_ON_EACH_DEVICE(NormMeans);

class NormKernels : public OnHopper {
 protected:
  void SetUp() override {
    OnHopper::SetUp();
    if (!IsSkipped()) need_kernels("_norm", square(1, 8, 8, 2, 1), gradient_through(Per::batch));
  }
};

// A slab has one image, two or many. The last tile of channels is whole or not.
TEST_P(NormKernels, AreRightWhereverImagesAndChannelsEnd) {
  constexpr int64_t sides[] = {8, 7, 1, 3, 13};
  for (int turn = 0; turn < 8; ++turn) {
    const int64_t side = sides[turn % 5];
    const Convolution problem =
        square(turn == 2 ? 70 : 1 + 300 / (side * side), turn % 3 == 0 ? 136 : 24 + 40 * (turn % 3), 16, side,
               side > 3 ? 3 : 1, turn == 3 ? DataType::bf16 : DataType::fp16);
    expect_right("_norm", side > 3 ? "shifts" : "tma", problem,
                 gradient_through(turn % 4 == 0 ? Per::batch : Per::image, activations[(turn + turn / 4) % 4]));
  }
}

// An emulated block takes several of these tiles in each image.
TEST_P(NormKernels, CarryTheirSumsFromTileToTile) {
  for (const Per per : {Per::batch, Per::image})
    expect_right("_norm", "tma", square(2, 8, 8, 41, 1), gradient_through(per));
}

TEST_P(NormKernels, AreRightUnderStridesAndInTheForwardPass) {
  Convolution problem = square(2, 24, 16, 10, 3);
  expect_right("_norm", "tma", problem,
               {.fusion = {.alpha = 2, .beta = 1, .bias = true}, .norm_gradient = {Per::batch, Activation::relu}});
  for (Axis& axis : problem.axes) axis.stride = 2;
  expect_right("_norm", "tma", problem, gradient_through(Per::image));
}

// A data gradient takes a patch's row for one pixel with more channels, which the norm does not have.
TEST_P(NormKernels, LeavePatchesThatLieSideBySideToThePass) {
  Convolution problem = square(3, 32, 64, 1, 1);
  problem.axes = {{.input = 8, .filter = 2, .stride = 2}};
  EXPECT_TRUE(plans_with("_norm", problem, gradient_through(Per::batch)).empty());
  expect_right("_tma", "_tma", problem, gradient_through(Per::batch));
}

TEST_P(NormKernels, HaveAStandInForUnalignedPointers) {
  expect_right("_norm", "tma", square(2, 16, 16, 7, 3), gradient_through(Per::image), 1);
}

TEST_P(NormKernels, KeepANanToItsOwnImage) {
  const Convolution problem = square(3, 8, 8, 5, 3);
  const PlanOptions options = gradient_through(Per::image);
  std::vector gradient(std::size_t{3} * 8 * 5 * 5, 1.0);
  gradient[gradient.size() / 2] = std::numeric_limits<double>::quiet_NaN();
  driver::Trial trial(problem, device(), options, {.output_gradient = gradient});
  for (const Plan& plan : plans_with("_norm", problem, options))
    EXPECT_EQ(trial.verify(plan).fault, "") << plan.kernel();
}

// The emulator has such a kernel compiled too, and then runs the built-in one.
TEST_P(NormKernels, CanBeSpecialized) {
  const Convolution problem = square(2, 16, 16, 7, 3);
  PlanOptions options = gradient_through(Per::image);
  options.kernel = "wgmma_256x64x64_channels_shifts_norm_tma";
  options.specialize = true;
  options.db = testing::TempDir() + "pleat_norm_kernels";
  const Plan plan(problem, device(), options);
  const std::string& why_not = plan.provenance().why_not_specialized;
  if (why_not.find("no run-time compiler") != std::string::npos) GTEST_SKIP() << why_not;
  EXPECT_THAT(why_not, testing::AnyOf("", testing::HasSubstr("compiled for sm_90a")));
  EXPECT_EQ(driver::Trial(problem, device(), options).verify(plan).fault, "");
}

TEST_P(NormKernels, AreChosenForALargeLayer) {
  const Plan plan(square(128, 64, 256, 56, 1), device(), gradient_through(Per::batch));
  EXPECT_TRUE(has(plan, "_norm")) << plan.kernel();
}

PLEAT_TEST_ON_EACH_DEVICE(NormKernels);

TEST(NormGradient, IsCheckedByATrial) {
  const Device device("auto");
  if (device.kind() != Device::Kind::emulator) GTEST_SKIP() << "It changes the means from the host.";
  const Convolution problem = square(2, 4, 6, 5, 3);
  const Plan plan(problem, device, gradient_through(Per::image));
  const auto run = [&](const Operands& operands, void* stream) {
    plan.run(operands, stream);
    operands.means[14] += 0.01F;
  };
  EXPECT_THAT(driver::Trial(problem, device, gradient_through(Per::image)).verify({run, plan.workspace_bytes()}).fault,
              testing::HasSubstr("The norm's mean (1, 1, 2)"));
}

TEST(NormGradient, SaysWhyItIsRefused) {
  const Device device("auto");
  const auto planning = [&](DataType type, const PlanOptions& options) {
    return [=] { Plan(square(1, 4, 6, 3, 1, type), device, options); };
  };
  EXPECT_THAT(planning(DataType::fp32, gradient_through(Per::batch)), is_refused_with("not fp16 or bf16"));
  EXPECT_THAT(planning(DataType::fp16, gradient_through(Per::batch, Activation::gelu)),
              is_refused_with("none, relu, leaky_relu or silu"));
  EXPECT_THAT(planning(DataType::fp16, {.direction = Direction::weight_gradient, .norm_gradient = {Per::batch}}),
              is_refused_with("not the data gradient or the forward pass"));
  EXPECT_THAT(planning(DataType::fp16, {.moments = {Per::batch}, .norm_gradient = {Per::batch}}),
              is_refused_with("gives only one"));

  const Plan plan(square(1, 4, 6, 3, 1), device, gradient_through(Per::batch));
  // A refusal comes before any memory is touched.
  alignas(16) static float memory[4096];
  const auto running = [&](const float* input, float* means) {
    return [=] {
      plan.run({.filter = memory,
                .output_gradient = memory + 100,
                .result = memory + 200,
                .workspace = memory + 1024,
                .workspace_bytes = plan.workspace_bytes(),
                .means = means,
                .norm_input = input,
                .norm_scale = memory + 300,
                .norm_shift = memory + 320});
    };
  };
  EXPECT_THAT(running(nullptr, memory + 400), is_refused_with("norm's input is a null pointer"));
  EXPECT_THAT(running(memory + 200, memory + 400), is_refused_with("must not overlap the norm's input"));
  EXPECT_THAT(running(memory + 500, memory + 293), is_refused_with("must not overlap the norm's scale"));
}

}  // namespace
}  // namespace pleat::test
