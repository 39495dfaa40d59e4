// fp8 through the headers, in the emulator.
#include <pleat/tensor_operation/prepare.hpp>
#include <pleat/utility/arch/host/emulator.hpp>

#include "../convolution/support.hpp"

namespace pleat::test {
namespace {

constexpr auto image = packed(dim<"n">(2_c), dim<"h">(6_c), dim<"w">(6_c), dim<"c">(64_c));
constexpr auto filter = packed(dim<"k">(64_c), dim<"h">(3_c), dim<"w">(3_c), dim<"c">(64_c));

struct Scaled {
  PLEAT_DEVICE float operator()(float sum, float scale) const { return sum * scale; }
};

// The library's trial checks what the compiler planned, with a scale for each channel.
template <Gpu G, class T, class Result>
void expect_exact(const char* target, DataType result_type, const char* instruction) {
  const emulator::Scope scope({.target = target});
  const auto run = [](const Operands& operands, void* stream) {
    const auto x = tensor(static_cast<const T*>(operands.input), image);
    const auto f = tensor(static_cast<const T*>(operands.filter), filter);
    const auto y = tensor(static_cast<Result*>(operands.result), image);
    const auto scales = tensor(operands.scales.filter, packed(dim<"c">(64_c)));
    constexpr auto convolution = convolve(slide<"h">(1_c, 1_c), slide<"w">(1_c, 1_c));
    prepare<Preferences{.gpu = G, .workspace_limit = 0}>(convolution.forward(x, f, y, fuse(Scaled{}, scales)))
        .run(nullptr, stream);
  };
  Convolution problem = square(2, 64, 64, 6, 3, detail::facts_of<T>().type);
  problem.result_type = result_type;
  driver::Trial trial(problem, Device("cpu"), {.fusion = {.scales = {.filter = Scale::channel}}});
  EXPECT_EQ(trial.verify(driver::Candidate{run}).fault, "");
  EXPECT_GT(scope.statistics().count(instruction), 0);
}

TEST(Fp8Templates, TakeEachKindOfMatrixUnit) {
  expect_exact<Gpu::sm_90a, float8_e4m3, float8_e4m3>("sm_90a", DataType::e4m3, "wgmma.e4m3");
  expect_exact<Gpu::sm_89, float8_e5m2, bfloat16>("sm_89", DataType::bf16, "mma.m16n8k32.e5m2");
  expect_exact<Gpu::gfx942, float8_e4m3fnuz, float16>("gfx942", DataType::fp16, "v_mfma_f32_16x16x32_fp8_fp8 (FNUZ)");
}

}  // namespace
}  // namespace pleat::test
