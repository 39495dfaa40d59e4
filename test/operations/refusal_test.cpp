// Bad input gets an error that names the value and the rule.
#include <gmock/gmock.h>

#include <pleat/runtime/elementwise.hpp>
#include <pleat/runtime/gemv.hpp>

#include "../convolution/support.hpp"

namespace pleat::test {
namespace {

template <class Plan, class Problem>
void expect_refused(const Problem& problem, const char* words) {
  EXPECT_THAT([&] { Plan(problem, Device()); }, is_refused_with(words));
}

TEST(OperationRefusals, OfGemm) {
  const std::pair<MatrixProduct, const char*> cases[] = {
      {{.n = -1}, "n is -1"},
      {{.type = DataType::int8}, "int8"},
      {{.m = 4, .k = 8, .a = {.leading = 7}}, "leading dimension of A is 7"},
      {{.b = {.offset = -2}}, "offset of B is -2"},
      {{.m = 2, .n = 2, .batch = 2, .c = {.batch_stride = 3}}, "must not overlap"},
      {{.m = 1LL << 40, .k = 1LL << 40}, "overflow"},
  };
  for (const auto& [product, words] : cases) expect_refused<GemmPlan>(product, words);
}

TEST(OperationRefusals, OfGemv) {
  const std::pair<MatrixVectorProduct, const char*> cases[] = {
      {{.m = -1}, "length m of A is -1"},
      {{.type = DataType::int8}, "int8"},
      {{.m = 9, .k = 4, .a = {.transposed = true, .leading = 8}}, "leading dimension of A is 8"},
      {{.y = {.increment = 0}}, "increment of y is 0"},
      {{.m = 1LL << 30, .k = 1LL << 30}, "at most 2^38"},
  };
  for (const auto& [product, words] : cases) expect_refused<GemvPlan>(product, words);
  EXPECT_THAT([] { GemvPlan({}, Device(), {.kernel = "fastest"}); }, is_refused_with("has no kernel named 'fastest'"));
  EXPECT_THAT([] { GemvPlan({.k = 7}, Device(), {.kernel = "vectors"}); }, is_refused_with("rows have 7"));
}

TEST(OperationRefusals, OfElementwise) {
  const std::pair<Elementwise, const char*> cases[] = {
      {{.function = static_cast<Function>(99)}, "number 99"},
      {{.a = {{3}}, .result = {{4}}}, "length 3, but must have 1 or the result's, 4"},
      {{.function = Function::add, .b = {{1, 4}}, .result = {{4}}}, "rank of b is 2"},
      {{.result = {{1, 1, 1, 1, 1, 1}}}, "at most 5"},
      {{.result = {{4, 4}, Format({2, 1})}}, "must not overlap"},
      {{.result = {{4, 4}, Format(Shape{1})}}, "one for each"},
      {{.result = {{-4}}}, "is -4"},
  };
  for (const auto& [problem, words] : cases) expect_refused<ElementwisePlan>(problem, words);
}

// Each is refused before a launch, so host memory will do.
TEST(OperationRefusals, OfOperands) {
  alignas(16) float room[1] = {};
  char* odd = reinterpret_cast<char*>(room) + 1;
  const GemmPlan gemm({}, Device());
  const GemvPlan gemv({.k = 1 << 20}, Device());
  const ElementwisePlan add({.function = Function::add}, Device());
  EXPECT_THAT([&] { gemm.run({room, nullptr, room}); }, is_refused_with("matrix B"));
  EXPECT_THAT([&] { gemv.run({room, room, odd}); }, is_refused_with("vector y"));
  EXPECT_THAT([&] { gemv.run({room, room, room}); }, is_refused_with("workspace"));
  EXPECT_THAT([&] { add.run({room, nullptr, room}); }, is_refused_with("input b"));
}

}  // namespace
}  // namespace pleat::test
