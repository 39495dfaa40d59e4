// Each operation of the compiled library refuses operands that overlap, before it writes, and takes those that do not.
#include <pleat/runtime/elementwise.hpp>
#include <pleat/runtime/gemv.hpp>

#include "../refused.hpp"

namespace pleat::test {
namespace {

class PlanOperands : public testing::Test {
 protected:
  float* at(int offset) { return &memory[offset]; }
  void expect_untouched() const { EXPECT_EQ(memory, std::vector<float>(memory.size(), 1)); }

  Device device{"cpu"};
  std::vector<float> memory = std::vector<float>(1 << 16, 1);
  // Two images of 3 pixels and 2 channels, where a pixel has room for 4.
  Convolution slices{.batch = 2,
                     .in_channels = 2,
                     .out_channels = 2,
                     .axes = {{.input = 3}},
                     .input = Format({12, 1, 4}),
                     .output = Format({12, 1, 4})};
};

TEST_F(PlanOperands, OfAForwardPass) {
  const Plan plan(slices, device, {.fusion = {.beta = 1, .bias = true}, .workspace_limit = 0});
  const auto run = [&](int result, int residual) {
    plan.run({.input = at(0), .filter = at(40), .bias = at(70), .residual = at(residual), .result = at(result)});
  };
  EXPECT_REFUSED(run(0, 100), "The result is written, so it must not overlap the input.");
  EXPECT_REFUSED(run(21, 100), "must not overlap the input");
  EXPECT_REFUSED(run(43, 100), "must not overlap the filter");
  EXPECT_REFUSED(run(71, 100), "must not overlap the bias");
  EXPECT_REFUSED(run(104, 100), "must not overlap the residual, unless the two lie exactly alike");
  expect_untouched();

  run(2, 2);
  for (int i = 0; i < 24; ++i) ASSERT_EQ(memory[i], i % 4 < 2 ? 1 : 4) << i;
}

TEST_F(PlanOperands, OfAScaleAndShift) {
  const Plan plan(slices, device, {.fusion = {.scale_and_shift = true}, .workspace_limit = 0});
  const auto run = [&](const float* scale, const float* shift) {
    plan.run({.input = at(0), .filter = at(40), .result = at(100), .scale = scale, .shift = shift});
  };
  EXPECT_REFUSED(run(at(99), at(102)), "must not overlap the scale");
  EXPECT_REFUSED(run(at(102), at(103)), "must not overlap the shift");
  EXPECT_REFUSED(run(at(102), nullptr), "shift is a null pointer");
  expect_untouched();

  run(at(102), at(102));
  EXPECT_THAT(std::vector(at(100), at(104)), testing::ElementsAre(3, 3, 1, 1));
}

TEST_F(PlanOperands, OfTheGradients) {
  const auto run = [&](Direction direction, int result) {
    Plan(slices, device, {.direction = direction, .workspace_limit = 0})
        .run({.input = at(0), .filter = at(40), .output_gradient = at(80), .result = at(result)});
  };
  EXPECT_REFUSED(run(Direction::data_gradient, 80), "must not overlap the output's gradient");
  EXPECT_REFUSED(run(Direction::data_gradient, 40), "must not overlap the filter");
  EXPECT_REFUSED(run(Direction::weight_gradient, 21), "must not overlap the input");
  EXPECT_REFUSED(run(Direction::weight_gradient, 77), "must not overlap the output's gradient");
  EXPECT_REFUSED(run(Direction::bias_gradient, 83), "must not overlap the output's gradient");
  expect_untouched();

  // An operand that the direction does not read may be anywhere.
  run(Direction::weight_gradient, 40);
  EXPECT_THAT(std::vector(at(40), at(44)), testing::Each(6));
}

TEST_F(PlanOperands, OfAWorkspace) {
  const Plan plan({.axes = {{.input = 8192}}}, device, {.direction = Direction::weight_gradient});
  const int floats = static_cast<int>(plan.workspace_bytes() / 4);
  ASSERT_GT(floats, 0);
  const auto run = [&](int result, int workspace) {
    plan.run({.input = at(0),
              .output_gradient = at(8192),
              .result = at(result),
              .workspace = at(workspace),
              .workspace_bytes = 1 << 20});
  };
  EXPECT_REFUSED(run(60000, 0), "The workspace is written, so it must not overlap the input.");
  EXPECT_REFUSED(run(60000, 16380), "The workspace is written, so it must not overlap the output's gradient.");
  EXPECT_REFUSED(run(16384 + floats - 1, 16384), "The result is written, so it must not overlap the workspace.");
  expect_untouched();

  // Only the bytes that the plan needs count.
  run(16384 + floats, 16384);
  EXPECT_EQ(*at(16384 + floats), 8192);
}

TEST_F(PlanOperands, OfAPreparedFilter) {
  const Plan plan(slices, device, {.prepared_filter = true});
  EXPECT_REFUSED(plan.prepare_filter(at(40), at(40)), "prepared filter is written, so it must not overlap the filter");
  const int last = 40 + static_cast<int>(plan.prepared_filter_bytes() / 4) - 1;
  EXPECT_REFUSED(plan.prepare_filter(at(last), at(40)), "must not overlap the filter");
  EXPECT_REFUSED(plan.run({.input = at(0), .filter = at(40), .result = at(last)}), "must not overlap the filter");
  expect_untouched();
}

// No two strides are equal, and there is room for all the elements.
TEST_F(PlanOperands, OfAResultThatOverlapsItself) {
  slices.output = Format({100, 6, 3});
  EXPECT_REFUSED(Plan(slices, device), "output is written, so it must not overlap itself");
  slices.output = Format({100, 3, 2});
  Plan(slices, device, {.workspace_limit = 0}).run({.input = at(200), .filter = at(300), .result = at(0)});
  EXPECT_THAT(std::vector(at(0), at(8)), testing::ElementsAre(2, 1, 2, 2, 2, 2, 1, 2));
}

TEST_F(PlanOperands, OfProducts) {
  const GemmPlan gemm({.m = 2, .n = 2, .k = 2, .a = {.leading = 4}, .c = {.offset = 2, .leading = 4}}, device,
                      {.workspace_limit = 0});
  EXPECT_REFUSED(gemm.run({at(0), at(20), at(1)}), "matrix C is written, so it must not overlap the matrix A");
  EXPECT_REFUSED(gemm.run({at(0), at(20), at(13)}), "must not overlap the matrix B");
  const GemvPlan gemv({.m = 2, .k = 2, .x = {.increment = 2}, .y = {.offset = 1, .increment = 2}}, device);
  EXPECT_REFUSED(gemv.run({at(30), at(40), at(41)}), "vector y is written, so it must not overlap the vector x");
  EXPECT_REFUSED(gemv.run({at(30), at(40), at(32)}), "must not overlap the matrix A");
  const GemvPlan split({.k = 1 << 15}, device);
  ASSERT_GT(split.workspace_bytes(), 0);
  EXPECT_REFUSED(split.run({at(0), at(0), at(60000), at(16), split.workspace_bytes()}), "workspace is written");
  expect_untouched();

  gemm.run({at(0), at(20), at(0)});
  gemv.run({at(30), at(40), at(40)});
  EXPECT_THAT(std::vector(at(0), at(8)), testing::ElementsAre(1, 1, 2, 2, 1, 1, 2, 2));
  EXPECT_THAT(std::vector(at(40), at(44)), testing::ElementsAre(1, 2, 1, 2));
}

TEST_F(PlanOperands, OfElementwiseOperations) {
  const Shape shape{1, 2, 3};
  const ElementwisePlan add({Function::add, DataType::fp32, {{2, 3}, {}, 4}, {{3}}, {shape}}, device);
  EXPECT_REFUSED(add.run({at(4), at(20), at(4)}), "must not overlap the input a, unless the two lie exactly alike");
  EXPECT_REFUSED(add.run({at(20), at(4), at(4)}), "must not overlap the input b");
  const ElementwisePlan convert({.a = {shape}, .result = {shape, Layout::nhwc}}, device);
  EXPECT_REFUSED(convert.run({at(0), nullptr, at(0)}), "must not overlap the input a");
  expect_untouched();

  add.run({at(0), at(20), at(4)});
  EXPECT_THAT(std::vector(at(4), at(10)), testing::Each(2));
  // Rows that interleave without meeting.
  ElementwisePlan({.a = {{2, 3}}, .result = {{2, 3}, Format({3, 2})}}, device).run({at(4), nullptr, at(40)});
  EXPECT_THAT(std::vector(at(40), at(48)), testing::ElementsAre(2, 1, 2, 2, 2, 2, 1, 2));
}

}  // namespace
}  // namespace pleat::test
