// GEMV, a user's functor and a conversion as templates, in the emulator. docs/operations.md quotes these.
#include <gtest/gtest.h>

#include <pleat/tensor_operation/kernel/launch_elementwise.hpp>
#include <pleat/tensor_operation/kernel/launch_gemv.hpp>
#include <vector>

#include "../refused.hpp"

namespace pleat::test {
namespace {

// Small integers, so that every result is exact.
std::vector<float> numbers(int count) {
  std::vector<float> all(count);
  for (int i = 0; i < count; ++i) all[i] = static_cast<float>(i * i % 13 - 6);
  return all;
}

struct ScaleAndShift {
  PLEAT_DEVICE float operator()(float value, float scale, float shift) const { return value * scale + shift; }
};

TEST(OperationTemplates, ApplyAFunctorAcrossLayoutsAndBroadcasts) {
  const std::vector<float> x = numbers(2 * 8 * 5), scale = numbers(8), shift = numbers(5);
  std::vector<float> y(x.size());

  const auto input = packed(dim<"n">(2), dim<"c">(8_c), dim<"t">(5));
  const auto output = packed(dim<"n">(2), dim<"t">(5), dim<"c">(8_c));
  launch_elementwise(elementwise(ScaleAndShift{}, tensor(y.data(), output), tensor(x.data(), input),
                                 tensor(scale.data(), packed(dim<"c">(8_c))),
                                 tensor(shift.data(), packed(dim<"t">(5)))));

  for (int i = 0; i < 80; ++i) {
    const int n = i / 40, c = i / 5 % 8, t = i % 5;
    ASSERT_EQ(y[n * 40 + t * 8 + c], x[i] * scale[c] + shift[t]) << i;
  }
}

TEST(OperationTemplates, ConvertTheLayoutAndTheTypeAndPad) {
  const std::vector<float> x = numbers(3 * 6);
  std::vector<float16> y(6 * 8, convert<float16>(99.F));

  const auto planes = packed(dim<"c">(3), dim<"pixel">(6)).pad<"c">(0_c, 5_c);
  const auto pixels = packed(dim<"pixel">(6), dim<"c">(8_c));
  launch_elementwise(conversion(tensor(x.data(), planes), tensor(y.data(), pixels)));

  for (int i = 0; i < 48; ++i) ASSERT_EQ(convert<float>(y[i]), i % 8 < 3 ? x[i % 8 * 6 + i / 8] : 0) << i;
  const auto too_short = packed(dim<"pixel">(5), dim<"c">(8_c));
  EXPECT_REFUSED(conversion(tensor(x.data(), planes), tensor(y.data(), too_short)), "must agree on the length");
  EXPECT_REFUSED(launch_elementwise(conversion(tensor(x.data(), planes), tensor(y.data(), pixels)), nullptr, 100),
                 "power of two from 32 to 512");
}

TEST(OperationTemplates, MultiplyByAMatrixAndItsTranspose) {
  const std::vector<float> a = numbers(37 * 20), x = numbers(20);
  std::vector<float> y(37), z = numbers(20);

  const auto matrix = tensor(a.data(), packed(dim<"row">(37), dim<"column">(20_c)));
  const auto rows = packed(dim<"row">(37));
  const auto columns = packed(dim<"column">(20_c));
  launch_gemv(gemv(matrix, tensor(x.data(), columns), tensor(y.data(), rows)));
  launch_gemv(gemv(matrix.seen_as(matrix.view.reorder<"column", "row">()), tensor(y.data(), rows),
                   tensor(z.data(), columns), /*alpha=*/2, /*beta=*/1));

  std::vector<float> expected_y(37), expected_z = numbers(20);
  for (int i = 0; i < 37 * 20; ++i) expected_y[i / 20] += a[i] * x[i % 20];
  for (int i = 0; i < 37 * 20; ++i) expected_z[i % 20] += 2 * a[i] * expected_y[i / 20];
  EXPECT_EQ(y, expected_y);
  EXPECT_EQ(z, expected_z);
  EXPECT_REFUSED(launch_gemv(gemv(matrix, tensor(x.data(), packed(dim<"column">(16))), tensor(y.data(), rows))),
                 "must have the same k");
}

}  // namespace
}  // namespace pleat::test
