// CHWN's taps as shifts, with batches that no vector divides.
#include <pleat/tensor_operation/prepare.hpp>

#include "../convolution/support.hpp"

namespace pleat::test {
namespace {

constexpr Fusion with_residual{.beta = 1, .bias = true};

class Chwn : public testing::Test {
 protected:
  void SetUp() override {
    const auto shifts = [](const KernelVerdict& verdict) { return verdict.kernel.ends_with("shifts_deep"); };
    if (may_lack_kernels(device) && std::ranges::none_of(consider_kernels(square(1, 8, 8, 1, 1), device), shifts))
      GTEST_SKIP() << "PLEAT_KERNEL_FILTER left these kernels out.";
  }

  static Convolution layer(int64 batch, int64 channels = 8, int64 side = 3) {
    return square(batch, channels, channels, side, 3, DataType::fp16, Layout::chwn);
  }

  void expect_exact(const Convolution& problem, const char* kernel, const Fusion& fusion = {}) const {
    for (const PlanOptions& options : {PlanOptions{.fusion = fusion, .kernel = kernel},
                                       PlanOptions{.direction = Direction::data_gradient, .kernel = kernel}}) {
      EXPECT_EQ(driver::Trial(problem, device, options).verify(Plan(problem, device, options)).fault, "")
          << describe(problem, options);
    }
  }

  const Device device{"cpu:gfx942"};
};

TEST_F(Chwn, ShiftsByAWholeShortBatch) {
  constexpr const char* kernel = "mfma_128x64x64_runs_2d_shifts_deep";
  for (const int batch : {5, 16}) expect_exact(layer(batch, 72), kernel);
  EXPECT_THAT([&] { Plan(layer(17), device, {.kernel = kernel}); },
              testing::ThrowsMessage<Error>(testing::HasSubstr("too far apart")));
}

TEST_F(Chwn, SplitsALongBatchByAnyDivisor) {
  constexpr const char* kernel = "mfma_128x64x64_runs_2d_shifts_subbatches_deep";
  for (const int batch : {30, 34, 37}) expect_exact(layer(batch), kernel, with_residual);

  Convolution uneven = layer(20, 16);
  uneven.groups = 2;
  uneven.axes = {{.input = 2, .filter = 2}, {.input = 7, .filter = 5, .stride = 2, .pad_left = 2}};
  expect_exact(uneven, kernel);
  uneven.output = Layout::nchw;
  uneven.axes[1] = {.input = 7, .filter = 3, .dilation = 2, .pad_left = 1};
  const PlanOptions options{.kernel = kernel};
  EXPECT_EQ(driver::Trial(uneven, device, options).verify(Plan(uneven, device, options)).fault, "");
}

TEST_F(Chwn, LargeLayersGatherNoTapByItself) {
  for (const int batch : {12, 30, 50, 100}) {
    for (const Direction direction : {Direction::forward, Direction::data_gradient})
      EXPECT_THAT(Plan(layer(batch, 64, 56), device, {.direction = direction}).kernel(), testing::HasSubstr("_shifts"));
  }
  EXPECT_EQ(Plan(layer(64, 256, 28), device, {.direction = Direction::weight_gradient}).kernel(),
            "mfma_128x128x64_pixels_2d_deep");
}

struct AddResidual {
  PLEAT_DEVICE float operator()(float sum, float residual) const { return sum + residual; }
};

TEST_F(Chwn, SplitsTheBatchOfAnEpiloguesTensorToo) {
  const auto plan_for = [](const Operands& operands) {
    constexpr auto image = packed(dim<"c">(8_c), dim<"h">(3_c), dim<"w">(3_c), dim<"n">(24_c));
    constexpr auto filter = packed(dim<"c">(8_c), dim<"h">(3_c), dim<"w">(3_c), dim<"k">(8_c));
    const auto of = [](const void* data, auto view) { return tensor(static_cast<const float16*>(data), view); };
    return prepare<With<SplitBatch, Tiled<Mfma<float16>, FarShifted<Runs>, Runs, Unbuffered>>,
                   GemmConfig{.tile = {64, 32, 32}, .warps = {1, 1}}>(
        convolve(slide<"h">(1_c, 1_c), slide<"w">(1_c, 1_c))
            .forward(of(operands.input, image), of(operands.filter, filter),
                     tensor(static_cast<float16*>(operands.result), image),
                     fuse(AddResidual{}, of(operands.residual, image))));
  };
  const auto run = [&](const Operands& operands, void* stream) { plan_for(operands).run(operands.workspace, stream); };
  EXPECT_EQ(driver::Trial(layer(24), device, {.fusion = {.beta = 1}}).verify({run, 1 << 16}).fault, "");
}

}  // namespace
}  // namespace pleat::test
