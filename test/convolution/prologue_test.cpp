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
