// A result's means and variances, against plain loops.
#include "fusion_support.hpp"

namespace pleat::test {
namespace {

// Those of each image and pair of channels, or else of each channel.
template <bool OfImages, class Source, class Result, class Prepare>
void expect_moments(const Source& input, const Result& result_view, const char* kernel, const Prepare& prepare_it) {
  constexpr int sets = OfImages ? filters / 2 : filters;
  constexpr int count = (OfImages ? 2 : images) * side * side;
  const auto view = [] {
    if constexpr (OfImages) return packed(dim<"c">(Constant<sets>{}), dim<"n">(Constant<images>{}));
    if constexpr (!OfImages) return packed(dim<"c">(Constant<sets>{}));
  }();
  const auto filter = filled<float16>(filter_view, 5);
  auto result = filled<float16>(result_view, 6);
  auto means = filled<float>(view, 7), variances = filled<float>(view, 8);
  const Prepared plan = prepare_it(with_moments(convolution.forward(input.operand(), filter.tensor(), result.tensor()),
                                                means.tensor(), variances.tensor()));
  run(plan, kernel);
  result.fetch();
  means.fetch();
  variances.fetch();
  std::vector<double> sums(view.span()), squares(view.span());
  each_element(images, filters, side, [&](int n, int k, int h, int w) {
    const int place = OfImages ? k / 2 * images + n : k;
    sums[place] += result.at(n, k, h, w) / double{count};
    squares[place] += std::pow(result.at(n, k, h, w), 2) / count;
  });
  for (int place = 0; place < view.span(); ++place) {
    EXPECT_NEAR(means.host[place], sums[place], 1e-6 * std::sqrt(squares[place]));
    EXPECT_NEAR(variances.host[place], squares[place] - sums[place] * sums[place], 1e-6 * squares[place]);
  }
}

PRIMITIVE_TEST(Fusion, TalliesMomentsBetweenShiftedLines) {
  RUN_ON("sm_90a");
  expect_moments<true>(PlainInput{}, interleaved_result, "shifts",
                       By<Hopper<float16, Shifted<ChannelTma>>, HopperConfig{.m = 128, .n = 32}>{});
}

// A gather spreads so small a problem over the multiprocessors, in tiles of a few rows.
PRIMITIVE_TEST(Fusion, TalliesMomentsOfPlanesInShortTiles) {
  RUN_ON("sm_90a");
  expect_moments<true>(PlainInput{}, planar_result, "runs",
                       By<Hopper<float16, Runs>, HopperConfig{.m = 128, .n = 32}>{});
}

PRIMITIVE_TEST(Fusion, ReadsAResultThatNoStridesDescribeAgainForItsMoments) {
  RUN_ON("portable");
  expect_moments<false>(PlainInput{}, shuffled_view, "^fma", ByChoice<Gpu::portable>{});
}

// Run r of image n holds the number r % 7 + n + column, 64 times.
PRIMITIVE_TEST(Fusion, CondensesTheTalliesOfLargeImages) {
  RUN_ON("portable");
  constexpr int runs = 7 * 4800, columns = 3;
  const TallyLayout layout{.groups = 1, .rows = int64{images} * runs * 64, .columns = columns, .images = images};
  std::vector<float> host(layout.view().span(), NAN);
  for (int run = 0; run < images * runs; ++run) {
    const int image = run / runs;
    for (int column = 0; column <= columns; ++column) {
      const int place =
          layout.view().offset({0, run % runs + image * static_cast<int>(layout.image_slots()), column, 0});
      host[place] = static_cast<float>(column < columns ? run % 7 + image + column : 64);
      host[place + 1] = 0;
    }
  }
  const DeviceArray<float> tallies(host), means(images * columns, 0.F), variances(images * columns, 0.F);
  constexpr auto view = packed(dim<"n">(Constant<images>{}), dim<"c">(Constant<columns>{}));
  const auto steps = detail::merging_steps<int>(tensor(means.data(), view), tensor(variances.data(), view), layout);
  ASSERT_EQ(steps.size(), 2U);
  for (const detail::Step& step : steps) step.launcher->launch({.tallies = tallies.data()}, nullptr);
  EXPECT_THAT(means.read(), testing::Pointwise(testing::FloatNear(1e-5F), {3.F, 4.F, 5.F, 4.F, 5.F, 6.F}));
  EXPECT_THAT(variances.read(), testing::Each(testing::FloatNear(4, 1e-5F)));
}

#if !defined(PLEAT_CUDA)
TEST(Fusion, AKernelTalliesUnlessItsSumsOrItsResultAreRearranged) {
  using Plain = Hopper<float16, ChannelVectors<>>;
  constexpr HopperConfig config{.m = 64, .n = 32, .split_k = true};
  const auto memory = filled<float16>(nhwc<images, channels, side>(), 1);
  const auto moments = tensor(static_cast<float*>(nullptr), packed(dim<"c">(1_c)));
  const Task task =
      detail::tensors_of(with_moments(convolution.forward(memory.tensor(), tensor(memory.device.data(), filter_view),
                                                          tensor(memory.device.data(), interleaved_result)),
                                      moments, moments))
          .task({});
  const auto tallies = [&]<class Algorithm>(Algorithm, Budget budget = {}) {
    const Outlook outlook = propose<Algorithm>(task, config, {}, budget).outlook;
    EXPECT_STREQ(outlook.objection, nullptr);
    return outlook.tallies.exists();
  };
  EXPECT_TRUE(tallies(Plain{}, {.splits = 1}));
  EXPECT_TRUE(tallies(With<Im2col, Plain>{}, {.splits = 1}));
  EXPECT_FALSE(tallies(Plain{}, {.splits = 2}));
  EXPECT_FALSE(tallies(With<Fold, Plain>{}, {.splits = 1}));
}

TEST(Fusion, SaysWhyItRefusesMoments) {
  const PlainInput input;
  const auto filter = filled<float16>(filter_view, 5);
  const auto result = filled<float16>(interleaved_result, 6);
  const DeviceArray<float> room(64, 0.F);
  const auto check = [&](int count, int sets, void* second) {
    const auto view = packed(dim<"n">(count), dim<"c">(sets));
    detail::require_sound(with_moments(convolution.forward(input.operand(), filter.tensor(), result.tensor()),
                                       tensor(room.data(), view), tensor(static_cast<float*>(second), view)));
  };
  EXPECT_NO_THROW(check(images, 4, room.data() + 32));
  EXPECT_THAT([&] { check(images, 3, room.data() + 32); }, refused("must divide the result's channels"));
  EXPECT_THAT([&] { check(1, 4, room.data() + 32); }, refused("must have the result's batch"));
  EXPECT_THAT([&] { check(images, 4, room.data() + 4); }, refused("must not overlap the tensor of variances"));
  EXPECT_THAT([&] { check(images, 4, result.device.data()); }, refused("must not overlap the problem's tensors"));
}

TEST(Fusion, TalliesInTheDeepPipelinesTallTiles) {
  RUN_ON("gfx942");
  using Algorithm = Tiled<Mfma<float16>, ChannelVectors<>, ChannelVectors<>, Deep>;
  expect_moments<true>(PlainInput{}, planar_result, "deep", By<Algorithm, GemmConfig{.tile = {128, 64, 64}}>{});
}
#endif

}  // namespace
}  // namespace pleat::test
