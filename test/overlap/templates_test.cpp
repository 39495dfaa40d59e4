// Each launch of the templates checks what the compiled library does, before it writes.
#include <pleat/tensor_operation/atom/fma.hpp>
#include <pleat/tensor_operation/kernel/launch_direct.hpp>
#include <pleat/tensor_operation/kernel/launch_elementwise.hpp>
#include <pleat/tensor_operation/kernel/launch_gemm.hpp>
#include <pleat/tensor_operation/kernel/launch_gemv.hpp>
#include <pleat/tensor_operation/view/convolution.hpp>

#include "../refused.hpp"

namespace pleat::test {
namespace {

struct Add {
  PLEAT_DEVICE float operator()(float a, float b, float c = 0) const { return a + b + c; }
};

class TemplateOperands : public testing::Test {
 protected:
  // Two images of 3 pixels and 2 channels, where a pixel has room for 4.
  auto image(int at, int images = 2, int pitch = 4) {
    return tensor(&memory[at], strided(term<"n">(images, 12), term<"w">(3, pitch), term<"c">(2, 1)));
  }
  auto filter(int at) { return tensor(&memory[at], packed(dim<"k">(2), dim<"c">(2), dim<"w">(1))); }
  auto vector(int at, int length = 2, int step = 1) { return tensor(&memory[at], strided(term<"c">(length, step))); }
  auto matrices(int at, int count = 2, int rows = 2, int apart = 4) {
    return tensor(&memory[at], strided(term<"batch">(count, apart), term<"row">(rows, 2), term<"column">(2, 1)));
  }
  auto matrix(int at, int rows = 2, int pitch = 2) {
    return tensor(&memory[at], strided(term<"row">(rows, pitch), term<"column">(2, 1)));
  }

  template <class Problem>
  static void multiply(const Problem& problem) {
    launch_gemm<Fma<float>, GemmConfig{.tile = {64, 32, 8}}>(problem);
  }

  void expect_untouched() const { EXPECT_THAT(memory, testing::Each(1)); }

