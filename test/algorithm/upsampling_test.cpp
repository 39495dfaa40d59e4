// Convolutions of an upsampled image, against plain loops.
#include <numeric>

#include "fusion_support.hpp"

namespace pleat::test {
namespace {

// An image of 4 by 4, three times as large, under a filter of 3 by 2 in two groups, with unequal padding.
struct Upsampled {
  static constexpr int factor = 3, small = 4, large = factor * small, depth = 16, group = 8;
  static constexpr auto convolution =
      convolve_upsampled(3_c, slide<"h">(1_c, 2_c, 0_c), slide<"w">(1_c, 0_c, 1_c)).in_groups(2_c);
  static constexpr auto taps_view = packed(dim<"k">(16_c), dim<"c">(8_c), dim<"h">(3_c), dim<"w">(2_c));

  Array4<float16, decltype(nhwc<images, depth, small>())> x{{}, 1};
  Array4<float16, detail::Plain<decltype(taps_view)>> filter{{}, 2};
  Array4<float16, decltype(nhwc<images, depth, large>())> y{{}, 3};

  // Calls visit(x's offset, the filter's, y's) for each product.
  template <class Visit>
  void each_product(const Visit& visit) const {
    each_element(images, depth, large, [&](int n, int k, int ho, int wo) {
      for (int tap = 0; tap < group * 6; ++tap) {
        const int c = tap / 6, down = tap / 2 % 3, across = tap % 2, h = ho + down - 2, w = wo + across;
        if (h < 0 || w >= large) continue;
        visit(x.view.offset({n, h / factor, w / factor, k / group * group + c}), taps_view.offset({k, c, down, across}),
              y.view.offset({n, ho, wo, k}));
      }
    });
  }

  template <class Result>
  static void expect_sums(Result& result, const std::vector<float>& sums) {
    result.fetch();
    int wrong = 0;
    for (std::size_t i = 0; i < sums.size(); ++i) wrong += int{convert<float>(result.host[i]) != rounded(sums[i])};
    EXPECT_EQ(wrong, 0);
  }
};

float product(float16 a, float16 b) { return convert<float>(a) * convert<float>(b); }

PRIMITIVE_TEST(Fusion, UpsamplesInPhasesAndTalliesThem) {
  RUN_ON("sm_90a");
  Upsampled up;
  constexpr auto one = packed(dim<"c">(1_c));
  auto mean = filled<float>(one, 4), variance = filled<float>(one, 5);
  run(prepare<Hopper<float16, ChannelVectors<>>, HopperConfig{.m = 64, .n = 16}>(
          with_moments(Upsampled::convolution.forward(up.x.tensor(), up.filter.tensor(), up.y.tensor()), mean.tensor(),
                       variance.tensor())),
      "channels");
  std::vector<float> sums(up.y.host.size());
  up.each_product([&](int x, int f, int y) { sums[y] += product(up.x.host[x], up.filter.host[f]); });
  Upsampled::expect_sums(up.y, sums);
  mean.fetch();
  EXPECT_NEAR(mean.host[0], std::accumulate(sums.begin(), sums.end(), 0.0) / static_cast<double>(sums.size()), 1e-5);
}

PRIMITIVE_TEST(Fusion, HasBothGradientsOfAnUpsampling) {
  RUN_ON("portable");
  Upsampled up, gradients;
  std::vector<float> of_x(up.x.host.size()), of_filter(up.filter.host.size());
  up.each_product([&](int x, int f, int y) {
    of_x[x] += product(up.y.host[y], up.filter.host[f]);
    of_filter[f] += product(up.y.host[y], up.x.host[x]);
  });
  const ByChoice<Gpu::portable> choose;
  run(choose(Upsampled::convolution.data_gradient(up.y.tensor(), up.filter.tensor(), gradients.x.tensor())),
      "^fma|^grouped");
  Upsampled::expect_sums(gradients.x, of_x);
  run(choose(Upsampled::convolution.weight_gradient(up.x.tensor(), up.y.tensor(), gradients.filter.tensor())),
      "^fma|^grouped");
  Upsampled::expect_sums(gradients.filter, of_filter);
}

#if !defined(PLEAT_CUDA)
TEST(Fusion, AnUpsamplingMakesFewerProducts) {
  const auto small = filled<float16>(nhwc<1, 8, 4>(), 1);
  const auto filter = filled<float16>(nhwc<8, 8, 3>().rename<"n", "k">(), 2);
  const auto large = filled<float16>(nhwc<1, 8, 8>(), 3);
  const auto problem = [&](int stride, int pad) {
    return convolve_upsampled(2, slide<"h">(stride, pad), slide<"w">(1, 1))
        .forward(small.tensor(), filter.tensor(), large.tensor());
  };
  const Task task = detail::tensors_of(problem(1, 1)).task({});
  EXPECT_EQ(task.pixels() * task.phases() * task.taps(), 8 * 8 * 9 / 2.25);
  EXPECT_THAT([&] { problem(1, 0); }, refused("The output's length must follow"));
  EXPECT_THAT([&] { problem(2, 5); }, refused("a stride and a dilation must be 1"));
}
#endif

}  // namespace
}  // namespace pleat::test
