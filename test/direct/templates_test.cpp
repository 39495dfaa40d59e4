// launch_direct() in the emulator, against the reference.
#include <pleat/tensor_operation/kernel/launch_direct.hpp>
#include <pleat/tensor_operation/view/convolution.hpp>

#include "../convolution/support.hpp"
#include "../refused.hpp"

namespace pleat::test {
namespace {

void expect_exact(const Convolution& problem, const PlanOptions& options, const driver::Candidate& candidate) {
  EXPECT_EQ(driver::Trial(problem, Device("cpu"), options).verify(candidate).fault, "");
}

template <class T, class View>
auto reading(const void* data, const View& view) {
  return tensor(static_cast<const T*>(data), view);
}

TEST(DirectTemplates, TakeADepthwiseLayerInEachDirection) {
  const Convolution problem{.batch = 2,
                            .in_channels = 8,
                            .out_channels = 8,
                            .groups = 8,
                            .axes = {{.input = 9, .filter = 3, .stride = 2, .pad_left = 1},
                                     {.input = 21, .filter = 4, .stride = 4, .dilation = 2, .pad_left = 3}},
                            .type = DataType::fp16,
                            .input = Layout::nhwc,
                            .output = Layout::nhwc};
  const auto x = packed(dim<"n">(2), dim<"h">(9), dim<"w">(21), dim<"c">(8_c));
  const auto w = packed(dim<"k">(8_c), dim<"c">(1_c), dim<"h">(3), dim<"w">(4));
  const auto y = packed(dim<"n">(2), dim<"h">(5), dim<"w">(6), dim<"c">(8_c));
  const auto convolution = convolve(slide<"h">(2, 1), slide<"w">(4, 3, 3, 2)).in_groups(8_c);
  static constexpr DirectConfig config{.strip = 4, .taps = 3, .columns = 4, .depth = 0, .rows = 2};

  expect_exact(problem, {.direction = Direction::data_gradient}, {[&](const Operands& operands, void* stream) {
                 launch_direct<config>(convolution.data_gradient(reading<float16>(operands.output_gradient, y),
                                                                 reading<float16>(operands.filter, w),
                                                                 tensor(static_cast<float16*>(operands.result), x)),
                                       stream);
               }});

  const auto weight_gradient = [&](const Operands& operands, void* stream, int room = 3 * 8 * 12) {
    launch_direct<config>(
        convolution.weight_gradient(reading<float16>(operands.input, x), reading<float16>(operands.output_gradient, y),
                                    tensor(static_cast<float16*>(operands.result), w)),
        {static_cast<float*>(operands.workspace), room}, stream);
  };
  expect_exact(problem, {.direction = Direction::weight_gradient}, {weight_gradient, sizeof(float) * 3 * 8 * 12});
  EXPECT_REFUSED(weight_gradient({}, nullptr, 8 * 12 - 1), "must hold a float for each");
}

TEST(DirectTemplates, FuseAnEpilogueAlongOneAxis) {
  const Convolution problem{.batch = 2,
                            .in_channels = 6,
                            .out_channels = 4,
                            .groups = 2,
                            .axes = {{.input = 100, .filter = 5, .pad_left = 2}}};
  const auto x = packed(dim<"n">(2), dim<"c">(6), dim<"t">(100));
  const auto w = packed(dim<"k">(4), dim<"c">(3), dim<"t">(5));
  const auto y = packed(dim<"n">(2), dim<"c">(4), dim<"t">(100));
  const auto forward = [&](const Operands& operands) {
    return convolve(slide<"t">(1_c, 2_c))
        .in_groups(2)
        .forward(reading<float>(operands.input, x), reading<float>(operands.filter, w),
                 tensor(static_cast<float*>(operands.result), y),
                 fuse([](float sum, float bias, float residual) { return sum + bias + residual; },
                      reading<float>(operands.bias, packed(dim<"c">(4))), reading<float>(operands.residual, y)));
  };
  expect_exact(problem, {.fusion = {.beta = 1, .bias = true}}, {[&](const Operands& operands, void* stream) {
                 launch_direct<DirectConfig{.strip = 2, .taps = 1, .columns = 2}>(forward(operands), stream);
               }});
  EXPECT_REFUSED(launch_direct<DirectConfig{.columns = 4}>(forward({})), "The columns must divide");
}

}  // namespace
}  // namespace pleat::test
