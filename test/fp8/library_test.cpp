// The compiled library's fp8 kernels, on each device.
#include <limits>

#include "../convolution/support.hpp"
#include "driver/operations/task.hpp"

namespace pleat::test {
namespace {

using driver::Trial;
using reference::Pattern;

constexpr Scales all_scales{Scale::tensor, Scale::channel, Scale::tensor};

class Fp8 : public OnEachDevice {
 protected:
  void SetUp() override {
    OnEachDevice::SetUp();
    if (IsSkipped()) return;
    const std::string& name = device().architecture();
    fnuz_ = name == "gfx942";
    const bool ada = name.starts_with("sm_") && std::stoi(name.substr(3)) >= 89;
    has_matrix_units_ = ada || fnuz_ || name == "gfx950" || name.starts_with("gfx120");
    if (emulated() && !has_matrix_units_ && name != "portable") GTEST_SKIP() << "It has only the portable kernels.";
    if (may_lack_kernels(device()) && kernels_for(square(1, 16, 16, 1, 1, e4m3()), {}).empty())
      GTEST_SKIP() << "PLEAT_KERNEL_FILTER left these kernels out.";
  }

  // The formats of the device's matrix units.
  [[nodiscard]] DataType e4m3() const { return fnuz_ ? DataType::e4m3fnuz : DataType::e4m3; }
  [[nodiscard]] DataType e5m2() const { return fnuz_ ? DataType::e5m2fnuz : DataType::e5m2; }
  [[nodiscard]] std::vector<DataType> result_types() const { return {DataType::fp16, DataType::bf16, e4m3(), e5m2()}; }
  [[nodiscard]] bool has_matrix_units() const { return has_matrix_units_; }

  // On the emulator, without those that "cpu" has too.
  [[nodiscard]] std::vector<std::string> kernels_for(const Convolution& problem, const PlanOptions& options) const {
    return runnable(consider_kernels(problem, device(), options));
  }
  [[nodiscard]] std::vector<std::string> runnable(const std::vector<KernelVerdict>& verdicts) const {
    std::vector<std::string> names;
    for (const auto& [kernel, objection] : verdicts) {
      const bool repeated =
          emulated() && has_matrix_units_ && !fnuz_ && kernel.find("mma") == kernel.npos && !kernel.starts_with("mfma");
      if (objection.empty() && !repeated) names.push_back(kernel);
    }
    return names;
  }

  template <class Check>
  void with_each_plan(const Convolution& problem, PlanOptions options, const Check& check) const {
    const std::vector<std::string> kernels = kernels_for(problem, options);
    EXPECT_TRUE(!kernels.empty() || problem.groups > 1 || may_lack_kernels(device())) << describe(problem, options);
    for (const std::string& kernel : kernels) {
      options.kernel = kernel;
      SCOPED_TRACE(kernel + ": " + describe(problem, options));
      check(Plan(problem, device(), options));
    }
  }

  void verify_each_kernel(const Convolution& problem, const PlanOptions& options, driver::TrialData data = {}) const {
    Trial trial(problem, device(), options, std::move(data));
    with_each_plan(problem, options, [&](const Plan& plan) { EXPECT_EQ(trial.verify(plan).fault, ""); });
  }

  void expect_from_each_kernel(const Convolution& problem, const PlanOptions& options, driver::TrialData data,
                               const testing::Matcher<std::vector<double>>& expected) const {
    Trial trial(problem, device(), options, std::move(data));
    with_each_plan(problem, options,
                   [&](const Plan& plan) { EXPECT_THAT(trial.result(trial.candidate(plan)), expected); });
  }

