// The compiled library's prologue: two inputs as one, a scale and a shift, and an activation.
#include "reference/prologue.hpp"

#include "support.hpp"

namespace pleat::test {
namespace {

using reference::Source;
using std::int64_t;

// With a filter of one tap that picks each channel, the forward pass shows what the prologue made.
TEST(Prologue, JoinsThenScalesThenActivatesThenPads) {
  const Convolution problem{.batch = 2, .in_channels = 2, .out_channels = 2, .groups = 2, .axes = {{.pad_right = 1}}};
  const auto of = [](std::vector<double> values) { return Source(std::move(values)); };
  const reference::Computation computation = reference::define(
      problem, {.prologue = {.joined_channels = 1, .scale_and_shift = Per::image, .activation = Activation::relu}},
      {.input = of({1, 2}),
       .filter = of({1, 1}),
       .output_gradient = {},
       .bias = {},
       .residual = {},
       .joined_input = of({3, 4}),
       .prologue_scale = of({10, 20, 30, -40}),
       .prologue_shift = of({5, 6, 7, 8})});
  std::vector<double> result(8);
  for (int i = 0; i < 8; ++i) result[i] = computation.element(i).value();
  EXPECT_THAT(result, testing::ElementsAre(15, 0, 66, 0, 67, 0, 0, 0));
}

using Prologues = OnEachDevice;

TEST_P(Prologues, AreRightWithEachOtherPart) {
  constexpr DataType types[] = {DataType::fp16, DataType::fp32, DataType::bf16, DataType::fp16};
  for (int turn = 0; turn < 30; ++turn) {
    const int64_t channels = turn % 4 == 1 ? 7 : turn % 11 == 0 ? 64 : 24;
    Convolution problem = square(turn == 13 ? 0 : 2, channels, 8, 5, 3, types[turn % 4], static_cast<Layout>(turn % 3));
    problem.axes[1].upsample = turn % 5 < 2 ? 2 : 1;
    problem.transposed = turn % 7 == 3;
    if (turn % 7 == 1) problem.padding_mode = PaddingMode::reflect;
    const bool forward = turn / 3 % 3 != 1;
    const PlanOptions options{.direction = forward ? Direction::forward : Direction::weight_gradient,
                              .prepared_filter = forward && turn % 10 == 0,
                              .prologue = {.joined_channels = turn % 2 == 0 ? 16 : turn % 3,
                                           .joined = static_cast<Layout>(turn / 2 % 3),
                                           .scale_and_shift = static_cast<Per>(turn / 4 % 3),
                                           .activation = static_cast<Activation>(turn % 10),
                                           .slope = 0.25F},
                              .moments = {forward && turn % 4 == 2 ? Per::image : Per::none}};
    driver::Trial trial(problem, device(), options,
                        {.pattern = turn < 20 ? reference::Pattern::random : reference::Pattern::exact,
                         .misalignment = turn % 9 == 4 ? 1 : 0});
    const Plan plan(problem, device(), options);
    EXPECT_EQ(trial.verify(plan).fault, "") << "Turn " << turn << ": " << describe(problem, options);
  }
}

class MappingKernels : public OnEachDevice {
 protected:
  void SetUp() override {
    OnEachDevice::SetUp();
    if (IsSkipped()) return;
    if (device().architecture() != "sm_90a") GTEST_SKIP() << "It is not Hopper.";
    if (may_lack_kernels(device()) && plans_that_map(square(1, 8, 8, 2, 1), {.prologue = norm}).empty())
      GTEST_SKIP() << "PLEAT_KERNEL_FILTER left these kernels out.";
  }

  [[nodiscard]] std::vector<Plan> plans_that_map(const Convolution& problem, PlanOptions options) const {
    std::vector<Plan> plans;
    for (const KernelVerdict& verdict : consider_kernels(problem, device(), options)) {
      if (!verdict.objection.empty() || !maps(verdict.kernel)) continue;
      options.kernel = verdict.kernel;
      plans.emplace_back(problem, device(), options);
    }
    return plans;
  }

  static bool maps(const std::string& kernel) { return kernel.find("_mapped") != std::string::npos; }

