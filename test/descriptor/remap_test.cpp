// The transforms that are not affine, and chains of transforms as values.
#include <gmock/gmock.h>

#include <pleat/tensor_description/chain.hpp>
#include <pleat/tensor_description/print.hpp>
#include <vector>

namespace pleat::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

// -1 stands for padding.
template <class View>
std::vector<int> offsets_of(const View& line) {
  std::vector<int> offsets(line.lengths()[0]);
  for (int i = 0; i < line.lengths()[0]; ++i) offsets[i] = line.valid({i}) ? line.offset({i}) : -1;
  return offsets;
}

// As numpy.pad's "reflect", "edge" and "wrap".
TEST(Remap, PaddingModesRepeatElements) {
  const auto line = packed(dim<"w">(4));
  EXPECT_THAT(offsets_of(line.pad_reflect<"w">(3, 2_c)), ElementsAre(3, 2, 1, 0, 1, 2, 3, 2, 1));
  EXPECT_THAT(offsets_of(line.pad_replicate<"w">(5, 1)), ElementsAre(0, 0, 0, 0, 0, 0, 1, 2, 3, 3));
  EXPECT_THAT(offsets_of(line.pad_circular<"w">(1_c, 4)), ElementsAre(3, 0, 1, 2, 3, 0, 1, 2, 3));
  EXPECT_THAT(offsets_of(line.pad<"w">(1, 0).pad_circular<"w">(0, 2)), ElementsAre(-1, 0, 1, 2, 3, -1, 0));
  EXPECT_THAT(to_string(line.pad_reflect<"w">(1, 1)), HasSubstr("reflect"));
}

TEST(Remap, PaddingModesRefuseToRepeatWhatIsNotThere) {
  const auto line = packed(dim<"w">(4));
  EXPECT_THAT([&] { static_cast<void>(line.pad_reflect<"w">(4, 0)); }, ThrowsMessage<Error>(HasSubstr("4 against 3")));
  EXPECT_THAT([&] { static_cast<void>(line.pad_circular<"w">(0, 5)); }, ThrowsMessage<Error>(HasSubstr("5 against 4")));
  EXPECT_THAT([&] { static_cast<void>(line.pad_replicate<"w">(-1, 0)); }, ThrowsMessage<Error>(HasSubstr("negative")));
  EXPECT_THAT([] { static_cast<void>(packed(dim<"w">(0)).pad_replicate<"w">(1, 0)); },
              ThrowsMessage<Error>(HasSubstr("empty")));
  EXPECT_THAT([] { static_cast<void>(packed(dim<"w">(0)).modulo<"w">(1)); }, ThrowsMessage<Error>(HasSubstr("empty")));
}

TEST(Remap, OtherDimensionsKeepTheirVectors) {
  constexpr auto image = packed(dim<"w">(5_c), dim<"c">(16_c)).pad_reflect<"w">(2_c, 2_c);
  static_assert(__is_empty(decltype(image)));
  EXPECT_EQ((vector_width_v<"c", decltype(image)>), 16);
  EXPECT_FALSE((is_linear_v<"w", decltype(image)>));
  EXPECT_TRUE((is_always_valid_v<"w", decltype(image)>));
}

TEST(Remap, ModuloKeepsTheVectorsThatDivideItsPeriod) {
  EXPECT_THAT(offsets_of(packed(dim<"w">(3)).modulo<"w">(7)), ElementsAre(0, 1, 2, 0, 1, 2, 0));
  EXPECT_EQ(vector_width<"w">(packed(dim<"w">(12)).modulo<"w">(32)), 4);
  EXPECT_EQ((vector_width_v<"w", decltype(packed(dim<"w">(12)).modulo<"w">(32_c))>), 1);
  EXPECT_EQ((vector_width_v<"w", decltype(packed(dim<"w">(multiple_of<8>(24))).modulo<"w">(32_c))>), 8);
  EXPECT_EQ(vector_width<"w">(packed(dim<"w">(13)).slice<"w">(1, 8).modulo<"w">(32)), 1);
}

TEST(Remap, ALookupOutsideTheLengthIsPadding) {
  const auto picked = strided(term<"w">(4, 10)).lookup<"w">(Array<int, 5>{3, 3, -1, 0, 4});
  EXPECT_THAT(offsets_of(picked), ElementsAre(30, 30, -1, 0, -1));
  EXPECT_THAT(offsets_of(picked.pad<"w">(1, 1)), ElementsAre(-1, 30, 30, -1, 0, -1, -1));
}

struct SwapHalves {
  static constexpr const char* name = "swap halves";
  static constexpr int moves_runs_of = 4;

  template <class Index>
  [[nodiscard]] constexpr Array<Index, 1> lower(Array<Index, 1> upper) const {
    return {upper[0] ^ 4};
  }
};

TEST(Remap, YourOwnKeepsTheVectorsThatItPromises) {
  const auto swapped = [](const auto& line) { return line.template transform<"w">(SwapHalves{}, dim<"w">(16_c)); };
  EXPECT_EQ(vector_width<"w">(swapped(packed(dim<"w">(16_c)))), 4);
  EXPECT_EQ(vector_width<"w">(swapped(packed(dim<"w">(14_c)).pad<"w">(2_c, 0_c))), 2);
  EXPECT_EQ(vector_width<"w">(swapped(strided(term<"w">(16_c, 2_c)))), 1);
}

TEST(Chain, AppliesToAnyDescriptorWithItsDimensions) {
  constexpr auto windows = Chain{}.pad_reflect<"w">(1_c, 1_c).embed<"w">(term<"at">(2_c, 2_c), term<"tap">(3_c, 1_c));
  constexpr auto flat = windows.then(Chain{}.merge<"w", "at", "tap">());
  static_assert(flat(packed(dim<"w">(3_c))).offset({0}) == 1);
  EXPECT_THAT(offsets_of(flat(packed(dim<"w">(4)))), ElementsAre(1, 0, 1, 1, 2, 3));
  const auto column = Chain{}.freeze<"c">(1).then(flat);
  EXPECT_THAT(offsets_of(column(packed(dim<"w">(3), dim<"c">(10)))), ElementsAre(11, 1, 11, 11, 21, 11));
}

}  // namespace
}  // namespace pleat::test
