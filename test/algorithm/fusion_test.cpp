// Computed operands and richer epilogues, against plain loops. A plain compiler runs these in the emulator, and nvcc on
// a GPU.
#include <gmock/gmock.h>

#include <cmath>
#include <limits>
#include <numeric>
#include <pleat/tensor_operation/prepare.hpp>

#include "../primitives/harness.hpp"

namespace pleat::test {
namespace {

constexpr int images = 2, narrow = 8, wide = 24, channels = narrow + wide, filters = 8, side = 13, taps = 3;

template <int N, int C, int Side>
constexpr auto nchw() {
  constexpr Constant<Side> length;
  return packed(dim<"n">(Constant<N>{}), dim<"c">(Constant<C>{}), dim<"h">(length), dim<"w">(length));
}
template <int N, int C, int Side>
constexpr auto nhwc() {
  constexpr Constant<Side> length;
  return packed(dim<"n">(Constant<N>{}), dim<"h">(length), dim<"w">(length), dim<"c">(Constant<C>{}));
}

constexpr auto convolution = convolve(slide<"h">(1_c, 1_c), slide<"w">(1_c, 1_c));
constexpr auto filter_view = nhwc<filters, channels, taps>().rename<"n", "k">();
constexpr auto norm_view = packed(dim<"n">(Constant<images>{}), dim<"c">(Constant<channels>{}));

// An image of a quarter of the channels and twice the side, as the convolution's output.
constexpr auto shuffled_view = nhwc<images, filters / 4, 2 * side>()
                                   .unmerge<"h">(dim<"h">(Constant<side>{}), dim<"down">(2_c))
                                   .unmerge<"w">(dim<"w">(Constant<side>{}), dim<"across">(2_c))
                                   .merge<"c", "c", "down", "across">();

// Of a zero, it mostly makes something else.
struct NormRelu {
  float floor;
  PLEAT_HOST_DEVICE float operator()(float x, float scale, float shift) const {
    const float normal = x * scale + shift;
    return normal < floor ? floor : normal;
  }
};

struct KeepAndRamp {
  float slope;
  PLEAT_HOST_DEVICE float operator()(float sum, int row, int channel, float& kept) const {
    kept = sum;
    return sum / 16 + slope * static_cast<float>(row - 2 * channel);
  }
};

// Numbers from -2 to 2, on the host and on the device.
template <class T, class View>
struct Array4 {
  Array4(const View& own, uint32 seed) : view(own), host(values(own.span(), seed)), device(host) {}

  [[nodiscard]] auto tensor() const { return pleat::tensor(device.data(), view); }
  void fetch() { host = device.read(); }
  void set(int offset, float value) {
    host[offset] = convert<T>(value);
    copy_bytes(device.data(), host.data(), host.size() * sizeof(T));
  }
  // In the order n (or k), c, h, w.
  template <class First = detail::Label<'n'>>
  [[nodiscard]] float at(int n, int c, int h, int w) const {
    return convert<float>(host[view.template reorder<First::name, "c", "h", "w">().offset({n, c, h, w})]);
  }

  static std::vector<T> values(int count, uint32 seed) {
    std::vector<T> all = small_integers<T>(count, seed);
    for (T& value : all) value = convert<T>(std::trunc(convert<float>(value) / 3));
    return all;
  }

  View view;
  std::vector<T> host;
  DeviceArray<T> device;
};

template <class T, class View>
Array4<T, View> filled(const View& view, uint32 seed) {
  return {view, seed};
}

// Calls visit(n, c, h, w) for each element of an image.
template <class Visit>
void each_element(int count, int depth, int length, const Visit& visit) {
  for (int i = 0; i < count * depth * length * length; ++i)
    visit(i / length / length / depth, i / length / length % depth, i / length % length, i % length);
}

// The sum of term(c, y, x) over the taps.
template <class Term>
float over_taps(int depth, const Term& term) {
  float sum = 0;
  each_element(1, depth, taps, [&](int /*n*/, int c, int y, int x) { sum += term(c, y, x); });
  return sum;
}

bool same_number(float found, float expected) {
  return found == expected || (std::isnan(found) && std::isnan(expected));
}
float rounded(float value) { return convert<float>(convert<float16>(value)); }

void run(const Prepared& plan, const char* kernel) {
  EXPECT_THAT(plan.kernel(), testing::ContainsRegex(kernel));
  const DeviceArray<char> workspace(static_cast<int>(plan.workspace_bytes()) + 1, 0);
  plan.run(workspace.data());
}

// Two tensors of unequal widths as one, under a norm for each image and channel.
template <class First, class Second>
struct Input {
  Array4<float16, First> first;
  Array4<float16, Second> second;
  decltype(filled<float>(norm_view, 0)) scale{norm_view, 3};
  decltype(filled<float>(norm_view, 0)) shift{norm_view, 4};

