// gfx90a's matrix instructions take subnormal operands for zero. The library's results must not show it.
#include <cmath>
#include <limits>
#include <pleat/utility/arch/host/emulator.hpp>

#include "../convolution/support.hpp"
#include "driver/operations/task.hpp"

namespace pleat::test {
namespace {

// One operand is all subnormal. The other is large enough for the results to be normal, and has one outlier.
struct Data {
  const char* name;
  DataType type;
  double tiny;
  double other;
  double outlier;
  bool needs_fp32;
};

std::ostream& operator<<(std::ostream& out, const Data& data) { return out << data.name; }

constexpr double infinity = std::numeric_limits<double>::infinity();
constexpr Data all_data[] = {
    {"fp16", DataType::fp16, 0x1p-24, 1, 63.96875, false},
    {"fp16_beside_64", DataType::fp16, 0x1p-24, 1, 64, true},
    {"fp16_beside_infinity", DataType::fp16, 0x1p-24, 1, infinity, true},
    {"bf16", DataType::bf16, 0x1p-133, 0x1p100, 0x1p100, true},
    {"bf16_just_normal", DataType::bf16, 0x1p-126, 0x1p100, 0, false},
};

// Multiples of the unit, up to `most` of them and never none.
std::vector<double> multiples(std::int64_t count, double unit, int most) {
  std::vector<double> values(count);
  for (std::int64_t i = 0; i < count; ++i) {
    const uint64 bits = reference::scramble(i + most);
    values[i] = unit * static_cast<double>(1 + (bits >> 1) % most) * (bits % 2 == 0 ? 1 : -1);
  }
  return values;
}

class Subnormals : public testing::TestWithParam<Data> {
 protected:
  void SetUp() override {
    const auto is_mfma = [](const KernelVerdict& verdict) { return verdict.kernel.starts_with("mfma"); };
    if (may_lack_kernels(device) &&
        std::ranges::none_of(consider_kernels(square(1, 8, 8, 1, 1, GetParam().type), device), is_mfma))
      GTEST_SKIP() << "PLEAT_KERNEL_FILTER left these kernels out.";
  }

  [[nodiscard]] static std::vector<double> operand(std::int64_t count, bool tiny) {
    const Data& data = GetParam();
    if (tiny) return multiples(count, data.tiny, data.type == DataType::fp16 ? 1023 : 127);
    std::vector<double> values = multiples(count, data.other, 15);
    values[4] = data.outlier;  // The middle of a 3x3 filter or image, which meets no padding.
    return values;
  }

  static void expect_right(driver::Trial& trial, const driver::Candidate& candidate, const std::string& kernel) {
    const emulator::Scope scope({});
    EXPECT_EQ(trial.verify(candidate).fault, "") << kernel;
    EXPECT_EQ(scope.statistics().count("v_mfma_f32_16x16x4_f32") > 0, GetParam().needs_fp32) << kernel;
  }

  const Device device{"cpu:gfx90a"};
};

TEST_P(Subnormals, SurviveEachConvolutionKernel) {
  constexpr int images = 8, channels = 8, side = 3;
  for (const Layout layout : {Layout::nhwc, Layout::chwn}) {
    const Convolution problem = square(images, channels, channels, side, side, GetParam().type, layout);
    constexpr int count = images * channels * side * side;  // Of each tensor.
    for (const Direction direction : gemm_directions) {
      for (const bool first_is_tiny : {true, false}) {
        const auto first = operand(count, first_is_tiny);
        const auto second = operand(count, !first_is_tiny);
        const bool forward = direction == Direction::forward;
        PlanOptions options{.direction = direction};
        SCOPED_TRACE(describe(problem, options));
        driver::Trial trial(problem, device, options,
                            {.input = forward ? first : second, .filter = second, .output_gradient = first});
        for (const KernelVerdict& verdict : consider_kernels(problem, device, options)) {
          if (!verdict.objection.empty() || !verdict.kernel.starts_with("mfma")) continue;
          options.kernel = verdict.kernel;
          expect_right(trial, trial.candidate(Plan(problem, device, options)), verdict.kernel);
        }
      }
    }
  }
}

TEST_P(Subnormals, SurviveEachFormOfGemm) {
  for (int form = 0; form < 8; ++form) {
    const MatrixProduct product{.m = 24,
                                .n = 16,
                                .k = 72,
                                .type = GetParam().type,
                                .a = {.transposed = (form & 1) != 0},
                                .b = {.transposed = (form & 2) != 0}};
    const auto task = driver::task_of(product, device, {});
    driver::Trial trial(task->setup, device,
                        {.input = operand(24 * 72, form < 4), .filter = operand(16 * 72, form >= 4)});
    int kernels = 0;
    for (const auto& [kernel, objection] : task->kernels()) {
      if (!objection.empty() || !kernel.starts_with("mfma")) continue;
      expect_right(trial, task->plan(kernel).candidate, kernel);
      ++kernels;
    }
    EXPECT_GT(kernels, 0);
  }
}

INSTANTIATE_TEST_SUITE_P(Gfx90a, Subnormals, testing::ValuesIn(all_data), testing::PrintToStringParamName());

}  // namespace
}  // namespace pleat::test