  static inline const Prologue norm{.scale_and_shift = Per::image, .activation = Activation::relu};
};

// A thread's eight pixels lie in one image, in two, or in eight. The last tile of channels is whole or not.
TEST_P(MappingKernels, AreRightWhereverImagesAndChannelsEnd) {
  constexpr Activation activations[] = {Activation::none, Activation::relu, Activation::silu};
  constexpr int64_t sides[] = {8, 7, 1, 3, 13};
  for (int turn = 0; turn < 15; ++turn) {
    const int64_t side = sides[turn % 5];
    Convolution problem = square(turn == 4 ? 7 : 1 + 150 / (side * side), 8 + 56 * (turn % 4), turn % 2 == 0 ? 24 : 136,
                                 side, 1, turn % 4 == 3 ? DataType::bf16 : DataType::fp16);
    problem.axes[0].stride = problem.axes[1].stride = turn % 6 == 5 ? 2 : 1;
    const PlanOptions options{
        .fusion = {.beta = turn % 4 == 1 ? 1.F : 0.F, .bias = turn % 2 == 1},
        .prologue = {.scale_and_shift = turn % 7 == 3 ? Per::batch : Per::image, .activation = activations[turn % 3]},
        .moments = {turn == 9 ? Per::batch : Per::none}};
    driver::Trial trial(problem, device(), options);
    const std::vector<Plan> plans = plans_that_map(problem, options);
    EXPECT_EQ(plans.size(), 3U) << describe(problem, options);
    for (const Plan& plan : plans)
      EXPECT_EQ(trial.verify(plan).fault, "") << plan.kernel() << ": " << describe(problem, options);
  }
}

TEST_P(MappingKernels, HaveAStandInForUnalignedPointers) {
  const Convolution problem = square(3, 72, 16, 7, 1);
  const PlanOptions options{.prologue = norm};
  for (const Plan& plan : plans_that_map(problem, options))
    EXPECT_EQ(driver::Trial(problem, device(), options, {.misalignment = 1}).verify(plan).fault, "") << plan.kernel();
}

TEST_P(MappingKernels, ServeWhereThereIsNoRoomForAPass) {
  for (const Convolution& problem : {square(2, 16, 8, 5, 1), square(2, 16, 8, 5, 3, DataType::fp16, Layout::nchw)}) {
    const PlanOptions options{.workspace_limit = 0, .prologue = norm};
    const Plan plan(problem, device(), options);
    EXPECT_EQ(plan.workspace_bytes(), 0U);
    EXPECT_EQ(driver::Trial(problem, device(), options).verify(plan).fault, "") << plan.kernel();
  }
}

TEST_P(MappingKernels, AreChosenOnlyWhereAPassCostsMore) {
  const auto is_chosen = [&](const Convolution& problem, Activation activation = Activation::relu) {
    return maps(
        Plan(problem, device(), {.prologue = {.scale_and_shift = Per::image, .activation = activation}}).kernel());
  };
  EXPECT_TRUE(is_chosen(square(128, 256, 64, 56, 1), Activation::silu));
  EXPECT_FALSE(is_chosen(square(128, 1024, 256, 14, 1), Activation::silu));
  EXPECT_TRUE(is_chosen(square(128, 256, 64, 56, 1)));
  EXPECT_FALSE(is_chosen(square(128, 256, 64, 56, 3)));
  // Each tile of filters would map the input again.
  EXPECT_FALSE(is_chosen(square(128, 512, 2048, 7, 1)));
}

PLEAT_TEST_ON_EACH_DEVICE(MappingKernels);

TEST_P(Prologues, JoinIntegers) {
  const Convolution problem = square(2, 21, 8, 5, 3, DataType::int8);
  const PlanOptions options{.prologue = {.joined_channels = 5, .joined = Layout::nhwc}};
  EXPECT_EQ(driver::Trial(problem, device(), options).verify(Plan(problem, device(), options)).fault, "");
}

PLEAT_TEST_ON_EACH_DEVICE(Prologues);

TEST(Prologue, SaysWhyItIsRefused) {
  const auto planning = [](const PlanOptions& options, DataType type = DataType::fp16) {
    return [=] { Plan(square(1, 4, 6, 3, 1, type), Device("auto"), options); };
  };
  const Prologue relu{.activation = Activation::relu};
  EXPECT_THAT(planning({.prologue = {.joined_channels = 4}}), is_refused_with("must be from 0 to 3"));
  EXPECT_THAT(planning({.prologue = {.joined_channels = -1}}), is_refused_with("must be from 0 to 3"));
  EXPECT_THAT(planning({.prologue = {.joined_channels = 1, .joined = Format(Shape{1, 1})}}),
              is_refused_with("The joined input has 2 strides"));
  EXPECT_THAT(planning({.prologue = {.activation = Activation::clamp}}), is_refused_with("is clamp"));
  EXPECT_THAT(planning({.prologue = relu}, DataType::int8), is_refused_with("can only join"));
  EXPECT_THAT(planning({.direction = Direction::data_gradient, .prologue = relu}), is_refused_with("reads no input"));
  EXPECT_THAT(planning({.workspace_limit = 0, .prologue = relu}), is_refused_with("but the prologue"));
}

}  // namespace
}  // namespace pleat::test