  std::vector<float> memory = std::vector<float>(256, 1);
  const decltype(convolve(slide<"w">())) convolution = convolve(slide<"w">());
};

TEST_F(TemplateOperands, OfAForwardPass) {
  const auto forward = [&](auto y, auto bias, auto residual) {
    return convolution.forward(image(0), filter(40), y, fuse(Add{}, bias, residual));
  };
  EXPECT_REFUSED(forward(image(100), vector(50, 1), image(60)), "result's lengths (dimension \"c\": 1 against 2)");
  EXPECT_REFUSED(forward(image(100), vector(50), image(60, 1)), "result's lengths (dimension \"n\": 1 against 2)");
  EXPECT_REFUSED(multiply(forward(image(1), vector(50), image(60))), "must not overlap the input");
  EXPECT_REFUSED(multiply(forward(image(26), vector(50), image(60))), "must not overlap the filter");
  EXPECT_REFUSED(multiply(forward(image(100), vector(104), image(60))), "must not overlap the epilogue's tensor");
  EXPECT_REFUSED(multiply(forward(image(100), vector(50), image(104))), "unless the two lie exactly alike");
  EXPECT_REFUSED(multiply(forward(image(100, 2, 1), vector(50), image(60))), "must not overlap itself");
  EXPECT_REFUSED(launch_direct(forward(image(1), vector(50), image(60))), "must not overlap the input");
  auto absent = image(60);
  absent.data = nullptr;
  EXPECT_REFUSED(multiply(forward(image(100), vector(50), absent)), "epilogue's tensor is a null pointer");
  expect_untouched();

  // The result is the residual, under another order of its names, and takes the input's spare channels.
  multiply(forward(image(2), vector(50), image(2).seen_as(image(2).view.reorder<"c", "n", "w">())));
  for (int i = 0; i < 24; ++i) ASSERT_EQ(memory[i], i % 4 < 2 ? 1 : 4) << i;
}

TEST_F(TemplateOperands, OfTheGradients) {
  const auto check = [](const auto& problem) { detail::require_consistent(problem); };
  EXPECT_REFUSED(check(convolution.data_gradient(image(0), filter(40), image(100, 2, 1))), "must not overlap itself");
  EXPECT_REFUSED(check(convolution.data_gradient(image(0), filter(40), image(0))), "must not overlap the input");
  EXPECT_REFUSED(check(convolution.weight_gradient(image(0), image(40), filter(60))), "the output's gradient");
  const auto problem = convolution.weight_gradient(image(0), image(40), filter(80));
  EXPECT_REFUSED(launch_direct(problem, {&memory[20], 4}), "workspace is written, so it must not overlap the input");
  EXPECT_REFUSED(launch_direct(problem, {&memory[80], 8}), "must not overlap the workspace");
  EXPECT_REFUSED(launch_direct(problem, {nullptr, 4}), "workspace is a null pointer");
  expect_untouched();
}

TEST_F(TemplateOperands, OfAFilterThatDoesNotFit) {
  const auto taps = tensor(&memory[40], packed(dim<"k">(2), dim<"c">(2), dim<"w">(4)));
  const auto none = image(100).seen_as(image(100).view.slice<"w">(0, 0));
  EXPECT_REFUSED(static_cast<void>(convolution.forward(image(0), taps, none)), "filter must fit in the padded input");
}

TEST_F(TemplateOperands, OfProducts) {
  const auto product = [&](auto c, auto extra) { multiply(gemm(matrix(0), matrix(10), c, fuse(Add{}, extra))); };
  EXPECT_REFUSED(product(matrix(3), matrix(30)), "must not overlap the matrix A");
  EXPECT_REFUSED(product(matrix(7), matrix(30)), "must not overlap the matrix B");
  EXPECT_REFUSED(product(matrix(20, 2, 1), matrix(30)), "must not overlap itself");
  EXPECT_REFUSED(product(matrix(20), matrix(30, 1)), "must have the lengths of C");
  EXPECT_REFUSED(product(matrix(20), matrix(21)), "unless the two lie exactly alike");
  const auto batch = [&](auto c, auto extra) {
    detail::require_consistent(batched_gemm(matrices(0), matrices(10), c, fuse(Add{}, extra)));
  };
  EXPECT_REFUSED(batch(matrices(20, 2, 2, 3), matrices(30)), "must not overlap itself");
  EXPECT_REFUSED(batch(matrices(17), matrices(30)), "must not overlap the matrix B");
  EXPECT_REFUSED(batch(matrices(20), matrices(30, 1)), "must have the lengths of C");
  EXPECT_REFUSED(launch_gemv(gemv(matrix(0), vector(10), vector(10))), "must not overlap the vector x");
  EXPECT_REFUSED(launch_gemv(gemv(matrix(0), vector(10), vector(3))), "must not overlap the matrix A");
  EXPECT_REFUSED(launch_gemv(gemv(matrix(0), vector(10), vector(20, 2, 0))), "must not overlap itself");
  expect_untouched();

  product(matrix(20), matrix(20));
  EXPECT_THAT(std::vector(&memory[20], &memory[24]), testing::Each(3));
}

TEST_F(TemplateOperands, OfElementwiseOperations) {
  const auto add = [](auto result, auto a, auto b) { launch_elementwise(elementwise(Add{}, result, a, b)); };
  EXPECT_REFUSED(add(image(0), image(1), vector(50)), "must not overlap the input");
  EXPECT_REFUSED(add(image(0), image(0), vector(0)), "must not overlap the input");
  EXPECT_REFUSED(add(image(0, 2, 0), image(30), vector(60)), "must not overlap itself");
  const auto transposed = tensor(memory.data(), packed(dim<"column">(2), dim<"row">(2)));
  EXPECT_REFUSED(launch_elementwise(conversion(matrix(0), transposed)), "must not overlap the input");
  const auto narrower = tensor(reinterpret_cast<float16*>(memory.data()), matrix(0).view);
  EXPECT_REFUSED(launch_elementwise(conversion(matrix(0), narrower)), "must not overlap the input");
  expect_untouched();

  add(image(0), image(0), vector(2));
  for (int i = 0; i < 24; ++i) ASSERT_EQ(memory[i], i % 4 < 2 ? 2 : 1) << i;
}

}  // namespace
}  // namespace pleat::test