  Input(const First& one, const Second& other) : first(one, 1), second(other, 2) {}

  [[nodiscard]] auto operand() const {
    return mapped(NormRelu{-1}, concatenated<"c">(first.tensor(), second.tensor()), scale.tensor(), shift.tensor());
  }
  [[nodiscard]] float at(int n, int c, int h, int w) const {
    if (h < 0 || h >= side || w < 0 || w >= side) return 0;
    const int own = norm_view.offset({n, c});
    return NormRelu{-1}(c < narrow ? first.at(n, c, h, w) : second.at(n, c - narrow, h, w), scale.host[own],
                        shift.host[own]);
  }
};

auto planar() { return Input(nchw<images, narrow, side>(), nchw<images, wide, side>()); }
auto interleaved() { return Input(nhwc<images, narrow, side>(), nhwc<images, wide, side>()); }
auto mixed() { return Input(nhwc<images, narrow, side>(), nchw<images, wide, side>()); }

// One tensor, as it lies.
struct PlainInput {
  decltype(filled<float16>(nhwc<images, channels, side>(), 0)) all{{}, 1};

  [[nodiscard]] auto operand() const { return all.tensor(); }
  [[nodiscard]] float at(int n, int c, int h, int w) const {
    return h < 0 || h >= side || w < 0 || w >= side ? 0 : all.at(n, c, h, w);
  }
};

using K = detail::Label<'k'>;

// The result is ramped by its indices, and the sums are kept in a second output.
template <class Source, class Result, class Kept, class Prepare>
void expect_forward(const Source& input, const Result& result_view, const Kept& kept_view, const char* kernel,
                    const Prepare& prepare_it) {
  const auto filter = filled<float16>(filter_view, 5);
  auto result = filled<float16>(result_view, 6);
  auto kept = filled<float>(kept_view, 7);
  run(prepare_it(convolution.forward(input.operand(), filter.tensor(), result.tensor(),
                                     fuse(KeepAndRamp{3}, indices_along<"h">(result_view),
                                          indices_along<"c">(result_view), written(kept.tensor())))),
      kernel);
  result.fetch();
  kept.fetch();
  int wrong_sums = 0;
  int wrong_results = 0;
  each_element(images, filters, side, [&](int n, int k, int h, int w) {
    float sum = over_taps(channels, [&](int c, int y, int x) {
      return input.at(n, c, h + y - 1, w + x - 1) * filter.template at<K>(k, c, y, x);
    });
    wrong_sums += int{!same_number(kept.at(n, k, h, w), sum)};
    wrong_results += int{!same_number(result.at(n, k, h, w), rounded(KeepAndRamp{3}(sum, h, k, sum)))};
  });
  EXPECT_EQ(wrong_sums, 0);
  EXPECT_EQ(wrong_results, 0);
}

template <class Algorithm, typename Algorithm::Config Config>
struct By {
  template <class AnyProblem>
  Prepared operator()(const AnyProblem& problem) const {
    return prepare<Algorithm, Config>(problem);
  }
};
// The estimate would not split sums this short.
template <class Algorithm>
struct InTwoSplits : Algorithm {
  static constexpr auto propose(const Task& task, const typename Algorithm::Config& config, Budget budget) {
    budget.splits = 2;
    return Algorithm::propose(task, config, budget);
  }
};

template <Gpu G>
struct ByChoice {
  template <class AnyProblem>
  Prepared operator()(const AnyProblem& problem) const {
    return prepare<Preferences{.gpu = G}>(problem);
  }
};

constexpr auto planar_result = nchw<images, filters, side>();
constexpr auto interleaved_result = nhwc<images, filters, side>();

PRIMITIVE_TEST(Fusion, RunsInHoppersGatherWithShifts) {
  RUN_ON("sm_90a");
  expect_forward(planar(), planar_result, planar_result, "runs_2d_shifts",
                 By<Hopper<float16, Shifted<Runs>>, HopperConfig{.m = 128, .n = 32, .loader_groups = 2}>{});
}

PRIMITIVE_TEST(Fusion, RunsInTheCopyBeforeTmaAndAfterSplitSums) {
  RUN_ON("sm_90a");
  expect_forward(
      mixed(), shuffled_view, interleaved_result, "repacked_tma",
      By<With<Repack, InTwoSplits<Hopper<float16, ChannelTma>>>, HopperConfig{.m = 64, .n = 32, .split_k = true}>{});
}

// Fold multiplies zeros of its own, so it reads the operand again where a sum is a NaN.
PRIMITIVE_TEST(Fusion, KeepsANanToItsOwnSumsWhenFolded) {
  RUN_ON("sm_90a");
  auto input = interleaved();
  input.second.set(input.second.view.offset({1, 6, 6, 3}), std::numeric_limits<float>::quiet_NaN());
  expect_forward(input, interleaved_result, planar_result, "folded",
                 By<With<Fold, Hopper<float16, ChannelVectors<>>>, HopperConfig{.m = 64, .n = 32}>{});
}

PRIMITIVE_TEST(Fusion, RunsInAStencilsEpilogue) {
  RUN_ON("sm_80");
  expect_forward(PlainInput{}, interleaved_result, interleaved_result, "stencil",
                 By<Stencil<float16>, StencilConfig{16}>{});
}

PRIMITIVE_TEST(Fusion, TakesDynamicShapesAndSplitsTheirSums) {
  RUN_ON("sm_80");
  const auto dynamic = [](auto depth) {
    return packed(dim<"n">(images), dim<"h">(side), dim<"w">(side), dim<"c">(multiple_of<8>(depth)));
  };
  expect_forward(Input(dynamic(narrow), dynamic(wide)), dynamic(filters), dynamic(filters), "channels",
                 By<InTwoSplits<Tiled<MmaSync<float16>, ChannelVectors<>>>,
                    GemmConfig{.tile = {64, 32, 32}, .stages = 3, .split_k = true}>{});
}

PRIMITIVE_TEST(Fusion, MapsTheInputOfAWeightGradient) {
  RUN_ON("sm_90a");
  const auto input = interleaved();
  const auto dy = filled<float16>(interleaved_result, 5);
  auto gradient = filled<float16>(filter_view, 6);
  run(ByChoice<Gpu::sm_90a>{}(convolution.weight_gradient(input.operand(), dy.tensor(), gradient.tensor())), "^wgmma");
  gradient.fetch();
  int wrong = 0;
  each_element(filters, channels, taps, [&](int k, int c, int y, int x) {
    float sum = 0;
    each_element(images, 1, side, [&](int n, int /*c*/, int h, int w) {
      sum += input.at(n, c, h + y - 1, w + x - 1) * dy.at(n, k, h, w);
    });
    wrong += int{gradient.at<K>(k, c, y, x) != rounded(sum)};
  });
  EXPECT_EQ(wrong, 0);
}

// The gradient of a ReLU, which also drops each line's first pixel.
struct WherePositive {
  PLEAT_HOST_DEVICE float operator()(float gradient, float output, int column) const {
    return output > 0 && column > 0 ? gradient : 0;
  }
};

PRIMITIVE_TEST(Fusion, MapsTheOutputsGradient) {
  RUN_ON("portable");
  const auto dy = filled<float16>(interleaved_result, 1);
  const auto y = filled<float16>(planar_result, 2);
  const auto filter = filled<float16>(filter_view, 3);
  auto dx = filled<float16>(nhwc<images, channels, side>(), 4);
  const auto masked = mapped(WherePositive{}, dy.tensor(), y.tensor(), indices_along<"w">(dy.view));
  run(ByChoice<Gpu::portable>{}(convolution.data_gradient(masked, filter.tensor(), dx.tensor())), "^fma");
  dx.fetch();
  int wrong = 0;
  each_element(images, channels, side, [&](int n, int c, int h, int w) {
    const float sum = over_taps(filters, [&](int k, int down, int across) {
      const int ho = h + 1 - down, wo = w + 1 - across;
      if (ho < 0 || ho >= side || wo < 0 || wo >= side) return 0.F;
      return WherePositive{}(dy.at(n, k, ho, wo), y.at(n, k, ho, wo), wo) * filter.at<K>(k, c, down, across);
    });
    wrong += int{dx.at(n, c, h, w) != sum};
  });
  EXPECT_EQ(wrong, 0);
}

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
  const auto refused = [](const char* words) { return testing::ThrowsMessage<Error>(testing::HasSubstr(words)); };
  EXPECT_THAT([&] { problem(1, 0); }, refused("The output's length must follow"));
  EXPECT_THAT([&] { problem(2, 5); }, refused("a stride and a dilation must be 1"));
}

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
  const auto refused = [](const char* words) { return testing::ThrowsMessage<Error>(testing::HasSubstr(words)); };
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

// Its loads would go straight into the LDS, were the operand plain.
TEST(Fusion, RunsInTheDeepPipeline) {
  RUN_ON("gfx950");
  using Algorithm = Tiled<Mfma<float16, 32>, ChannelVectors<>, ChannelVectors<>, Deep>;
  expect_forward(interleaved(), interleaved_result, interleaved_result, "deep",
                 By<Algorithm, GemmConfig{.tile = {64, 64, 64}}>{});
}

TEST(Fusion, TalliesInTheDeepPipelinesTallTiles) {
  RUN_ON("gfx942");
  using Algorithm = Tiled<Mfma<float16>, ChannelVectors<>, ChannelVectors<>, Deep>;
  expect_moments<true>(PlainInput{}, planar_result, "deep", By<Algorithm, GemmConfig{.tile = {128, 64, 64}}>{});
}

TEST(Fusion, AConcatenationKeepsItsPartsVectors) {
  using Shape = ThreadShape<Extents<1, 1, 1, channels>>;
  using Joined = decltype(concatenated<"c">(interleaved().first.tensor(), interleaved().second.tensor()));
  EXPECT_EQ((Window<Shape, Joined>::width), 8);
  EXPECT_EQ((Window<Shape, detail::TypeAt<1, decltype(Joined::parts)>>::width), 8);
}

TEST(Fusion, SaysWhyItRefuses) {
  const auto refused = [](const char* words) { return testing::ThrowsMessage<Error>(testing::HasSubstr(words)); };
  const auto view = [](int length) {
    return packed(dim<"n">(images), dim<"h">(length), dim<"w">(side), dim<"c">(8_c));
  };
  const DeviceArray<float16> memory(8 * view(side).span(), float16{});
  const auto at = [&](int place, int shift = 0) {
    return tensor(memory.data() + place * view(side).span() + shift, view(side));
  };
  const auto filter = tensor(at(0).data, nhwc<8, 16, taps>().rename<"n", "k">());
  const auto check = [&](const auto& second, const auto& kept) {
    const auto keep = [](float sum, float& copy) { return copy = sum; };
    detail::require_sound(
        convolution.forward(concatenated<"c">(at(1), second), filter, at(3), fuse(keep, written(kept))));
  };
  EXPECT_NO_THROW(check(at(2), at(4)));
  EXPECT_THAT([&] { check(tensor(at(2).data, view(side - 1)), at(4)); }, refused("must agree on the length"));
  EXPECT_THAT([&] { check(at(2), tensor(at(4).data, view(side - 1))); }, refused("the result's lengths"));
  EXPECT_THAT([&] { check(at(5, 1), at(4)); }, refused("aligned"));
  EXPECT_THAT([&] { check(at(3), at(4)); }, refused("result is written, so it must not overlap the input"));
  EXPECT_THAT([&] { check(at(2), at(2)); }, refused("second output is written, so it must not overlap the input"));
  EXPECT_THAT([&] { check(at(2), at(3)); }, refused("second output is written, so it must not overlap the result"));
}
#endif

}  // namespace
}  // namespace pleat::test
