// The four formats' values, and rounding to them.
#include <gtest/gtest.h>

#include <cmath>
#include <limits>
#include <pleat/utility/convert.hpp>

#include "reference/generator.hpp"

namespace pleat {
namespace {

using reference::Number;

constexpr float infinity = std::numeric_limits<float>::infinity();

template <class T>
float value_of(int bits) {
  return convert<float>(T{static_cast<uint8>(bits)});
}

TEST(Fp8Format, OcpHasTheValuesOfItsSpecification) {
  EXPECT_EQ(value_of<float8_e4m3>(0x01), 0x1p-9F);
  EXPECT_EQ(value_of<float8_e4m3>(0x08), 0x1p-6F);
  EXPECT_EQ(value_of<float8_e4m3>(0x38), 1);
  EXPECT_EQ(value_of<float8_e4m3>(0xfe), -448);
  EXPECT_TRUE(std::isnan(value_of<float8_e4m3>(0x7f)) && std::isnan(value_of<float8_e4m3>(0xff)));
  EXPECT_TRUE(value_of<float8_e4m3>(0x80) == 0 && std::signbit(value_of<float8_e4m3>(0x80)));

  EXPECT_EQ(value_of<float8_e5m2>(0x01), 0x1p-16F);
  EXPECT_EQ(value_of<float8_e5m2>(0x3c), 1);
  EXPECT_EQ(value_of<float8_e5m2>(0x7b), 57344);
  EXPECT_EQ(value_of<float8_e5m2>(0xfc), -infinity);
  EXPECT_TRUE(std::isnan(value_of<float8_e5m2>(0x7d)));
}

TEST(Fp8Format, FnuzMeansHalfAsMuchAndHasOneNan) {
  for (int bits = 0; bits < 0x7c; ++bits) {
    EXPECT_EQ(value_of<float8_e4m3fnuz>(bits), value_of<float8_e4m3>(bits) / 2);
    EXPECT_EQ(value_of<float8_e5m2fnuz>(bits), value_of<float8_e5m2>(bits) / 2);
  }
  EXPECT_EQ(value_of<float8_e4m3fnuz>(0xff), -240);
  EXPECT_EQ(value_of<float8_e5m2fnuz>(0x7f), 57344);
  EXPECT_TRUE(std::isnan(value_of<float8_e4m3fnuz>(0x80)) && std::isnan(value_of<float8_e5m2fnuz>(0x80)));
  EXPECT_EQ(convert<float8_e4m3fnuz>(-1e-9F).bits, 0);
  EXPECT_EQ(convert<float8_e5m2fnuz>(-0.0F).bits, 0);
}

TEST(Fp8Format, ConvertsValuesAndNotBitsBetweenFormats) {
  EXPECT_EQ(convert<float8_e4m3fnuz>(float8_e4m3{0x38}).bits, 0x40);
  EXPECT_EQ(convert<float>(convert<float8_e4m3fnuz>(float8_e4m3{0x7e})), 240);
}

// Every bfloat16 and the floats on either side of it, which covers each tie.
template <class T>
void expect_to_round_as_the_reference_does(Number number, float largest) {
  for (uint32 i = 0; i < 3 << 16; ++i) {
    const auto value = detail::bit_cast<float>((i / 3 << 16) + i % 3 - 1);
    const auto rounded = convert<float>(convert<T>(value));
    ASSERT_TRUE(std::isnan(value) ? std::isnan(rounded) : rounded == reference::round_to(number, value)) << value;
  }
  EXPECT_EQ(convert<float>(convert<T>(1e9F)), largest);
  EXPECT_EQ(convert<float>(convert<T>(-infinity)), -largest);

  const reference::Generator generator{reference::Pattern::random, number, 7};
  for (int i = 0; i < 10'000; ++i) ASSERT_EQ(reference::round_to(number, generator(i)), generator(i));
}

TEST(Fp8Format, RoundsToEvenAndSaturates) {
  expect_to_round_as_the_reference_does<float8_e4m3>(Number::e4m3, 448);
  expect_to_round_as_the_reference_does<float8_e5m2>(Number::e5m2, 57344);
  expect_to_round_as_the_reference_does<float8_e4m3fnuz>(Number::e4m3fnuz, 240);
  expect_to_round_as_the_reference_does<float8_e5m2fnuz>(Number::e5m2fnuz, 57344);
}

}  // namespace
}  // namespace pleat
