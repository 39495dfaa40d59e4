// Descriptors whose answers are known. The property tests show that the analysis is sound, and these that it is useful.
#include <gtest/gtest.h>

#include <pleat/tensor_description/descriptor.hpp>
#include <type_traits>

namespace pleat::test {
namespace {

constexpr auto patches_of(auto image, auto pixels) {
  return image.template pad<"w">(1_c, 1_c)
      .template embed<"w">(term<"x">(3_c, 1_c), term<"wo">(pixels, 1_c))
      .template merge<"gemm_k", "x", "c">()
      .template merge<"gemm_m", "n", "wo">();
}

TEST(Descriptor, IsEmptyAndConstantIfStatic) {
  constexpr auto patches = patches_of(packed(dim<"n">(2_c), dim<"w">(5_c), dim<"c">(8_c)), 5_c);
  static_assert(std::is_empty_v<decltype(patches)>);
  static_assert(patches.length<"gemm_m">() == 10 && patches.length<"gemm_k">() == 24);
  static_assert(patches.element_count() == 240 && patches.span() == 80);
  static_assert(!patches.valid({0, 0}) && !patches.valid({4, 16}) && !patches.valid({10, 8}));
  static_assert(patches.offset({6, 19}) == (1 * 5 + 2) * 8 + 3);
  EXPECT_EQ(patches.base_index({6, 19}), (Array<int, 3>{1, 2, 3}));
}

TEST(Descriptor, KeepsStaticNumbersInItsType) {
  const auto matrix = packed(dim<"row">(7), dim<"column">(64_c));
  static_assert(std::is_trivially_copyable_v<decltype(matrix)>);
  static_assert(decltype(matrix.length<"column">())::value == 64);
  EXPECT_LT(sizeof matrix, sizeof packed(dim<"row">(7), dim<"column">(64)));
}

TEST(Descriptor, MayHaveNoElement) {
  const auto patches = patches_of(packed(dim<"n">(0), dim<"w">(5), dim<"c">(8)), 5);
  EXPECT_EQ(patches.element_count(), 0);
  EXPECT_EQ(patches.span(), 0);
  EXPECT_FALSE(patches.valid({0, 8}));
}

TEST(Descriptor, MayHaveNoDimension) {
  constexpr auto element = packed(dim<"row">(3_c), dim<"column">(4_c)).freeze<"row">(2_c).freeze<"column">(1_c);
  EXPECT_EQ(element.element_count(), 1);
  EXPECT_EQ(element.offset({}), 9);
}

TEST(Descriptor, WidensPast32Bits) {
  const auto patches = patches_of(packed(dim<"n">(int64{70'001}), dim<"w">(100'003), dim<"c">(8_c)), 100'003);
  static_assert(std::is_same_v<decltype(patches)::Index, int64>);
  static_assert(std::is_same_v<decltype(packed(dim<"a">(65'536_c), dim<"b">(32'768_c)))::Index, int64>);
  static_assert(std::is_same_v<decltype(packed(dim<"a">(65'536_c), dim<"b">(32'767_c)))::Index, int32>);

  const int64 pixels = int64{70'001} * 100'003;
  EXPECT_EQ(patches.span(), pixels * 8);
  EXPECT_EQ(patches.offset({pixels - 1, 15}), pixels * 8 - 1);
  EXPECT_FALSE(patches.valid({pixels - 1, 16}));

  Coordinate at(patches, {pixels - 1, 15});
  at -= at.step({pixels - 4, 7});
  EXPECT_EQ(at.offset(), 3 * 8);
}

TEST(Coordinate, BorrowsThroughAMerge) {
  constexpr auto merged = strided(term<"a">(4_c, 10_c), term<"b">(3_c, 1_c)).merge<"ab", "a", "b">();
  Coordinate at(merged, {3});
  const auto one = at.step({1});
  EXPECT_EQ(at.offset(), 10);
  EXPECT_EQ((at -= one).offset(), 2);
  EXPECT_EQ((at -= one).offset(), 1);
}

TEST(Analysis, FindsChannelVectorsOnlyWhereChannelsAreInnermost) {
  const auto nwc = patches_of(packed(dim<"n">(2), dim<"w">(5), dim<"c">(multiple_of<8>(48))), 5);
  static_assert(vector_width_v<"gemm_k", decltype(nwc)> == 8);
  EXPECT_EQ(vector_width<"gemm_k">(nwc), 16);
  EXPECT_EQ(vector_width<"gemm_k">(nwc, 4), 4);
  EXPECT_EQ(vector_width<"gemm_m">(nwc), 1);
  EXPECT_FALSE(is_always_valid<"gemm_k">(nwc));

  const auto ncw = patches_of(packed(dim<"n">(2), dim<"c">(48), dim<"w">(16)), 16);
  EXPECT_EQ(vector_width<"gemm_k">(ncw), 1);
  EXPECT_EQ(vector_width<"gemm_m">(ncw), 1);  // Contiguous, but a tap shifts it off its alignment.
}

TEST(Analysis, KeepsItsFactsApart) {
  constexpr auto matrix = packed(dim<"row">(4_c), dim<"column">(16_c));
  constexpr auto padded = matrix.pad<"column">(4_c, 0_c);
  static_assert(is_linear<"column">(padded) && !is_always_valid<"column">(padded) && is_always_valid<"row">(padded));
  EXPECT_EQ(vector_width<"column">(padded), 4);

  constexpr auto shifted = matrix.slice<"column">(2_c, 8_c);
  static_assert(is_linear<"column">(shifted) && is_always_valid<"column">(shifted));
  EXPECT_EQ(vector_width<"column">(shifted), 2);

  constexpr auto gapped = shifted.merge<"all", "row", "column">();
  static_assert(!is_linear<"all">(gapped) && is_linear<"all">(matrix.merge<"all", "row", "column">()));

  constexpr auto swizzled = matrix.swizzle<"row", "column">(4_c, 4_c);
  static_assert(!is_linear<"row">(swizzled) && !is_linear<"column">(swizzled));
  EXPECT_EQ(vector_width<"column">(swizzled), 4);
}

TEST(Analysis, SplitsOffWhatStaticStridesAdd) {
  const auto cube = packed(dim<"plane">(5), dim<"row">(6), dim<"column">(8_c));
  const auto parts = split_offset(cube, {1, 1, 1}, 1_c, 2_c, 3_c);
  static_assert(decltype(parts)::compile_time == 2 * 8 + 3);
  EXPECT_EQ(parts.run_time, cube.offset({2, 1, 1}));
}

struct Mirror {
  int length = 0;
  template <class Index>
  [[nodiscard]] constexpr Array<Index, 1> lower(Array<Index, 1> upper) const {
    return {upper[0] < length ? upper[0] : 2 * length - 2 - upper[0]};
  }
};

TEST(Descriptor, TakesAUsersTransform) {
  constexpr auto mirrored = packed(dim<"w">(3_c), dim<"c">(4_c)).transform<"w">(Mirror{3}, dim<"w">(5_c));
  static_assert(mirrored.offset({3, 1}) == 5 && mirrored.offset({4, 0}) == 0);
  EXPECT_FALSE(is_linear<"w">(mirrored));
  EXPECT_EQ(vector_width<"c">(mirrored), 4);  // The other dimensions keep what is known of them.
}

}  // namespace
}  // namespace pleat::test
