// The compiled library's prologue: two inputs as one, a scale and a shift, and an activation.
#include "reference/prologue.hpp"

#include "driver/harness/memory.hpp"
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

class OnHopper : public OnEachDevice {
 protected:
  void SetUp() override {
    OnEachDevice::SetUp();
    if (!IsSkipped() && device().architecture() != "sm_90a") GTEST_SKIP() << "It is not Hopper.";
  }
};

class MappingKernels : public OnHopper {
 protected:
  void SetUp() override {
    OnHopper::SetUp();
    if (IsSkipped()) return;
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

class JoiningKernels : public OnHopper {
 protected:
  void SetUp() override {
    OnHopper::SetUp();
    if (!IsSkipped()) need_matrix_units();
  }

  // A plan that copies the inputs leaves its mark on the workspace.
  [[nodiscard]] bool reads_in_place(const Convolution& problem, const PlanOptions& options, int offset = 0) const {
    const Plan plan(problem, device(), options);
    const auto [first, second] = input_parts(problem, options.prologue);
    const Geometry geometry = geometry_of(problem);
    const auto memory = [&](std::size_t bytes, int fill) {
      driver::Memory own(!emulated(), bytes);
      own.set(fill);
      return own;
    };
    const driver::Memory input = memory(2 * first.span, 0), joined = memory(2 * second.span + 16, 0);
    const driver::Memory filter = memory(2 * geometry.filter.span, 0), output = memory(2 * geometry.output.span, 0);
    const driver::Memory workspace = memory(plan.workspace_bytes(), 1);
    plan.run({.input = input.data(),
              .filter = filter.data(),
              .result = output.data(),
              .workspace = workspace.data(),
              .workspace_bytes = plan.workspace_bytes(),
              .joined_input = joined.data() + offset});
    std::vector<char> after(plan.workspace_bytes());
    workspace.download(after.data());
    return std::ranges::count(after, 0) == 0;
  }
};

TEST_P(JoiningKernels, AreRightWhereverTheSecondInputLies) {
  for (int turn = 0; turn < 6; ++turn) {
    const int64_t joined = turn % 2 == 0 ? 24 : 72;
    Convolution problem = square(2, 64 * (1 + turn / 4) + joined, 40, 5, turn % 3 == 0 ? 1 : 3,
                                 turn == 3 ? DataType::bf16 : DataType::fp16);
    problem.transposed = turn == 4;
    if (turn >= 4) problem.axes[0].stride = problem.axes[1].stride = 2;
    const bool forward = turn != 2 && turn != 5;
    const Format every_second_pixel(Shape{100 * joined, 1, 20 * joined, 2 * joined});
    const PlanOptions options{
        .direction = forward ? Direction::forward : Direction::weight_gradient,
        .prepared_filter = turn == 1,
        .prologue = {.joined_channels = joined, .joined = turn % 3 == 1 ? Layout::nhwc : every_second_pixel},
        .moments = {turn == 3 ? Per::batch : Per::none}};
    driver::Trial trial(problem, device(), options);
    int tried = 0;
    for (const Plan& plan : plans_of_each_kernel(problem, options)) {
      if (!plan.kernel().ends_with("_tma")) continue;
      EXPECT_EQ(trial.verify(plan).fault, "") << plan.kernel() << ": " << describe(problem, options);
      ++tried;
    }
    EXPECT_GT(tried, 0);
    EXPECT_EQ(driver::Trial(problem, device(), options, {.misalignment = 1}).verify({problem, device(), options}).fault,
              "")
        << describe(problem, options);
  }
}

TEST_P(JoiningKernels, CopyOnlyWhatTmaCannotRead) {
  const Convolution problem = square(2, 96, 16, 5, 1);
  EXPECT_TRUE(reads_in_place(problem, {.prologue = {32, Layout::nhwc}}));
  EXPECT_FALSE(reads_in_place(problem, {.prologue = {32, Layout::nhwc}}, 2));
  EXPECT_FALSE(reads_in_place(problem, {.prologue = {32, Layout::nchw}}));
  EXPECT_FALSE(reads_in_place(problem, {.prologue = {40, Layout::nhwc}}));
}

PLEAT_TEST_ON_EACH_DEVICE(JoiningKernels);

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
