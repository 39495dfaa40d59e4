// Bad input, and the two families of formats.
#include <pleat/runtime/gemm.hpp>
#include <pleat/runtime/gemv.hpp>

#include "../convolution/support.hpp"

namespace pleat::test {
namespace {

class Fp8Refusals : public testing::Test {
 protected:
  void SetUp() override {
    if (device_names().size() == 1) GTEST_SKIP() << "These tests need the emulator.";
  }

  static auto planning(DataType type, std::optional<DataType> result, const PlanOptions& options = {},
                       const char* device = "cpu") {
    Convolution problem = square(1, 16, 16, 2, 1, type);
    problem.result_type = result;
    return [=] { return Plan(problem, Device(device), options); };
  }
};

TEST_F(Fp8Refusals, NameTheRule) {
  EXPECT_THAT(planning(DataType::e4m3, {}, {.direction = Direction::data_gradient}), is_refused_with("no gradients"));
  EXPECT_THAT(planning(DataType::e5m2, {}, {.direction = Direction::bias_gradient}), is_refused_with("no gradients"));
  EXPECT_THAT(planning(DataType::e4m3, DataType::fp32), is_refused_with("must be fp16, bf16, e4m3 or e5m2"));
  EXPECT_THAT(planning(DataType::fp16, DataType::bf16), is_refused_with("only fp8 has a choice"));
  EXPECT_THAT(planning(DataType::fp16, {}, {.fusion = {.scales = {.input = Scale::tensor}}}),
              is_refused_with("only fp8 has any"));
  EXPECT_THAT(planning(DataType::e4m3, {}, {.fusion = {.scales = {.input = Scale::channel}}}),
              is_refused_with("only the filter can"));
  EXPECT_THAT([] { GemmPlan({.scales = {.result = Scale::tensor}}, Device("cpu")); },
              is_refused_with("only fp8 has any"));
  EXPECT_THAT([] { GemvPlan({.type = DataType::e4m3}, Device("cpu")); }, is_refused_with("takes fp8"));
}

TEST_F(Fp8Refusals, KeepFnuzToGfx942) {
  for (const char* device : {"cpu", "cpu:sm_90a", "cpu:gfx950", "cpu:gfx1201"}) {
    EXPECT_THAT(planning(DataType::e4m3fnuz, {}, {}, device), is_refused_with("which only gfx942 has"));
    EXPECT_THAT([&] { GemmPlan({.type = DataType::e5m2fnuz}, Device(device)); }, is_refused_with("only gfx942 has"));
  }
  EXPECT_THAT(planning(DataType::e4m3, DataType::e4m3fnuz, {}, "cpu:gfx942"), is_refused_with("e4m3 or e5m2"));
  EXPECT_THAT(planning(DataType::e4m3fnuz, DataType::e4m3, {}, "cpu:gfx942"), is_refused_with("e4m3fnuz or e5m2fnuz"));
}

TEST_F(Fp8Refusals, KeepOcpFromTheMatrixUnitsOfGfx942) {
  const Device device("cpu:gfx942");
  const Convolution problem = square(1, 64, 64, 8, 1, DataType::e4m3);
  for (const KernelVerdict& verdict : consider_kernels(problem, device))
    EXPECT_THAT(verdict.kernel, testing::Not(testing::StartsWith("mfma")));
  EXPECT_EQ(driver::Trial(problem, device, {}).verify(Plan(problem, device)).fault, "");
}

TEST_F(Fp8Refusals, CheckTheScalesPointers) {
  const Plan plan = planning(DataType::e4m3, {}, {.fusion = {.scales = {.filter = Scale::channel}}})();
  const std::vector<uint8> operand(256);
  std::vector<float> result(64);
  Operands operands{.input = operand.data(), .filter = operand.data(), .result = result.data()};
  EXPECT_THAT([&] { plan.run(operands); }, is_refused_with("filter's scale is a null pointer"));
  operands.scales.filter = &result[31];
  EXPECT_THAT([&] { plan.run(operands); }, is_refused_with("must not overlap the filter's scale"));
}

}  // namespace
}  // namespace pleat::test