 private:
  bool fnuz_ = false;
  bool has_matrix_units_ = false;
};

TEST_P(Fp8, IsExactInEachFormatAndLayout) {
  for (const DataType type : {e4m3(), e5m2()}) verify_each_kernel(square(2, 48, 264, 10, 1, type), {});
  verify_each_kernel(square(1, 144, 40, 5, 3, e4m3()), {.prepared_filter = true});
  verify_each_kernel(square(2, 5, 19, 6, 3, e4m3(), Layout::nchw), {});
  verify_each_kernel(square(3, 16, 8, 4, 3, e5m2(), Layout::chwn), {});
}

TEST_P(Fp8, TakesGroupsStridesAndTransposedLayers) {
  Convolution problem = square(1, 32, 48, 5, 3, e4m3());
  problem.groups = 2;
  problem.axes[0].stride = problem.axes[1].dilation = 2;
  verify_each_kernel(problem, {.fusion = {.scales = all_scales}});
  problem.transposed = true;
  verify_each_kernel(problem, {.fusion = {.scales = all_scales}});
}

TEST_P(Fp8, TakesDepthwiseLayersAndOddGroups) {
  const PlanOptions options{.fusion = {.beta = 1, .bias = true, .scales = all_scales}};
  Convolution problem = square(2, 48, 48, 9, 3, e4m3());
  problem.result_type = DataType::bf16;
  problem.groups = 2;
  verify_each_kernel(problem, options);
  problem = square(2, 8, 8, 9, 3, e4m3());
  problem.groups = 8;
  for (const DataType result : result_types()) {
    problem.result_type = result;
    verify_each_kernel(problem, options);
  }
}

TEST_P(Fp8, FusesIntoEachTypeOfResult) {
  const Fusion fusion{.alpha = 0.5, .beta = -2, .bias = true, .activation = Activation::relu, .scales = all_scales};
  for (const DataType result : result_types()) {
    Convolution problem = square(1, 32, 80, 6, 1, e4m3());
    problem.result_type = result;
    verify_each_kernel(problem, {.fusion = fusion}, {.residual_in_place = result == e5m2()});
    verify_each_kernel(problem, {.fusion = {.scales = {.filter = Scale::tensor}}});
    problem.output = Layout::nchw;
    verify_each_kernel(problem, {.fusion = fusion}, {.misalignment = 1});
    problem = square(3, 32, 40, result == DataType::bf16 ? 6 : 8, 1, e4m3(), Layout::nchw);
    problem.result_type = result;
    verify_each_kernel(problem, {.fusion = fusion});
  }
}

TEST_P(Fp8, AddsSplitSumsIntoEachTypeOfResult) {
  if (!has_matrix_units()) GTEST_SKIP() << "The portable kernels do not split a sum.";
  for (const DataType result : result_types()) {
    Convolution problem = square(1, 4096, 16, 2, 1, e4m3());
    problem.result_type = result;
    const PlanOptions options{.fusion = {.beta = 1, .bias = true, .scales = all_scales}};
    const Plan plan(problem, device(), options);
    EXPECT_GT(plan.workspace_bytes(), 0) << plan.kernel();
    EXPECT_EQ(Trial(problem, device(), options).verify(plan).fault, "") << plan.kernel();
  }
}

TEST_P(Fp8, IsCloseOnRandomData) {
  const PlanOptions options{.fusion = {.activation = Activation::gelu, .scales = all_scales}};
  for (const DataType type : {e4m3(), e5m2()})
    verify_each_kernel(square(1, 128, 32, 6, 3, type), options, {.pattern = Pattern::random});
}

// 14 bits hold 128 of these products exactly, and no more than 256. With no workspace, the sum is not split.
TEST_P(Fp8, KeepsLongSumsExact) {
  constexpr int length = 2048;
  constexpr double factor = 1.125;
  expect_from_each_kernel(square(1, length, 16, 1, 1, e4m3()), {.workspace_limit = 0},
                          {.input = std::vector(length, factor), .filter = std::vector(16L * length, factor)},
                          testing::Each(length * factor * factor));
}

TEST_P(Fp8, SaturatesAndKeepsNans) {
  constexpr double nan = std::numeric_limits<double>::quiet_NaN();
  std::vector<double> filter(16L * 16, 0);
  filter[0] = 240;
  filter[16] = -240;
  filter[32] = nan;
  for (const auto& [result, largest] : {std::pair{e4m3(), e4m3() == DataType::e4m3 ? 448. : 240.}, {e5m2(), 57344.}}) {
    Convolution problem = square(1, 16, 16, 1, 1, e4m3());
    problem.result_type = result;
    std::vector<double> expected{largest, -largest, nan};
    expected.resize(16);
    expect_from_each_kernel(problem, {.fusion = {.alpha = 4}}, {.input = std::vector(16, 240.), .filter = filter},
                            testing::Pointwise(testing::NanSensitiveDoubleEq(), expected));
  }
}

TEST_P(Fp8, ScalesAndShiftsBetweenItsOwnScales) {
  if (!emulated()) GTEST_SKIP() << "These operands are in the host's memory.";
  const Convolution problem = square(1, 16, 16, 1, 1, e4m3());
  const PlanOptions options{.fusion = {.scale_and_shift = true, .scales = {.filter = Scale::channel}}};
  std::vector<float> scale(16);
  std::vector<float> shift(16);
  std::vector<double> expected(16);
  const reference::Sources sources;
  for (int k = 0; k < 16; ++k) {
    scale[k] = static_cast<float>(k);
    shift[k] = static_cast<float>(100 - k);
    expected[k] = 16 * sources.filter_scale[k] * k + 100 - k;
  }
  Trial trial(problem, device(), options, {.input = std::vector(16, 1.), .filter = std::vector(16L * 16, 1.)});
  with_each_plan(problem, options, [&](const Plan& plan) {
    const auto run = [&](Operands operands, void* stream) {
      operands.scale = scale.data();
      operands.shift = shift.data();
      plan.run(operands, stream);
    };
    EXPECT_EQ(trial.result({run, plan.workspace_bytes()}), expected);
  });
}

TEST_P(Fp8, MultipliesMatrices) {
  const auto verify = [&](const MatrixProduct& product) {
    const auto task = driver::task_of(product, device());
    Trial trial(task->setup, device());
    for (const std::string& kernel : runnable(task->kernels()))
      EXPECT_EQ(trial.verify(task->plan(kernel).candidate).fault, "") << kernel << " on " << task->name;
  };
  for (const DataType result : result_types()) {
    verify({.m = 70,
            .n = 136,
            .k = 144,
            .batch = 2,
            .type = result == e5m2() ? e5m2() : e4m3(),
            .b = {.transposed = true},
            .c = {.offset = 16},
            .alpha = 2,
            .beta = 1,
            .result_type = result,
            .scales = all_scales});
  }
  verify({.m = 8, .n = 16, .k = 2048, .type = e4m3(), .b = {.transposed = true}, .scales = all_scales});
  verify({.m = 9, .n = 21, .k = 35, .type = e4m3(), .scales = all_scales});
  verify({.m = 9, .n = 21, .k = 35, .type = e4m3(), .a = {.transposed = true}, .c = {.transposed = true}});
}

TEST_P(Fp8, TakesTheMatrixUnitsByDefault) {
  if (may_lack_kernels(device())) GTEST_SKIP() << "PLEAT_KERNEL_FILTER may have left some out.";
  const auto is_portable = [](const auto& plan) { return plan.kernel().starts_with("fma"); };
  for (const DataType type : {e4m3(), e5m2()}) {
    for (const Layout layout : {Layout::nhwc, Layout::nchw})
      EXPECT_NE(is_portable(Plan(square(8, 256, 256, 14, 3, type, layout), device())), has_matrix_units());
    const MatrixProduct product{.m = 512, .n = 512, .k = 512, .type = type, .b = {.transposed = true}};
    EXPECT_NE(is_portable(GemmPlan(product, device())), has_matrix_units());
  }
}

PLEAT_TEST_ON_EACH_DEVICE(Fp8);

}  // namespace
}  // namespace pleat::test
