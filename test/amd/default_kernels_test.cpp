// What the compiled library chooses for AMD's GPUs, and how those kernels treat the LDS.
#include <gtest/gtest.h>

#include <algorithm>
#include <pleat/runtime/plan.hpp>
#include <pleat/utility/arch/host/emulator.hpp>
#include <set>

namespace pleat::test {
namespace {

struct Target {
  const char* name;
  DataType type;
  const char* kernel;       // How the default kernels' names start.
  const char* instruction;  // Null for plain multiply-adds.
};

std::ostream& operator<<(std::ostream& out, const Target& target) {
  constexpr const char* types[] = {"fp32", "fp16", "bf16", "int8"};
  return out << target.name << "_" << types[static_cast<int>(target.type)];
}

constexpr Target targets[] = {
    {"gfx906", DataType::fp32, "fma_128", nullptr},
    {"gfx906", DataType::fp16, "dot_", "v_dot2_f32_f16"},
    {"gfx906", DataType::bf16, "fma_", nullptr},
    {"gfx906", DataType::int8, "dot_", "v_dot4_i32_i8"},
    {"gfx90a", DataType::fp32, "mfma_", "v_mfma_f32_16x16x4_f32"},
    {"gfx90a", DataType::fp16, "mfma_", "v_mfma_f32_16x16x16_f16"},
    {"gfx90a", DataType::bf16, "mfma_", "v_mfma_f32_16x16x16_bf16"},
    {"gfx90a", DataType::int8, "mfma_", "v_mfma_i32_16x16x16_i8"},
    {"gfx942", DataType::fp32, "mfma_", "v_mfma_f32_16x16x4_f32"},
    {"gfx942", DataType::fp16, "mfma_", "v_mfma_f32_16x16x16_f16"},
    {"gfx942", DataType::bf16, "mfma_", "v_mfma_f32_16x16x16_bf16"},
    {"gfx942", DataType::int8, "mfma_", "v_mfma_i32_16x16x32_i8"},
    {"gfx950", DataType::fp32, "mfma_", "v_mfma_f32_16x16x4_f32"},
    {"gfx950", DataType::fp16, "mfma_", "v_mfma_f32_16x16x32_f16"},
    {"gfx950", DataType::bf16, "mfma_", "v_mfma_f32_16x16x32_bf16"},
    {"gfx950", DataType::int8, "mfma_", "v_mfma_i32_16x16x64_i8"},
    {"gfx1100", DataType::fp32, "fma_128", nullptr},
    {"gfx1100", DataType::fp16, "wmma_", "v_wmma_f32_16x16x16_f16 (RDNA3)"},
    {"gfx1100", DataType::bf16, "wmma_", "v_wmma_f32_16x16x16_bf16 (RDNA3)"},
    {"gfx1100", DataType::int8, "wmma_", "v_wmma_i32_16x16x16_iu8 (RDNA3)"},
    {"gfx1201", DataType::fp32, "fma_128", nullptr},
    {"gfx1201", DataType::fp16, "wmma_", "v_wmma_f32_16x16x16_f16 (RDNA4)"},
    {"gfx1201", DataType::bf16, "wmma_", "v_wmma_f32_16x16x16_bf16 (RDNA4)"},
    {"gfx1201", DataType::int8, "wmma_", "v_wmma_i32_16x16x16_iu8 (RDNA4)"},
};

Convolution layer(DataType type, Layout layout, int64 batch, int64 channels, int64 side, int64 filters) {
  const Axis axis{.input = side, .filter = 3, .pad_left = 1};
  return {.batch = batch,
          .in_channels = channels,
          .out_channels = filters,
          .axes = {axis, axis},
          .type = type,
          .input = layout,
          .filter = layout,
          .output = layout};
}

// Of one launch of the kernel, with a reduction of so many parts.
emulator::Statistics run(const Device& device, DataType type, Layout layout, Direction direction,
                         const std::string& kernel, int parts) {
  const auto size = [&](Direction reduced_in) { return direction == reduced_in ? 64 * parts : 16; };
  const Convolution problem = layer(type, layout, size(Direction::weight_gradient), size(Direction::forward), 2,
                                    size(Direction::data_gradient));
  const bool reads_filter = direction != Direction::weight_gradient;
  const Plan plan(problem, device,
                  {.direction = direction, .workspace_limit = 0, .prepared_filter = reads_filter, .kernel = kernel});

  const std::vector<float> zeros(1 << 16);
  std::vector<float> result(zeros.size());
  const emulator::Scope scope({.count_bank_conflicts = true});
  plan.run({.input = zeros.data(), .filter = zeros.data(), .output_gradient = zeros.data(), .result = result.data()});
  return scope.statistics();
}

bool is_built(const Device& device, DataType type, const char* ending = "channels") {
  const auto verdicts = consider_kernels(layer(type, Layout::nhwc, 1, 16, 1, 16), device);
  const auto is_own = [&](const KernelVerdict& verdict) { return verdict.kernel.ends_with(ending); };
  return PLEAT_EMULATOR_FILTERED == 0 || std::ranges::any_of(verdicts, is_own);
}

class DefaultKernels : public testing::TestWithParam<Target> {};

// A longer reduction adds turns of the main loop, and nothing else.
TEST_P(DefaultKernels, UseTheirAtomWithoutBankConflicts) {
  const Target& target = GetParam();
  const Device device(std::string("cpu:") + target.name);
  if (!is_built(device, target.type)) GTEST_SKIP() << "PLEAT_KERNEL_FILTER left these kernels out.";
  std::set<std::tuple<std::string, Layout, Direction>> kernels;
  for (const Layout layout : {Layout::nhwc, Layout::chwn, Layout::nchw}) {
    for (const Direction direction : {Direction::forward, Direction::data_gradient, Direction::weight_gradient}) {
      if (target.type == DataType::int8 && direction != Direction::forward) continue;
      for (const auto& [batch, side, filters] : {std::tuple{64, 28, 256}, {64, 28, 128}, {64, 28, 64}, {16, 4, 64}}) {
        const Plan plan(layer(target.type, layout, batch, filters, side, filters), device, {.direction = direction});
        // With no matrix instruction, only a tile's size tells the kernels apart, and 64 filters may take a small one.
        const char* start = filters == 64 && target.instruction == nullptr ? "fma_" : target.kernel;
        EXPECT_TRUE(plan.kernel().starts_with(start)) << plan.kernel();
        EXPECT_TRUE(side == 4 || !plan.kernel().ends_with("_portable")) << plan.kernel();
        // Over a copy, it is the kernel for NHWC.
        const std::size_t copied = std::min(plan.kernel().find("_repacked"), plan.kernel().find("_im2col"));
        kernels.emplace(plan.kernel().substr(0, copied), copied == std::string::npos ? layout : Layout::nhwc,
                        direction);
      }
    }
  }
  for (const auto& [kernel, layout, direction] : kernels) {
    SCOPED_TRACE(testing::Message() << kernel << " in layout " << static_cast<int>(layout) << " and direction "
                                    << static_cast<int>(direction));
    const emulator::Statistics shorter = run(device, target.type, layout, direction, kernel, 1);
    const emulator::Statistics longer = run(device, target.type, layout, direction, kernel, 2);
    EXPECT_GT(longer.shared_accesses, shorter.shared_accesses);
    EXPECT_EQ(longer.bank_conflicts, shorter.bank_conflicts);
    if (target.instruction != nullptr) {
      EXPECT_GT(longer.count(target.instruction), 0);
    }
  }
}

INSTANTIATE_TEST_SUITE_P(Amd, DefaultKernels, testing::ValuesIn(targets), testing::PrintToStringParamName());

// script/audit holds the kernels of these names to their counts.
TEST(DefaultKernel, IsTheDeepestForALargeLayer) {
  for (const DataType type : {DataType::fp16, DataType::bf16}) {
    for (const char* name : {"cpu:gfx90a", "cpu:gfx942", "cpu:gfx950"}) {
      const Device device(name);
      if (!is_built(device, type, "_deep")) GTEST_SKIP() << "PLEAT_KERNEL_FILTER left these kernels out.";
      SCOPED_TRACE(name);
      const auto chosen = [&](Layout layout, Direction direction) {
        return Plan(layer(type, layout, 64, 256, 28, 256), device, {.direction = direction}).kernel();
      };
      for (const Direction direction : {Direction::forward, Direction::data_gradient, Direction::weight_gradient})
        EXPECT_EQ(chosen(Layout::nhwc, direction), "mfma_256x256x64_channels_2d_deep");
      EXPECT_EQ(chosen(Layout::nchw, Direction::forward), "mfma_256x256x64_runs_2d_shifts_deep");
      EXPECT_EQ(chosen(Layout::chwn, Direction::forward), "mfma_256x256x64_pixels_2d_deep");
    }
  }
}

}  // namespace
}  // namespace pleat::test
