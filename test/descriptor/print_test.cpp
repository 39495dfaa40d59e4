#include <gtest/gtest.h>

#include <pleat/tensor_description/descriptor.hpp>
#include <pleat/tensor_description/draw.hpp>
#include <sstream>

namespace pleat::test {
namespace {

auto patches() {
  return packed(dim<"c">(3_c), dim<"w">(5))
      .pad<"w">(1_c, 1_c)
      .embed<"w">(term<"x">(3_c, 1_c), term<"wo">(5, 1_c))
      .merge<"k", "c", "x">();
}

int count_of(const std::string& part, const std::string& whole) {
  int count = 0;
  for (auto at = whole.find(part); at != std::string::npos; at = whole.find(part, at + 1)) ++count;
  return count;
}

TEST(DescriptorText, HasALineForEachTransform) {
  std::ostringstream stream;
  stream << patches();
  EXPECT_EQ(stream.str(),
            "(k: 9_c, wo: 5)\n"
            "  strided  offset = 5*c + w    c: 3_c, w: 5\n"
            "  pad      w = w - 1           w: 7\n"
            "  embed    w = x + wo          x: 3_c, wo: 5\n"
            "  merge    (c, x) <- k         k: 9_c");
}

TEST(DescriptorText, ShowsSignsConstantsAndFactors) {
  const auto view = packed(dim<"h">(4), dim<"w">(multiple_of<4>(8))).embed<"w">(7, term<"x">(4_c, -2)).freeze<"h">(0);
  EXPECT_EQ(to_string(view),
            "(x: 4_c)\n"
            "  strided  offset = 8*h + w    h: 4, w: 8 (a multiple of 4)\n"
            "  embed    w = -2*x + 7        x: 4_c\n"
            "  freeze   h = 0");
}

TEST(DescriptorPicture, ShadesEachPaddedElement) {
  const std::string svg = to_svg(patches());
  EXPECT_EQ(count_of(">pad<", svg), 1 + 6);  // The transform, and both ends of three channels.
  EXPECT_EQ(count_of(">14<", svg), 2);       // The last pixel meets two taps.
}

TEST(DescriptorPicture, KeepsItsTitleText) {
  EXPECT_EQ(count_of(">&lt;script&gt;a &amp; b?<", to_svg(patches(), "<script>a & b\x01")), 1);
}

TEST(DescriptorPicture, TakesAnySize) {
  const std::string huge = to_svg(packed(dim<"a">(int64{1} << 30), dim<"b">(int64{1} << 30)));
  EXPECT_EQ(count_of(">" + std::to_string((int64{1} << 60) - 1) + "<", huge),
            1);  // Its last element is among those shown.
  EXPECT_LT(huge.size(), 50'000U);
  EXPECT_EQ(count_of("No elements", to_svg(packed(dim<"a">(0), dim<"b">(3)))), 1);
  EXPECT_EQ(count_of(">7<", to_svg(packed(dim<"a">(9)).freeze<"a">(7))), 1);
}

}  // namespace
}  // namespace pleat::test
