// The header-only way in, against the reference. A plain compiler runs these in the emulator, and nvcc on a GPU.
#include <pleat/tensor_operation/atom/fma.hpp>
#include <pleat/tensor_operation/kernel/launch_gemm.hpp>
#include <pleat/tensor_operation/kernel/launch_wgmma.hpp>
#include <pleat/tensor_operation/view/convolution.hpp>

#include "../refused.hpp"
#include "support.hpp"

namespace pleat::test {
namespace {

class Templates : public testing::Test {
 protected:
  void SetUp() override {
    if (device_.architecture() != "sm_90a") GTEST_SKIP() << "There is no Hopper GPU.";
  }

  void expect_exact(const Convolution& problem, Direction direction, const driver::Candidate::Run& run) const {
    EXPECT_EQ(driver::Trial(problem, device_, {.direction = direction}).verify(driver::Candidate{run}).fault, "");
  }

 private:
#if defined(PLEAT_CUDA)
  Device device_{"auto"};
#else
  Device device_{"cpu:sm_90a"};
#endif
};

// Stride 2 down, dilation 2 across, uneven padding and two groups.
Convolution awkward(DataType type, Layout layout) {
  return {.batch = 8,
          .in_channels = 32,
          .out_channels = 48,
          .groups = 2,
          .axes = {{.input = 9, .filter = 3, .stride = 2, .pad_left = 1, .pad_right = 0},
                   {.input = 7, .filter = 2, .dilation = 2, .pad_left = 1}},
          .type = type,
          .input = layout,
          .filter = layout,
          .output = layout};
}

auto awkward_views() { return convolve(slide<"h">(2, 1, 0), slide<"w">(1_c, 1_c, 1_c, 2_c)).in_groups(2); }

template <class T, class View>
auto reading(const void* data, const View& view) {
  return tensor(static_cast<const T*>(data), view);
}

void forward_nhwc(const Operands& operands, void* stream) {
  const auto x = packed(dim<"n">(8), dim<"h">(9), dim<"w">(7), dim<"c">(multiple_of<16>(32)));
  const auto w = packed(dim<"k">(48), dim<"h">(3_c), dim<"w">(2_c), dim<"c">(16_c));
  const auto y = packed(dim<"n">(8), dim<"h">(4), dim<"w">(7), dim<"c">(48));
  launch_gemm<Wgmma<float16>>(
      awkward_views().forward(reading<float16>(operands.input, x), reading<float16>(operands.filter, w),
                              tensor(static_cast<float16*>(operands.result), y)),
      stream);
}

void data_gradient_nchw(const Operands& operands, void* stream) {
  const auto x = packed(dim<"n">(8), dim<"c">(32), dim<"h">(9), dim<"w">(7));
  const auto w = packed(dim<"k">(48), dim<"c">(16), dim<"h">(3), dim<"w">(2));
  const auto y = packed(dim<"n">(8), dim<"c">(48), dim<"h">(4), dim<"w">(7));
  launch_gemm<Fma<float>, GemmConfig{.tile = {64, 32, 8}}>(
      awkward_views().data_gradient(reading<float>(operands.output_gradient, y), reading<float>(operands.filter, w),
                                    tensor(static_cast<float*>(operands.result), x)),
      stream);
}

void weight_gradient_chwn(const Operands& operands, void* stream) {
  constexpr auto x = packed(dim<"c">(32_c), dim<"h">(9_c), dim<"w">(7_c), dim<"n">(8_c));
  constexpr auto w = packed(dim<"c">(16_c), dim<"h">(3_c), dim<"w">(2_c), dim<"k">(48_c));
  constexpr auto y = packed(dim<"c">(48_c), dim<"h">(4_c), dim<"w">(7_c), dim<"n">(8_c));
  launch_gemm<MmaSync<bfloat16>, GemmConfig{.tile = {64, 32, 32}, .stages = 3}>(
      awkward_views().weight_gradient(reading<bfloat16>(operands.input, x),
                                      reading<bfloat16>(operands.output_gradient, y),
                                      tensor(static_cast<bfloat16*>(operands.result), w)),
      stream);
}

// A line of A's tile is 24 vectors, which 128 loaders cannot share out whole.
void weight_gradient_nhwc(const Operands& operands, void* stream) {
  constexpr auto x = packed(dim<"n">(8_c), dim<"h">(9_c), dim<"w">(7_c), dim<"c">(32_c));
  constexpr auto w = packed(dim<"k">(48_c), dim<"h">(3_c), dim<"w">(2_c), dim<"c">(16_c));
  constexpr auto y = packed(dim<"n">(8_c), dim<"h">(4_c), dim<"w">(7_c), dim<"c">(48_c));
  launch_gemm<Wgmma<float16>, GemmConfig{.tile = {192, 64, 64}, .warps = {3, 1}, .stages = 3}>(
      awkward_views().weight_gradient(reading<float16>(operands.input, x),
                                      reading<float16>(operands.output_gradient, y),
                                      tensor(static_cast<float16*>(operands.result), w)),
      stream);
}

// A 1x1 convolution of 40 pixels, from 24 channels to 20. B has `k` of them.
void plain_gemm(const Operands& operands, int k) {
  const auto matrix = [](int rows, int columns) { return packed(dim<"row">(rows), dim<"column">(columns)); };
  launch_gemm<Fma<float>, GemmConfig{.tile = {64, 32, 8}, .vector_stores = VectorStores::none}>(
      gemm(reading<float>(operands.input, matrix(40, 24)), reading<float>(operands.filter, matrix(20, k)),
           tensor(static_cast<float*>(operands.result), matrix(40, 20))));
}

void mismatched_output() {
  const auto x = packed(dim<"n">(1), dim<"c">(1), dim<"w">(8));
  const auto w = packed(dim<"k">(1), dim<"c">(1), dim<"w">(3));
  static_cast<void>(
      convolve(slide<"w">())
          .forward(reading<float>(nullptr, x), reading<float>(nullptr, w), tensor(static_cast<float*>(nullptr), x)));
}

TEST_F(Templates, ForwardOnWgmma) {
  expect_exact(awkward(DataType::fp16, Layout::nhwc), Direction::forward, forward_nhwc);
}

TEST_F(Templates, DataGradientWithDynamicShapes) {
  expect_exact(awkward(DataType::fp32, Layout::nchw), Direction::data_gradient, data_gradient_nchw);
}

TEST_F(Templates, WeightGradientWithStaticShapes) {
  expect_exact(awkward(DataType::bf16, Layout::chwn), Direction::weight_gradient, weight_gradient_chwn);
}

TEST_F(Templates, ATileWhoseVectorsDoNotDivideItsLoaders) {
  expect_exact(awkward(DataType::fp16, Layout::nhwc), Direction::weight_gradient, weight_gradient_nhwc);
}

TEST_F(Templates, APlainGemmNeedsOneK) {
  expect_exact(square(40, 24, 20, 1, 1, DataType::fp32), Direction::forward,
               [](const Operands& operands, void* /*stream*/) { plain_gemm(operands, 24); });
  EXPECT_REFUSED(plain_gemm({}, 23), "must have the same k");
}

TEST_F(Templates, RefuseAnOutputOfTheWrongLength) {
  EXPECT_REFUSED(mismatched_output(), "The output's length must follow");
}

}  // namespace
}  // namespace pleat::test
