// Each algorithm's fit and each rewrite, on tasks alone.
#include <gmock/gmock.h>

#include <fstream>
#include <map>
#include <pleat/tensor_operation/catalogue/all.hpp>
#include <pleat/tensor_operation/plan/steps.hpp>
#include <set>

namespace pleat::test {
namespace {

using testing::HasSubstr;

struct Layer {
  Form form = Form::forward;
  bool nhwc = false;
  int64 channels = 64;  // These two are of the source and the target, in one group.
  int64 filters = 64;
  int64 side = 16;  // Of the image that the filter slides over.
  int64 taps = 3;
  int64 stride = 1;
  int64 groups = 1;
  int alignment = 16;
  int64 batch = 8;
};

Task task_of(const Layer& layer) {
  const int64 small = (layer.side - 1) / layer.stride + 1;
  const bool backward = layer.form == Form::backward;
  const TaskAxis axis{
      backward ? small : layer.side, backward ? layer.side : small, layer.taps, layer.stride, 1, layer.taps / 2};
  const auto strides = [&](int64 width, int64 side) {
    const int64 all = width * layer.groups;
    return layer.nhwc ? ActivationStrides{all * side * side, 1, {0, side * all, all}, 0, width}
                      : ActivationStrides{all * side * side, side * side, {0, side, 1}, 0, width * side * side};
  };
  const int64 row = layer.channels * layer.taps * layer.taps;
  return detail::analysed(detail::simplified(
      {.form = layer.form,
       .type = DataType::fp16,
       .bytes = 2,
       .result_bytes = 2,
       .alignments = {layer.alignment},
       .batch = layer.batch,
       .groups = layer.groups,
       .channels = layer.channels,
       .filters = layer.filters,
       .rank = 2,
       .axes = {TaskAxis{}, axis, axis},
       .source = strides(layer.channels, axis.source),
       .target = strides(layer.filters, axis.target),
       .filter = layer.nhwc
                     ? FilterStrides{layer.filters * row, row, 1, {0, layer.taps * layer.channels, layer.channels}}
                     : FilterStrides{layer.filters * row, row, layer.taps * layer.taps, {0, layer.taps, 1}}}));
}

template <class A>
Outlook outlook_of(const Layer& layer, const typename A::Config& config = {}, const Budget& budget = {}) {
  const Task task = task_of(layer);
  return propose<A>(task, config, {.role = task.role(), .rank = A::rank > 0 ? A::rank : 2}, budget).outlook;
}

template <class A>
std::string objection_of(const Layer& layer, const typename A::Config& config = {}, const Budget& budget = {}) {
  const Objection objection = outlook_of<A>(layer, config, budget).objection;
  return objection == nullptr ? "none" : objection;
}

template <class Rewrite>
std::string objection_to(const Layer& layer) {
  const Objection objection = Rewrite::fit(task_of(layer));
  return objection == nullptr ? "none" : objection;
}

template <class Feed>
using OnFma = Tiled<Fma<float16>, Feed>;
template <class Feed>
using OnHopper = Hopper<float16, Feed>;

TEST(Fit, ThreadsNeedTheVectorsThatTheyRead) {
  EXPECT_EQ(objection_of<OnFma<ChannelVectors<>>>({.nhwc = true}), "none");
  EXPECT_THAT(objection_of<OnFma<ChannelVectors<>>>({}), HasSubstr("along their channels"));
  EXPECT_THAT(objection_of<OnFma<ChannelVectors<>>>({.nhwc = true, .channels = 60}), HasSubstr("along their channels"));
  EXPECT_THAT(objection_of<OnFma<ChannelVectors<>>>({.nhwc = true, .alignment = 8}), HasSubstr("along their channels"));
  EXPECT_EQ(objection_of<OnFma<ChannelVectors<8>>>({.nhwc = true, .channels = 60, .alignment = 8}), "none");
  EXPECT_EQ(objection_of<OnFma<PixelVectors<>>>({.taps = 1}), "none");
  EXPECT_THAT(objection_of<OnFma<PixelVectors<>>>({}), HasSubstr("along their pixels"));
  EXPECT_THAT(objection_of<OnFma<Runs>>({.channels = 12}), HasSubstr("multiple of 8"));
  EXPECT_EQ(objection_of<OnFma<Scalars>>({.channels = 3}), "none");
}

TEST(Fit, OnlyThePortableFeedNeedsNoWorkspace) {
  const Layer odd{.channels = 3};
  EXPECT_THAT(objection_of<OnFma<Scalars>>(odd, {}, {.workspace_limit = 0}), HasSubstr("packed filter would exceed"));
  EXPECT_EQ(objection_of<OnFma<Portable>>(odd, {}, {.workspace_limit = 0}), "none");
  EXPECT_EQ(outlook_of<OnFma<Scalars>>(odd).packed_filter_bytes, 64 * 32 * 2);
}

// Each tap's channels are whole vectors in both, but only one has no gaps between its taps.
TEST(Fit, AFilterIsReadInPlaceOnlyIfItsRowsAreUnbroken) {
  Task task = task_of({.nhwc = true});
  EXPECT_TRUE(task.filter.orders.channels_inside);
  task.filter = {.k = 2048, .c = 1, .axes = {0, 384, 128}};
  EXPECT_FALSE(detail::analysed(task).filter.orders.channels_inside);
}

TEST(Fit, TmaHasItsLimits) {
  EXPECT_EQ(objection_of<OnHopper<ChannelTma>>({.nhwc = true, .stride = 8}), "none");
  EXPECT_THAT(objection_of<OnHopper<ChannelTma>>({.nhwc = true, .stride = 9}), HasSubstr("strides up to 8"));
  EXPECT_THAT(objection_of<OnHopper<ChannelTma>>({.nhwc = true, .side = 300, .taps = 257}),
              HasSubstr("further than TMA"));
  EXPECT_THAT(objection_of<OnHopper<ChannelTma>>({.nhwc = true, .channels = 32, .groups = 2}), HasSubstr("next group"));
  EXPECT_EQ(objection_of<OnHopper<PixelTma>>({.taps = 1}), "none");
  EXPECT_THAT(objection_of<OnHopper<MatrixTma>>({.taps = 1}), HasSubstr("only a product's"));
}

TEST(Fit, ShiftsNeedTapsThatSharePixels) {
  EXPECT_EQ(outlook_of<OnHopper<Shifted<Runs>>>({}).most_tile_rows, 126);
  EXPECT_THAT(objection_of<OnHopper<Shifted<Runs>>>({.taps = 1}), HasSubstr("No two taps"));
  EXPECT_THAT(objection_of<OnHopper<Shifted<Runs>>>({.taps = 11}), HasSubstr("wider than its shifts"));
  EXPECT_EQ(objection_of<OnHopper<TapColumns>>({.channels = 3, .taps = 7}, {.depth_bytes = 64}), "none");
  EXPECT_THAT(objection_of<OnHopper<TapColumns>>({.channels = 5, .taps = 7}, {.depth_bytes = 64}),
              HasSubstr("more than 32"));
}

TEST(Fit, AHaloNeedsASmallFilterWithStridesOf1) {
  EXPECT_EQ(objection_of<Halo<Runs>>({.form = Form::weight_gradient}), "none");
  EXPECT_THAT(objection_of<Halo<Runs>>({}), HasSubstr("only weight gradients"));
  EXPECT_THAT(objection_of<Halo<Runs>>({.form = Form::weight_gradient, .stride = 2}), HasSubstr("strides of 1"));
  EXPECT_THAT(objection_of<Halo<Runs>>({.form = Form::weight_gradient}, {}, {.workspace_limit = 0}),
              HasSubstr("workspace limit"));
}

TEST(Fit, DirectKernelsNeedNarrowGroups) {
  EXPECT_EQ(objection_of<Direct<>>({.channels = 1, .filters = 1, .groups = 32}), "none");
  EXPECT_EQ(objection_of<Direct<>>({.channels = 2, .filters = 8}), "none");
  EXPECT_THAT(objection_of<Direct<>>({.channels = 3, .filters = 8}), HasSubstr("only depthwise layers"));
  EXPECT_THAT((objection_of<Direct<Scalars, 3>>({.channels = 1, .filters = 1})), HasSubstr("only volumes"));
  EXPECT_THAT(objection_of<Direct<>>({.channels = 6, .filters = 6, .groups = 4}, {.columns = 4}),
              HasSubstr("not a multiple"));
}

TEST(Schedule, SplitsALongSumWithinTheLimit) {
  const Layer layer{.form = Form::weight_gradient, .side = 64};
  const Outlook free = outlook_of<OnHopper<Runs>>(layer);
  EXPECT_GT(free.splits, 4);
  EXPECT_EQ(free.partial_sums_bytes, free.splits * 576 * 64 * 4);
  EXPECT_EQ(outlook_of<OnHopper<Runs>>(layer, {}, {.workspace_limit = 3 * 576 * 64 * 4}).splits, 3);
}

TEST(Rewrite, FoldMakesNeighboursMoreFilters) {
  EXPECT_THAT(objection_to<Fold>({.filters = 17}), HasSubstr("too many filters"));
  const Task folded = Fold::rewrite(task_of({.filters = 4}));
  EXPECT_EQ(folded.filters, 32);
  EXPECT_EQ(folded.axes[1].taps, 10);
  EXPECT_EQ(folded.axes[1].target, 2);
  EXPECT_EQ(Fold::rewrite(task_of({.form = Form::backward, .filters = 3, .stride = 2})).phases(), 1);
}

TEST(Rewrite, BundleJoinsFourGroups) {
  EXPECT_THAT(objection_to<Bundle>({.channels = 16, .filters = 16, .groups = 6}), HasSubstr("in fours"));
  const Task bundled = Bundle::rewrite(task_of({.channels = 16, .filters = 16, .groups = 8}));
  EXPECT_EQ(bundled.groups, 2);
  EXPECT_EQ(bundled.channels, 64);
  EXPECT_EQ(bundled.unbundled().groups, 8);
}

TEST(Rewrite, SpreadSavesThePassThatClears) {
  const Layer shortcut{.form = Form::backward, .taps = 1, .stride = 2};
  EXPECT_THAT(objection_to<Spread<>>({.form = Form::backward, .side = 15, .taps = 1, .stride = 2}),
              HasSubstr("even planes"));
  EXPECT_EQ(Spread<>::rewrite(task_of(shortcut)).inner, 64);
  EXPECT_EQ(outlook_of<OnHopper<Runs>>(shortcut).cleared_bytes, 8 * 64 * 16 * 16 * 2);
  const Outlook spread = outlook_of<With<Spread<>, OnHopper<Runs>>>(shortcut);
  EXPECT_EQ(spread.objection, nullptr);
  EXPECT_EQ(spread.cleared_bytes, 0);
}

TEST(Rewrite, PairMakesPixelsMoreChannels) {
  Layer stem{.form = Form::weight_gradient, .channels = 3, .taps = 7, .stride = 2};
  const Task paired = Pair::rewrite(task_of(stem));
  EXPECT_EQ(paired.channels, 6);
  EXPECT_EQ(paired.axes[2].taps, 4);
  EXPECT_EQ(paired.axes[2].stride, 1);
  stem.alignment = 2;
  EXPECT_THAT(objection_to<Pair>(stem), HasSubstr("aligned pairs"));
  stem.stride = 1;
  EXPECT_THAT(objection_to<Pair>(stem), HasSubstr("even stride"));
}

TEST(Fit, AStencilNeedsANarrowGroupAndAHaloThatFits) {
  EXPECT_EQ(objection_of<Stencil<float16>>({.channels = 3, .filters = 512}), "none");
  EXPECT_THAT(objection_of<Stencil<float16>>({.channels = 72, .filters = 72}), HasSubstr("up to 32"));
  EXPECT_THAT(objection_of<Stencil<float16>>({.channels = 32, .side = 64, .taps = 21}),
              HasSubstr("fits the shared memory"));
  const Outlook in_rows = outlook_of<Stencil<float16>>({.nhwc = true, .channels = 16});
  EXPECT_EQ(in_rows.objection, nullptr);
  EXPECT_EQ(in_rows.workspace_bytes(false), 0);
  EXPECT_EQ(in_rows.needs.source, 16);
  EXPECT_THAT(objection_of<StencilGradient<float16>>({}), HasSubstr("only the weight gradient"));
}

TEST(Rewrite, RepackCopiesOnlyWhatLacksVectors) {
  using Repacked = With<Repack, OnHopper<ChannelTma>>;
  EXPECT_THAT(objection_of<Repacked>({.nhwc = true}), HasSubstr("already lie in rows"));
  EXPECT_EQ(outlook_of<Repacked>({}).copies.source, 8 * 16 * 16 * 64 * 2);
  EXPECT_THAT(objection_of<Repacked>({}, {}, {.workspace_limit = 1 << 17}), HasSubstr("copies would exceed"));
  const Copies odd = outlook_of<Repacked>({.form = Form::weight_gradient, .nhwc = true, .filters = 20}).copies;
  EXPECT_EQ(odd.source, 0);
  EXPECT_EQ(odd.second, 8 * 16 * 16 * 24 * 2);
}

TEST(Rewrite, RepackMatricesCopiesWhatItsFeedCannotRead) {
  // Three As of 10 by 20 lie along k, and share one B that lies along its 16 rows.
  const Task task{.form = Form::product,
                  .bytes = 2,
                  .batch = 10,
                  .groups = 3,
                  .channels = 20,
                  .filters = 16,
                  .source = {.n = 20, .c = 1, .g = 200},
                  .filter = {.k = 1, .c = 16}};
  using ForTma = RepackMatrices<MatrixTma>;
  EXPECT_EQ(ForTma::copies(task).source, detail::round_up(3 * 10 * 24 * 2, 256));
  EXPECT_EQ(ForTma::copies(task).second, 0);
  EXPECT_EQ(ForTma::rewrite(task).channels, 20);
  EXPECT_THAT(ForTma::fit(ForTma::rewrite(task)), HasSubstr("already have the vectors"));

  EXPECT_EQ(RepackMatrices<>::copies(task).second, 16 * 24 * 2);
  EXPECT_EQ(RepackMatrices<>::rewrite(task).channels, 24);
  EXPECT_EQ(RepackMatrices<>::rewrite(task).filter.g, 0);
  EXPECT_THAT(objection_to<RepackMatrices<>>({}), HasSubstr("only a product's"));
}

TEST(Rewrite, PadGroupsGivesEachGroupWholeVectors) {
  const Task task = task_of({.nhwc = true, .channels = 20, .groups = 3});
  EXPECT_EQ(PadGroups::copies(task).source, 8 * 16 * 16 * 72 * 2);
  const Task padded = PadGroups::rewrite(task);
  EXPECT_EQ(padded.channels, 24);
  EXPECT_EQ(padded.source.g, 24);
  EXPECT_EQ(ChannelVectors<>::fit(padded, detail::Side::source(), 64), nullptr);
  EXPECT_THAT(PadGroups::fit(padded), HasSubstr("no whole vectors"));
  EXPECT_THAT(objection_to<PadGroups>({.channels = 20}), HasSubstr("several groups"));
  EXPECT_THAT(objection_to<PadGroups>({.form = Form::weight_gradient, .channels = 20, .groups = 3}),
              HasSubstr("correlation"));
}

TEST(Rewrite, Im2colLeavesOneTap) {
  const Task patches = Im2col::rewrite(task_of({.channels = 3, .stride = 2}));
  EXPECT_EQ(patches.channels, 32);
  EXPECT_EQ(patches.taps(), 1);
  EXPECT_EQ(patches.axes[2].source, 8);
  EXPECT_THAT(objection_to<Im2col>({.side = 64, .taps = 5}), HasSubstr("far larger"));
  EXPECT_THAT(objection_to<Im2col>({.form = Form::backward, .stride = 2}), HasSubstr("one phase"));
}

TEST(Rewrite, Col2imGivesEachTapAColumnOverThePaddedImage) {
  const Task terms = Col2im::rewrite(task_of({.filters = 3}));
  EXPECT_EQ(terms.filters, 27);
  EXPECT_EQ(terms.axes[1].target, 18);
  EXPECT_EQ(Col2im::copies(task_of({.form = Form::backward, .filters = 3, .stride = 2})).result, 8 * 8 * 8 * 27 * 4);
  EXPECT_THAT(objection_to<Col2im>({.filters = 17}), HasSubstr("too many filters"));
}

TEST(Rewrite, ShuffleMakesPhasesMoreFilters) {
  Task task = task_of({.form = Form::backward, .filters = 3, .taps = 4, .stride = 4});
  EXPECT_THAT(Shuffle::fit(task), HasSubstr("tile the image"));
  task.axes[1].pad = task.axes[2].pad = 0;
  EXPECT_EQ(Shuffle::fit(task), nullptr);
  EXPECT_EQ(Shuffle::rewrite(task).filters, 48);
  EXPECT_EQ(Shuffle::rewrite(task).phases(), 1);
}

TEST(Rewrite, OneFollowsAnother) {
  using Both = With<Fold, Bundle, OnHopper<Shifted<Runs>>>;
  const HopperConfig config{.n = 64};
  EXPECT_EQ(objection_of<Both>({.channels = 16, .filters = 2, .side = 8, .groups = 4}, config), "none");
  EXPECT_THAT(objection_of<Both>({.channels = 16, .filters = 2, .groups = 4}, config), HasSubstr("in fours"));
  EXPECT_THAT(detail::kernel_name<Both>(config, {}), testing::EndsWith("_bundled_folded"));
}

template <class... Entries>
void add_names(std::set<std::string>& names, const catalogue::List<Entries...>& /*list*/) {
  (names.insert(detail::kernel_name<typename Entries::Algorithm>(Entries::config, Entries::promise)), ...);
}
template <class... Operands>
void add_names(std::set<std::string>& names) {
  [&]<int... G>(detail::Sequence<G...>) {
    const auto of = [&]<class T>() { (add_names(names, catalogue::all_of<static_cast<Gpu>(G + 1), T>()), ...); };
    (of.template operator()<Operands>(), ...);
  }(detail::Iota<static_cast<int>(detail::last_gpu)>{});
}

template <class... Entries>
std::string quickest_of(const catalogue::List<Entries...>& list, const Task& task, Budget budget) {
  std::map<double, std::string> by_cycles;
  int place = 0;
  const auto weigh = [&]<class Entry>() {
    budget.costs = list.costs[place++];
    if (Entry::promise.role != task.role()) return;
    const Outlook outlook = propose<typename Entry::Algorithm>(task, Entry::config, Entry::promise, budget).outlook;
    if (outlook.objection == nullptr)
      by_cycles.emplace(outlook.cycles, detail::kernel_name<typename Entry::Algorithm>(Entry::config, Entry::promise));
  };
  (weigh.template operator()<Entries>(), ...);
  return by_cycles.begin()->second;
}

// The emulator has only four compute units.
template <Gpu G>
void expect_tiles_to_suit_layers() {
  constexpr int units = detail::usual_multiprocessors(G);  // With an image for each, no tile leaves any idle.
  const auto chosen = [](const Layer& layer) {
    return quickest_of(catalogue::own_to<G, float16>(), task_of(layer), {.machine = {{}, units}});
  };
  Layer large{.nhwc = true, .channels = 256, .filters = 256, .side = 64, .batch = units};
  for (const Form form : {Form::weight_gradient, Form::backward, Form::forward}) {
    large.form = form;
    EXPECT_EQ(chosen(large), "mfma_256x256x64_channels_2d_deep");
  }
  large.nhwc = false;
  EXPECT_EQ(chosen(large), "mfma_256x256x64_runs_2d_shifts_deep");
  EXPECT_THAT(chosen({.nhwc = true, .channels = 128, .filters = 128, .side = 64, .batch = units}),
              HasSubstr("_256x128x"));
  EXPECT_THAT(chosen({.nhwc = true, .side = 64, .batch = units}), HasSubstr("_128x64x"));
  EXPECT_THAT(chosen({.nhwc = true, .channels = 256, .filters = 256, .side = 14, .taps = 1}), HasSubstr("_64x64x"));
}

TEST(Catalogue, SuitsItsTilesToLayersOnInstinct) {
  expect_tiles_to_suit_layers<Gpu::gfx90a>();
  expect_tiles_to_suit_layers<Gpu::gfx942>();
  expect_tiles_to_suit_layers<Gpu::gfx950>();
}

TEST(Catalogue, DoesNotRepackWhereALargeGradientWouldBeScattered) {
  const auto chosen = [](int64 side) {
    const Layer layer{.form = Form::weight_gradient, .channels = 2560, .filters = 1280, .side = side, .batch = 1};
    return quickest_of(catalogue::own_to<Gpu::sm_90a, float16>(), task_of(layer), {});
  };
  EXPECT_THAT(chosen(12), testing::Not(HasSubstr("_repacked")));
  EXPECT_THAT(chosen(129), HasSubstr("_repacked"));
}

// Users' tuning records hold these names.
TEST(Catalogue, KeepsEachReleasedName) {
  std::set<std::string> names;
  add_names<float, tfloat32, tfloat32x3, float16, bfloat16, int8>(names);
  std::ifstream released(PLEAT_SOURCE_DIR "/test/algorithm/released_names.txt");
  int count = 0;
  for (std::string name; released >> name; ++count) EXPECT_TRUE(names.contains(name)) << name;
  EXPECT_GT(count, 100);
}

}  // namespace
}  // namespace pleat::test
