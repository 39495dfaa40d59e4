#include "reference/number.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <pleat/utility/convert.hpp>

#include "reference/generator.hpp"

namespace pleat::reference {
namespace {

constexpr double infinity = std::numeric_limits<double>::infinity();

TEST(ReferenceNumber, RoundsTiesToEven) {
  EXPECT_EQ(round_to(Number::fp16, 2049), 2048);
  EXPECT_EQ(round_to(Number::fp16, 2051), 2052);
  EXPECT_EQ(round_to(Number::bf16, -257), -256);
  EXPECT_EQ(round_to(Number::fp32, 0x1p24 + 3), 0x1p24 + 4);
}

TEST(ReferenceNumber, RoundsOnceAndNotThroughFloat) { EXPECT_EQ(round_to(Number::fp16, 2049 + 0x1p-30), 2050); }

TEST(ReferenceNumber, HasSubnormalsAndOverflows) {
  EXPECT_EQ(round_to(Number::fp16, 0x1.8p-24), 0x1p-23);
  EXPECT_EQ(round_to(Number::fp16, 0x1p-25), 0);
  EXPECT_EQ(round_to(Number::fp16, 65519), 65504);
  EXPECT_EQ(round_to(Number::fp16, -65520), -infinity);
  EXPECT_EQ(round_to(Number::fp32, 1e39), infinity);
  EXPECT_EQ(round_to(Number::int32, 0x1p31), -0x1p31);
  EXPECT_EQ(round_to(Number::int8, -128), -128);
}

TEST(ReferenceNumber, AgreesWithTheLibrarysConversions) {
  for (uint64 i = 0; i < 100'000; ++i) {
    const auto value = detail::bit_cast<float>(static_cast<uint32>(scramble(i)));
    if (std::isnan(value)) continue;
    ASSERT_EQ(round_to(Number::fp16, value), convert<float>(convert<float16>(value))) << value;
    ASSERT_EQ(round_to(Number::bf16, value), convert<float>(convert<bfloat16>(value))) << value;
  }
}

TEST(ReferenceGenerator, GivesValuesOfTheTypeWithMeanZero) {
  constexpr int count = 100'000;
  for (const Number number : {Number::fp32, Number::fp16, Number::bf16, Number::int8}) {
    const Generator generator{Pattern::random, number, 7};
    const double scale = number == Number::int8 ? 128 : 1;
    double sum = 0;
    double squares = 0;
    for (int i = 0; i < count; ++i) {
      const double value = generator(i);
      ASSERT_EQ(round_to(number, value), value);
      sum += value / scale;
      squares += value / scale * value / scale;
    }
    EXPECT_NEAR(sum / count, 0, 0.007);  // Four standard deviations.
    EXPECT_NEAR(squares / count, 1.0 / 3, 0.008);
  }
}

TEST(ReferenceGenerator, RandomValuesDoNotRepeatAfter32Bits) {
  const Generator generator{Pattern::random, Number::fp32, 7};
  EXPECT_NE(generator(5), generator(5 + (int64{1} << 32)));
}

}  // namespace
}  // namespace pleat::reference
