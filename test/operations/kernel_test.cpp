// The compiled library's GEMM, GEMV and elementwise kernels, against the reference. Gaps between elements hold NaNs,
// and so does the old result where beta is 0. So reading either fails.
#include <gmock/gmock.h>

#include <set>

#include "../convolution/support.hpp"
#include "driver/operations/task.hpp"

namespace pleat::test {
namespace {

using reference::Pattern;
using testing::AllOf;
using testing::HasSubstr;
using testing::UnorderedElementsAre;

constexpr DataType types[] = {DataType::fp32, DataType::fp16, DataType::bf16};

class Operations : public OnEachDevice {
 protected:
  // With each kernel that can run it.
  template <class Problem>
  void expect_right(const Problem& problem, const driver::TrialData& data = {},
                    const driver::TaskOptions& options = {}) {
    const auto task = driver::task_of(problem, device(), options);
    driver::Trial trial(task->setup, device(), data);
    for (const auto& [kernel, objection] : task->kernels()) {
      if (!objection.empty() || is_tested_elsewhere(problem, kernel)) continue;
      const driver::Candidate candidate = task->plan(kernel).candidate;
      EXPECT_LE(candidate.workspace_bytes, options.workspace_limit);
      EXPECT_EQ(trial.verify(candidate).fault, "")
          << task->name << " " << task->layout << ", type " << static_cast<int>(problem.type) << ", " << kernel;
      kernels_run.insert(kernel);
    }
  }

  std::set<std::string> kernels_run;

