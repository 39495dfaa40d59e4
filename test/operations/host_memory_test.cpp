// What takes the host's own memory: tensors that span 2 GiB and more, operands that are absent, and special values.
#include <gmock/gmock.h>
#include <sys/mman.h>

#include <cmath>
#include <limits>
#include <pleat/runtime/elementwise.hpp>
#include <pleat/runtime/gemv.hpp>

#include "../refused.hpp"

namespace pleat::test {
namespace {

using testing::ElementsAre;

constexpr std::int64_t far = std::int64_t{1} << 30;
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

// The rows (1, 2, 3, 4), (5, 6, 7, 8) and (9, 10, 11, 12), 4 GiB apart. Only the pages that are touched take memory.
class FarRows : public testing::Test {
 protected:
  void SetUp() override {
    if (rows == MAP_FAILED) GTEST_SKIP() << "There is not enough address space.";
    for (int i = 0; i < 12; ++i) rows[i / 4 * far + i % 4] = static_cast<float>(i + 1);
  }
  ~FarRows() override { munmap(rows, bytes); }

  static constexpr std::size_t bytes = (2 * far + 4) * sizeof(float);
  float* const rows = static_cast<float*>(
      mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));
  const Device device{"cpu"};
  alignas(16) const float x[4] = {1, 0, -1, 2};
};

TEST_F(FarRows, InGemm) {
  float c[3] = {};
  GemmPlan({.m = 3, .k = 4, .a = {.leading = far}}, device, {.workspace_limit = 0}).run({rows, x, c});
  EXPECT_THAT(c, ElementsAre(6, 14, 22));
}

TEST_F(FarRows, InGemv) {
  float plain[3] = {1, 1, 1};
  GemvPlan({.m = 3, .k = 4, .a = {.leading = far}, .beta = 1}, device).run({rows, x, plain});
  EXPECT_THAT(plain, ElementsAre(7, 15, 23));

  const MatrixVectorProduct product{.m = 4, .k = 3, .a = {.transposed = true, .leading = far}, .beta = 1};
  alignas(16) char workspace[256];
  float transposed[4] = {1, 2, 3, 4};
  GemvPlan(product, device).run({rows, x, transposed, workspace, sizeof(workspace)});
  EXPECT_THAT(transposed, ElementsAre(-7, -6, -5, -4));
  EXPECT_REFUSED(GemvPlan(product, device, {.workspace_limit = 0}), "summed in pieces");
}

TEST_F(FarRows, InPlaceInElementwise) {
  const TensorLayout matrix{{3, 4}, Format({far, 1})};
  ElementwisePlan({Function::multiply, DataType::fp32, matrix, {{4}}, matrix}, device).run({rows, x, rows});
  EXPECT_THAT(std::vector(rows, rows + 4), ElementsAre(1, 0, -3, 8));
  EXPECT_THAT(std::vector(rows + 2 * far, rows + 2 * far + 4), ElementsAre(9, 0, -11, 24));
}

TEST(AlphaOfZero, ReadsNoFactor) {
  float result[2] = {1, 2};
  GemmPlan({.m = 2, .k = 8, .alpha = 0, .beta = 2}, Device("cpu")).run({nullptr, nullptr, result});
  GemvPlan({.m = 2, .k = 8, .alpha = 0, .beta = 3}, Device("cpu")).run({nullptr, nullptr, result});
  EXPECT_THAT(result, ElementsAre(6, 12));
}

TEST(ElementwiseFunctions, GiveANanForANan) {
  const float a[2] = {not_a_number, 1};
  const float b[2] = {1, not_a_number};
  for (int number = 0; number <= static_cast<int>(Function::maximum); ++number) {
    const auto function = static_cast<Function>(number);
    float result[2] = {};
    ElementwisePlan({function, DataType::fp32, {{2}}, {{2}}, {{2}}}, Device("cpu")).run({a, b, result});
    EXPECT_TRUE(std::isnan(result[0])) << number;
    EXPECT_EQ(std::isnan(result[1]), function >= Function::add) << number;
  }
}

}  // namespace
}  // namespace pleat::test
