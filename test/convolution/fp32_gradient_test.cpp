// The weight gradient of 16-bit tensors, written in fp32.
#include "support.hpp"

namespace pleat::test {
namespace {

const PlanOptions in_fp32{.direction = Direction::weight_gradient, .fp32_gradient = true};

using Fp32Gradients = OnEachDevice;

TEST_P(Fp32Gradients, AreRightWithEachKernel) {
  Convolution depthwise = square(2, 8, 8, 6, 3);
  depthwise.groups = 8;
  Convolution stem = square(1, 4, 8, 8, 3, DataType::fp16, Layout::nchw);
  stem.axes[0].stride = stem.axes[1].stride = 2;
  for (const Convolution& problem : {square(1, 8, 16, 4, 3), depthwise, stem}) {
    driver::Trial trial(problem, device(), in_fp32, {.pattern = reference::Pattern::random});
    for (const Plan& plan : plans_of_each_kernel(problem, in_fp32))
      EXPECT_EQ(trial.verify(plan).fault, "") << plan.kernel() << ": " << describe(problem, in_fp32);
  }
}

TEST_P(Fp32Gradients, TakeAnyTypeLayoutAndPointer) {
  constexpr DataType types[] = {DataType::fp16, DataType::bf16, DataType::fp16, DataType::fp32};
  for (int turn = 0; turn < 16; ++turn) {
    Convolution problem = square(turn == 6 ? 0 : 2, turn % 5 < 2 ? 16 : 6, turn % 2 == 0 ? 16 : 6, 5,
                                 turn % 3 == 0 ? 1 : 3, types[turn % 4], static_cast<Layout>(turn / 2 % 3));
    problem.groups = turn % 5 == 1 ? 2 : 1;
    problem.transposed = turn % 7 == 2;
    driver::Trial trial(problem, device(), in_fp32, {.pattern = reference::Pattern::random, .misalignment = turn / 8});
    EXPECT_EQ(trial.verify({problem, device(), in_fp32}).fault, "") << describe(problem, in_fp32);
  }
}

TEST_P(Fp32Gradients, HoldWhatFp16Cannot) {
  const Convolution problem = square(1, 1, 1, 2, 1);
  driver::Trial trial(problem, device(), in_fp32, {.input = {300, 300, 1, 0}, .output_gradient = {300, 300, 1, 0}});
  EXPECT_THAT(trial.result(trial.candidate({problem, device(), in_fp32})), testing::ElementsAre(180001));
}

PLEAT_TEST_ON_EACH_DEVICE(Fp32Gradients);

TEST(Fp32Gradient, SaysWhyItIsRefused) {
  const auto planning = [](const Convolution& problem, const PlanOptions& options) {
    return [=] { Plan(problem, Device("auto"), options); };
  };
  PlanOptions no_room = in_fp32;
  no_room.workspace_limit = 0;
  EXPECT_THAT(planning(square(1, 4, 6, 3, 1), {.fp32_gradient = true}), is_refused_with("not the weight gradient"));
  EXPECT_THAT(planning(square(1, 4, 6, 3, 1), no_room), is_refused_with("workspace limit"));
  EXPECT_THAT(planning(square(1, 1 << 15, 1 << 14, 1, 1), in_fp32), is_refused_with("under 2 GiB"));
}

}  // namespace
}  // namespace pleat::test