 private:
  // The targets share some GEMM kernels, which are slow to emulate.
  template <class Problem>
  [[nodiscard]] bool is_tested_elsewhere(const Problem& problem, const std::string& kernel) const {
    if (!std::is_same_v<Problem, MatrixProduct> || !emulated() || GetParam() == "cpu") return false;
    const auto simpler = consider_kernels(problem, Device(GetParam() == "cpu:sm_90a" ? "cpu:sm_80" : "cpu"));
    return std::ranges::count(simpler, kernel, &KernelVerdict::kernel) > 0;
  }
};
PLEAT_TEST_ON_EACH_DEVICE(Operations);

TEST_P(Operations, GemmInEachFormAndType) {
  for (const auto& [name, type, math] : precisions) {
    for (int form = 0; form < 4 && type != DataType::int8; ++form) {
      SCOPED_TRACE(name);
      const bool a = form >= 2;
      const bool b = form % 2 == 1;
      // Vectors fit the first, and not the second.
      expect_right(MatrixProduct{.m = 40,
                                 .n = 24,
                                 .k = 72,
                                 .batch = 1 + form % 2,
                                 .type = type,
                                 .math = math,
                                 .a = {a, 8, 80},
                                 .b = {b, 16, 88},
                                 .c = {false, 24, 32},
                                 .alpha = 2,
                                 .beta = a ? 0.F : -1.F});
      expect_right(MatrixProduct{.m = 19,
                                 .n = 7,
                                 .k = 37,
                                 .batch = 2 - form % 2,
                                 .type = type,
                                 .math = math,
                                 .a = {a, 1, 41},
                                 .b = {b, 3},
                                 .c = {false, 5, 9},
                                 .alpha = -0.5F,
                                 .beta = a ? 2.F : 0.F},
                   {.pattern = Pattern::random});
    }
  }
  if (kernels_run.empty() && may_lack_kernels(device()))
    GTEST_SKIP() << "PLEAT_KERNEL_FILTER left the target's own kernels out.";
  EXPECT_FALSE(kernels_run.empty());
}

TEST_P(Operations, GemmWithoutVectorsKeepsItsMatrixUnits) {
  need_matrix_units();
  if (IsSkipped()) return;
  const auto on_matrix_units = testing::ContainsRegex("^w?g?m[fm]+a");
  for (int form = 0; form < 4; ++form) {
    for (MatrixProduct product : {MatrixProduct{.m = 4097, .n = 50'257, .k = 771},
                                  MatrixProduct{.m = 1025, .n = 513, .k = 1025, .batch = 48}}) {
      product.type = DataType::fp16, product.a.transposed = form >= 2, product.b.transposed = form % 2 == 1;
      EXPECT_THAT(GemmPlan(product, device()).kernel(), AllOf(on_matrix_units, HasSubstr("_repacked")));
      EXPECT_THAT(GemmPlan(product, device(), {.workspace_limit = 0}).kernel(), on_matrix_units);
    }
  }
}

TEST_P(Operations, GemmCopiesEitherOperandOrBoth) {
  const MatrixProduct products[] = {
      {.m = 70, .n = 24, .k = 40, .batch = 2, .a = {.offset = 3}, .b = {.transposed = true}},
      {.m = 16, .n = 13, .k = 40, .batch = 3, .b = {.batch_stride = 0}, .beta = 1},
      {.m = 9, .n = 16, .k = 13, .batch = 3, .a = {.transposed = true, .batch_stride = 0}, .c = {.transposed = true}},
      {.m = 8, .n = 8, .k = 13, .a = {.leading = 16}, .b = {.transposed = true}},  // Past its k, A's rows hold NaNs.
      {.m = 1, .n = 1, .k = 1031},
      {.m = 5, .n = 3, .k = 1, .batch = 2},
  };
  for (MatrixProduct product : products) {
    product.type = DataType::fp16;
    expect_right(product, {.pattern = Pattern::random});
    expect_right(product, {.misalignment = 1});
  }
  need_matrix_units();
  if (!IsSkipped()) {
    EXPECT_THAT(kernels_run, testing::Contains(HasSubstr("_repacked")));
  }
}

TEST_P(Operations, GemmAtItsEdges) {
  const MatrixProduct products[] = {
      {.m = 1, .n = 1, .k = 1},
      {.m = 264, .n = 8, .k = 8},
      {.m = 8, .n = 264, .k = 8, .b = {.transposed = true}},
      {.m = 8, .n = 8, .k = 1024, .b = {.transposed = true}, .beta = 1},  // Its sum is split.
      {.m = 16, .n = 8, .k = 16, .batch = 3, .a = {.batch_stride = 0}, .c = {.batch_stride = 136}},
      {.m = 16, .n = 8, .k = 16, .batch = 2, .b = {.batch_stride = 0}, .c = {.transposed = true}, .beta = 1},
      {.m = 9, .n = 8, .k = 0, .beta = 3},
      {.m = 9, .n = 8, .k = 0},
      {.m = 0, .n = 8, .k = 8},
      {.m = 8, .n = 8, .k = 8, .batch = 0},
  };
  for (MatrixProduct product : products) {
    product.type = DataType::fp16;
    expect_right(product);
  }
  expect_right(MatrixProduct{.m = 16, .n = 16, .k = 32, .type = DataType::fp16}, {.misalignment = 1});
  expect_right(MatrixProduct{.m = 8, .n = 8, .k = 256, .type = DataType::fp16}, {}, {.workspace_limit = 0});
  if (kernels_run.empty() && may_lack_kernels(device()))
    GTEST_SKIP() << "PLEAT_KERNEL_FILTER left the target's own kernels out.";
  EXPECT_FALSE(kernels_run.empty());
}

TEST_P(Operations, Gemv) {
  for (const DataType type : types) {
    for (const bool transposed : {false, true}) {
      const auto product = [&](std::int64_t m, std::int64_t k, float beta = 0) {
        return MatrixVectorProduct{.m = m, .k = k, .type = type, .a = {transposed}, .beta = beta};
      };
      expect_right(product(72, 40), {.pattern = Pattern::random});
      expect_right(product(72, 40, 1), {.misalignment = 1});
      expect_right(product(1, 1));
      expect_right(product(5, 0, 2));
      expect_right(product(0, 5));
      expect_right(MatrixVectorProduct{24, 16, type, {transposed, 8, 32}, {8, 1}, {3, 2}, -2, 0});
      expect_right(MatrixVectorProduct{37, 53, type, {transposed, 3, 61}, {1, 3}, {2, 5}, 0.5F, -1});
    }
  }
  EXPECT_THAT(kernels_run, UnorderedElementsAre("vectors", "scalars"));
}

TEST_P(Operations, GemvSplitsALongSumUnlessItMayNot) {
  for (const bool transposed : {false, true}) {
    const MatrixVectorProduct product{.m = 8, .k = 1 << 15, .a = {transposed}, .alpha = 2, .beta = 1};
    EXPECT_GT(GemvPlan(product, device()).workspace_bytes(), 0);
    expect_right(product);
    expect_right(product, {}, {.workspace_limit = 0});
  }
}

TEST_P(Operations, EachElementwiseFunction) {
  for (const DataType type : types) {
    for (int function = 0; function <= static_cast<int>(Function::maximum); ++function) {
      const TensorLayout all{{3, 24}};
      expect_right(Elementwise{static_cast<Function>(function), type, all, all, all}, {.pattern = Pattern::random});
    }
  }
  EXPECT_THAT(kernels_run, UnorderedElementsAre("vectors", "vectors_but_one", "scalars"));
}

TEST_P(Operations, ElementwiseBroadcastsEitherInput) {
  const Shape whole{2, 8, 3, 8};
  for (const Shape& part : {Shape{}, Shape{8}, Shape{8, 1, 1}, Shape{2, 1, 3, 1}}) {
    for (const Layout layout : {Layout::nchw, Layout::nhwc}) {
      expect_right(Elementwise{Function::subtract, DataType::fp16, {whole, layout}, {part}, {whole, layout}});
      expect_right(Elementwise{Function::divide, DataType::fp32, {part}, {whole, layout}, {whole, layout}},
                   {.pattern = Pattern::random});
    }
  }
  expect_right(Elementwise{Function::multiply, DataType::bf16, {{5, 1}}, {{7}}, {{5, 7}}});
  expect_right(Elementwise{Function::negate, DataType::bf16, {{1}}, {}, {{5, 8}}});
  EXPECT_THAT(kernels_run, UnorderedElementsAre("vectors", "vectors_but_one", "scalars"));
}

TEST_P(Operations, ElementwiseAtItsEdges) {
  const TensorLayout gaps{{3, 8}, Format({16, 1}), 8};
  const TensorLayout five{{2, 3, 2, 3, 2}, Format({200, 50, 20, 5, 2}), 1};
  const TensorLayout empty{{4, 0}};
  expect_right(Elementwise{Function::add, DataType::fp16, gaps, {{3, 8}}, gaps});
  expect_right(Elementwise{Function::add, DataType::fp16, gaps, {{3, 8}}, gaps}, {.misalignment = 1});
  expect_right(Elementwise{Function::add, DataType::fp32, {five.lengths, Layout::chwn}, {five.lengths}, five});
  expect_right(Elementwise{Function::add, DataType::fp32, empty, empty, empty});

  const TensorLayout with_tail{{(1 << 16) + 3}};
  const auto task =
      driver::task_of(Elementwise{Function::add, DataType::fp16, with_tail, with_tail, with_tail}, device());
  EXPECT_EQ(task->plan("").kernel, "vectors");
  EXPECT_EQ(driver::Trial(task->setup, device()).verify(task->plan("").candidate).fault, "");
}

TEST_P(Operations, ConvertBetweenAnyTwoLayouts) {
  for (const Shape& shape : {Shape{8, 40, 2, 4}, Shape{3, 5, 7, 2}}) {
    for (const Layout from : {Layout::nchw, Layout::nhwc, Layout::chwn}) {
      for (const Layout to : {Layout::nchw, Layout::nhwc, Layout::chwn}) {
        const DataType type = types[(static_cast<int>(from) + static_cast<int>(to)) % 3];
        expect_right(Elementwise{Function::copy, type, {shape, from}, {}, {shape, to}}, {.pattern = Pattern::random});
      }
    }
  }
  EXPECT_THAT(kernels_run, UnorderedElementsAre("vectors", "transposing_vectors", "transposing_scalars", "scalars"));
}

}  // namespace
}  // namespace pleat::test
