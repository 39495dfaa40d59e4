// Misuse that only dynamic numbers reveal. compile_failures.cpp has the rest.
#include <gtest/gtest.h>

#include <pleat/tensor_description/descriptor.hpp>

namespace pleat::test {
namespace {

template <class Misuse>
std::string refusal_of(const Misuse& misuse) {
  try {
    static_cast<void>(misuse());
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), Error::Kind::invalid_argument);
    return error.what();
  }
  return "no error";
}

#define EXPECT_REFUSAL(misuse, ending) \
  EXPECT_PRED_FORMAT2(testing::IsSubstring, ending, refusal_of([&] { return misuse; }))

TEST(DescriptorMisuse, NamesTheRuleTheDimensionAndTheNumbers) {
  const auto row = packed(dim<"w">(10));
  EXPECT_EQ(refusal_of([&] { return row.unmerge<"w">(dim<"a">(3), dim<"b">(4_c)); }),
            "The lengths of an unmerge must multiply out to the length that they replace "
            "(dimension \"w\": 12 against 10).");
}

TEST(DescriptorMisuse, NegativeNumbers) {
  EXPECT_REFUSAL(dim<"w">(-1), R"(length must not be negative (dimension "w": -1 against 0))");
  EXPECT_REFUSAL(strided(term<"w">(4, -2)), "stride must not be negative");
  EXPECT_REFUSAL(packed(dim<"w">(4)).pad<"w">(-1, 0), "Padding must not be negative");
  EXPECT_REFUSAL(packed(dim<"w">(4)).pad<"w">(0, -1), "Padding must not be negative");
}

TEST(DescriptorMisuse, ReachingOutsideADimension) {
  const auto row = packed(dim<"w">(10));
  EXPECT_REFUSAL(row.slice<"w">(-1, 4), "must not start below 0");
  EXPECT_REFUSAL(row.slice<"w">(7, 4), R"(within the length of its dimension (dimension "w": 11 against 10))");
  EXPECT_REFUSAL(row.freeze<"w">(10), "11 against 10");
  EXPECT_REFUSAL(row.embed<"w">(term<"x">(3, 2), term<"wo">(7, 1)), "must not reach past the length");
  EXPECT_REFUSAL(row.embed<"w">(8, term<"x">(10, -1)), "must not reach below index 0");
  EXPECT_EQ(row.embed<"w">(9, term<"x">(10, -1)).offset({9}), 0);
}

TEST(DescriptorMisuse, BrokenPromises) {
  EXPECT_REFUSAL(multiple_of<8>(12), "12 against 8");
  EXPECT_REFUSAL((packed(dim<"row">(4), dim<"column">(12)).swizzle<"row", "column">(2_c, 4_c)), "12 against 8");
}

TEST(DescriptorMisuse, SizesThatOverflowTheIndex) {
  EXPECT_REFUSAL(packed(dim<"a">(65'536), dim<"b">(32'768)), "overflows the index type");
  EXPECT_REFUSAL(packed(dim<"a">(int64{1} << 32), dim<"b">(int64{1} << 31)), "overflows the index type");
  EXPECT_REFUSAL(packed(dim<"a">(2'147'483'647)).pad<"a">(0, 1), "overflows the index type");
  EXPECT_REFUSAL((packed(dim<"a">(65'536)).broadcast<"b">(32'768).merge<"ab", "a", "b">()), "overflows the index type");
}

}  // namespace
}  // namespace pleat::test
