// Offsets past 4 GiB. The emulator reaches them in little memory.
#include <sys/mman.h>

#include <algorithm>
#include <numeric>
#include <pleat/runtime/gemm.hpp>
#include <pleat/utility/convert.hpp>
#include <pleat/utility/vector.hpp>
#include <random>

#include "support.hpp"

namespace pleat::test {
namespace {

// Address space, of which only the pages that are touched take memory.
class Sparse {
 public:
  explicit Sparse(const TensorGeometry& tensor, int64 first = 0)
      : bytes_((first + tensor.span) * sizeof(float16)),
        data_(static_cast<float16*>(
            mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    offsets_ = {first};
    for (std::size_t d = 0; d < tensor.lengths.size(); ++d) {
      std::vector<int64> longer;
      for (const int64 offset : offsets_) {
        for (int64 i = 0; i < tensor.lengths[d]; ++i) longer.push_back(offset + i * tensor.strides[d]);
      }
      offsets_ = std::move(longer);
    }
    for (std::size_t i = 0; i < offsets_.size(); ++i)
      data_[offsets_[i]] = convert<float16>(static_cast<int>(i * i % 7) - 3);
  }
  ~Sparse() { munmap(data_, bytes_); }
  Sparse(const Sparse&) = delete;
  Sparse& operator=(const Sparse&) = delete;

  [[nodiscard]] float16* data() const { return data_ + offsets_.front(); }
  [[nodiscard]] std::vector<float> values() const {
    std::vector<float> all(offsets_.size());
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = convert<float>(data_[offsets_[i]]);
    return all;
  }

 private:
  std::size_t bytes_;
  float16* data_;
  std::vector<int64> offsets_;
};

// Then come any means and variances. Each tensor starts at the `first` element of a page.
std::vector<float> result_of(const Convolution& problem, const Plan& plan, Direction direction, int64 first = 0) {
  const Geometry geometry = geometry_of(problem);
  const Sparse x(geometry.input, first), w(geometry.filter, first), y(geometry.output, first);
  const Sparse bias({{problem.out_channels}, {1}, problem.out_channels});
  const Sparse& result = direction == Direction::forward ? y : direction == Direction::data_gradient ? x : w;
  std::vector<Vector<float, 4>> workspace(plan.workspace_bytes() / 16 + 1);
  std::vector<float> norms(std::max(problem.batch * problem.in_channels, problem.out_channels)),
      moments(2 * problem.batch);
  for (std::size_t i = 0; i < norms.size(); ++i) norms[i] = static_cast<float>(i % 3) - 1;
  const Sparse prepared({{}, {}, static_cast<int64>(plan.prepared_filter_bytes() / 2 + 1)});
  if (plan.prepared_filter_bytes() > 0) plan.prepare_filter(w.data(), prepared.data());
  plan.run({.input = x.data(),
            .filter = (plan.prepared_filter_bytes() > 0 ? prepared : w).data(),
            .output_gradient = y.data(),
            .bias = bias.data(),
            .residual = y.data(),
            .result = result.data(),
            .workspace = workspace.data(),
            .workspace_bytes = plan.workspace_bytes(),
            .scale = norms.data(),
            .shift = norms.data(),
            .prologue_scale = norms.data(),
            .prologue_shift = norms.data(),
            .means = moments.data(),
            .variances = moments.data() + problem.batch});
  std::vector<float> values = result.values();
  values.insert(values.end(), moments.begin(), moments.end());
  return values;
}

class FarOffsets : public OnEachDevice {
 protected:
  // Of the kernels with 32-bit indices that can run the `far` problem, it takes the best, and one in so many others.
  void expect_as_near(const Convolution& far, const Convolution& near, const PlanOptions& options, int one_in = 3) {
    const auto expected = result_of(near, Plan(near, device(), options), options.direction);
    std::vector<Plan> plans = plans_of_each_kernel(far, options);
    std::erase_if(plans, [](const Plan& plan) { return plan.kernel().ends_with("_wide"); });
    const auto is_narrow = [](const KernelVerdict& each) {
      return each.objection.empty() && !each.kernel.ends_with("_wide");
    };
    EXPECT_TRUE(std::ranges::any_of(consider_kernels(far, device(), options), is_narrow)) << describe(far, options);
    for (const Plan& plan : plans) {
      if (&plan != plans.data() && ++turn_ % one_in != 0) continue;
      const std::string what = plan.kernel() + ": " + describe(far, options);
      EXPECT_LE(plan.workspace_bytes(), options.workspace_limit) << what;
      EXPECT_EQ(result_of(far, plan, options.direction), expected) << what;
    }
    if (plans.empty()) return;
    EXPECT_EQ(result_of(far, plans.front(), options.direction, 1), expected) << "Not aligned.";
  }

 private:
  int turn_ = 0;
};

TEST_P(FarOffsets, AreRebasedOrWidened) {
  if (!emulated()) GTEST_SKIP() << "suites/large.csv does this on a GPU.";
  const Convolution near = square(5, 16, 16, 4, 3);
  Convolution far_images = near;
  far_images.input = far_images.output = Format(Shape{2'200'000'000, 1, 64, 16});
  Convolution far_rows = near;
  far_rows.input = far_rows.output = Format(Shape{64, 1, 1'500'000'000, 16});

  for (const Direction direction : gemm_directions) {
    const PlanOptions options{.direction = direction};
    const auto expected = result_of(near, Plan(near, device(), options), direction);
    const Plan widened(far_rows, device(), {.direction = direction, .workspace_limit = 0});
    EXPECT_TRUE(widened.kernel().ends_with("_wide")) << widened.kernel();
    EXPECT_EQ(result_of(far_rows, widened, direction), expected);
    for (const KernelVerdict& verdict : consider_kernels(far_images, device(), options)) {
      EXPECT_EQ(verdict.objection.find("64-bit"), std::string::npos)
          << verdict.kernel << " should take slices of the batch";
    }
    for (const Plan& plan : plans_of_each_kernel(far_images, options))
      EXPECT_EQ(result_of(far_images, plan, direction), expected) << plan.kernel();
  }
}

TEST_P(FarOffsets, ReachAPrologueAndMoments) {
  if (!emulated()) GTEST_SKIP() << "It needs the host's sparse memory.";
  const Convolution near = square(5, 16, 16, 4, 3);
  const PlanOptions options{.prologue = {.scale_and_shift = Per::image}, .moments = {Per::image, 1}};
  const auto expected = result_of(near, Plan(near, device(), options), Direction::forward);
  EXPECT_GT(expected.back(), 1);
  Convolution far = near;
  far.input = Format(Shape{1'000'000'000, 1, 64, 16});
  for (const Shape& strides : {far.input.strides, Shape{16, 300'000'000, 4, 1}}) {
    far.output = Format(strides);
    EXPECT_THAT(result_of(far, Plan(far, device(), options), Direction::forward),
                testing::Pointwise(testing::FloatNear(1e-2F), expected));
  }
}

TEST_P(FarOffsets, OfOneImageReachAPaddingModeAndUpsampling) {
  if (!emulated()) GTEST_SKIP() << "It needs the host's sparse memory.";
  for (const PaddingMode mode : {PaddingMode::zeros, PaddingMode::reflect}) {
    Convolution near = square(2, 12, 8, 4, 3);
    near.padding_mode = mode;
    near.axes[1].upsample = 2;
    Convolution far = near;
    far.input = Format(Shape{64, 1, 1'500'000'000, 16});
    far.filter = Format(Shape{400'000'000, 1, 48, 16});
    for (const Direction direction : gemm_directions) {
      PlanOptions options{.direction = direction};
      if (direction == Direction::forward) options.prologue.scale_and_shift = Per::image;
      EXPECT_EQ(result_of(far, Plan(far, device(), options), direction),
                result_of(near, Plan(near, device(), options), direction))
          << describe(far, options);
    }
  }
}

TEST_P(FarOffsets, OfOneImageAreRebasedInBands) {
  if (!emulated()) GTEST_SKIP() << "suites/cliffs.csv does this on a GPU.";
  for (const Axis& down : {Axis{.input = 45, .filter = 3, .pad_left = 1},
                           Axis{.input = 51, .filter = 4, .stride = 2, .dilation = 3, .pad_left = 2}}) {
    Convolution near = square(2, 8, 8, 3, 3);
    near.axes[0] = down;
    Convolution far = near;
    far.input = far.output = Format(Shape{32, 1, 30'000'000, 8});
    for (const Direction direction : gemm_directions) expect_as_near(far, near, {.direction = direction});
  }
}

// A long signal, a wide image, and a volume of few layers that lie far apart.
TEST_P(FarOffsets, OfAnInnerAxisAreRebasedInBands) {
  if (!emulated()) GTEST_SKIP() << "It needs the host's sparse memory.";
  const Axis cut{.input = 51, .filter = 3, .stride = 2, .pad_left = 2}, few{.input = 3, .filter = 2, .pad_left = 1};
  struct Case {
    std::vector<Axis> axes;
    Shape strides;
    std::size_t limit = 1 << 20;
  };
  for (const auto& [axes, strides, limit] : {Case{{cut}, {8, 1, 30'000'000}}, Case{{few, cut}, {32, 1, 8, 30'000'000}},
                                             Case{{few, cut, few}, {2048, 1, 600'000'000, 32, 8}, 30'000}}) {
    Convolution near = square(2, 8, 8, 3, 3);
    near.axes = axes;
    Convolution far = near;
    far.input = far.output = Format(strides);
    for (const Direction direction : gemm_directions)
      expect_as_near(far, near, {.direction = direction, .workspace_limit = limit}, 5);
  }
}

// A band then has all of the images.
TEST_P(FarOffsets, OfChannelsRoundAnInnerBatchAreStagedInBands) {
  if (!emulated()) GTEST_SKIP() << "It needs the host's sparse memory.";
  const Axis cut{.input = 51, .filter = 3, .stride = 2, .pad_left = 2}, few{.input = 3, .filter = 2, .pad_left = 1};
  for (const auto& [axes, strides] : {std::pair{std::vector{cut}, Shape{1, 300'000'000, 4}},
                                      std::pair{std::vector{cut, few}, Shape{1, 300'000'000, 16, 4}}}) {
    Convolution near = square(4, 8, 8, 3, 3);
    near.axes = axes;
    Convolution far = near;
    far.input = far.output = Format(strides);
    for (const Direction direction : gemm_directions) {
      PlanOptions options{.direction = direction, .workspace_limit = axes.size() == 1 ? 6'000U : 20'000U};
      if (direction == Direction::forward) options.fusion = {.beta = 2, .bias = true};
      expect_as_near(far, near, options, 5);
    }
  }
}

// Its filters lie far apart, or its channels, or only its groups. Each direction then cuts it in place or stages it.
TEST_P(FarOffsets, OfAFilterAreRebasedInSections) {
  if (!emulated()) GTEST_SKIP() << "suites/large.csv does this on a GPU.";
  struct Case {
    std::int64_t groups, channels, filters;
    Shape strides;
  };
  for (const auto& [groups, channels, filters, strides] :
       {Case{1, 24, 41, {30'000'000, 1, 48, 24}}, Case{1, 40, 24, {4, 30'000'000, 2, 1}},
        Case{5, 8, 8, {40'000'000, 1, 16, 8}}, Case{2, 8, 24, {50'000'001, 4, 2, 1}}}) {
    Convolution near = square(2, groups * channels, groups * filters, 4, 2);
    near.groups = groups;
    Convolution far = near;
    far.filter = Format(strides);
    for (const Direction direction : gemm_directions) {
      PlanOptions options{.direction = direction};
      if (direction == Direction::forward) options.fusion = {.beta = 2, .bias = true, .scale_and_shift = true};
      expect_as_near(far, near, options, 5);
    }
  }
}

TEST_P(FarOffsets, OfAFilterAreStagedWithinTheWorkspaceLimit) {
  if (!emulated()) GTEST_SKIP() << "It needs the host's sparse memory.";
  const Convolution near = square(2, 40, 41, 4, 2);
  Convolution far = near;
  far.filter = Format(Shape{4, 30'000'000, 2, 1});
  for (const Direction direction : {Direction::forward, Direction::weight_gradient})
    expect_as_near(far, near, {.direction = direction, .workspace_limit = 24'000}, 5);
}

TEST_P(FarOffsets, OfAFilterInFp8KeepEachChannelsScale) {
  if (!emulated()) GTEST_SKIP() << "It needs the host's sparse memory.";
  constexpr int filters = 72;
  Convolution problem = square(3, 16, filters, 1, 1, DataType::e4m3);
  const PlanOptions options{.fusion = {.bias = true, .scales = {.filter = Scale::channel}}};
  std::vector<float> scales(filters);
  std::iota(scales.begin(), scales.end(), 1);
  const auto result_with = [&](int64 pitch) {
    problem.filter = Format(Shape{2 * pitch, 1, 16, 16});
    // Their bytes are finite in fp8 too.
    const Sparse x({{3, 8}, {8, 1}, 24}), w({{filters, 8}, {pitch, 1}, filters * pitch});
    const Sparse bias({{filters}, {1}, filters}), y({{3, filters}, {filters, 1}, int64{3} * filters});
    const Plan plan(problem, device(), options);
    std::vector<Vector<float, 4>> workspace(plan.workspace_bytes() / 16 + 1);
    plan.run({.input = x.data(),
              .filter = w.data(),
              .bias = bias.data(),
              .result = y.data(),
              .workspace = workspace.data(),
              .workspace_bytes = plan.workspace_bytes(),
              .scales = {.filter = scales.data()}});
    return y.values();
  };
  if (consider_kernels(problem, device(), options).empty()) GTEST_SKIP() << "PLEAT_KERNEL_FILTER left fp8 out.";
  EXPECT_EQ(result_with(30'000'000), result_with(8));
}

// Each operand in turn spans too much, along its rows or along the reduction, and then a batch does.
TEST_P(FarOffsets, OfMatricesLeaveAKernelWithNarrowIndices) {
  if (!emulated()) GTEST_SKIP() << "It needs the host's sparse memory.";
  const auto c_of = [&](const MatrixProduct& product, const GemmOptions& options) {
    const auto lying = [&](const MatrixLayout& layout, int64 rows, int64 columns) {
      const int64 leading = layout.leading > 0 ? layout.leading : layout.transposed ? rows : columns;
      const Shape strides{layout.batch_stride, layout.transposed ? 1 : leading, layout.transposed ? leading : 1};
      return TensorGeometry{{product.batch, rows, columns},
                            strides,
                            (product.batch - 1) * strides[0] + rows * strides[1] + columns * strides[2]};
    };
    const Sparse a(lying(product.a, product.m, product.k)), b(lying(product.b, product.k, product.n)),
        c(lying(product.c, product.m, product.n));
    const GemmPlan plan(product, device(), options);
    std::vector<Vector<float, 4>> workspace(plan.workspace_bytes() / 16 + 1);
    plan.run({a.data(), b.data(), c.data(), workspace.data(), plan.workspace_bytes()});
    return c.values();
  };
  const MatrixLayout near{.batch_stride = 4096}, far{.leading = 40'000'000, .batch_stride = 64};
  const MatrixLayout across{.transposed = true, .leading = far.leading, .batch_stride = 64};
  const MatrixLayout apart{.batch_stride = 600'000'000};
  for (const auto& [a, b, c] :
       {std::array{near, far, near}, std::array{near, across, near}, std::array{across, near, near},
        std::array{far, across, far}, std::array{apart, near, apart}}) {
    MatrixProduct product{.m = 40, .n = 56, .k = 48, .batch = 3, .type = DataType::fp16, .beta = 2};
    product.a = product.b = product.c = near;
    const auto expected = c_of(product, {});
    product.a = a, product.b = b, product.c = c;
    const auto verdicts = consider_kernels(product, device());
    const auto narrow =
        std::ranges::find_if(verdicts, [](const auto& each) { return !each.kernel.ends_with("_wide"); });
    ASSERT_NE(narrow, verdicts.end());
    EXPECT_EQ(c_of(product, {.kernel = narrow->kernel}), expected) << narrow->kernel;
  }
}

TEST_P(FarOffsets, OfImagesPastTwoToThe31LeaveAKernelWithNarrowIndices) {
  for (const Layout layout : {Layout::nchw, Layout::nhwc}) {
    for (const std::int64_t batch : {1, 2}) {
      for (const Direction direction : gemm_directions) {
        const Convolution problem = square(batch, 520, 8, 2048, 3, DataType::fp16, layout);
        const auto verdicts = consider_kernels(problem, device(), {.direction = direction});
        const auto narrow =
            std::ranges::find_if(verdicts, [](const auto& each) { return !each.kernel.ends_with("_wide"); });
        ASSERT_NE(narrow, verdicts.end());
        EXPECT_NO_THROW(Plan(problem, device(), {.direction = direction, .kernel = narrow->kernel}))
            << describe(problem, {.direction = direction});
      }
    }
  }
}

TEST_P(FarOffsets, OfChannelsAreStagedInTheWorkspace) {
  if (!emulated()) GTEST_SKIP() << "suites/cliffs.csv does this on a GPU.";
  // Whole, in runs of images, and in bands; with the batch inside the image; and with a 1x1 filter's plane inside.
  struct Case {
    int taps;
    Shape strides;
    std::size_t limit;
  };
  const Shape planes{400, 300'000'000, 6, 1};
  for (const auto& [taps, strides, limit] : {Case{3, planes, 1 << 20}, Case{3, planes, 40'000}, Case{3, planes, 14'000},
                                             Case{3, {1, 300'000'000, 18, 3}, 40'000}, Case{1, planes, 14'000}}) {
    Convolution near = square(3, 8, 8, 6, taps);
    near.axes[0].input = 60;
    Convolution far = near;
    far.input = far.output = Format(strides);
    for (const Direction direction : gemm_directions) {
      PlanOptions options{.direction = direction};
      if (direction == Direction::forward) options.fusion = {.beta = 2, .bias = true};
      options.workspace_limit = limit * (direction == Direction::weight_gradient ? 2 : 1);
      for (const KernelVerdict& verdict : consider_kernels(far, device(), options)) {
        if (verdict.kernel.ends_with("_wide")) continue;
        options.kernel = verdict.kernel;
        break;
      }
      const Plan plan(far, device(), options);
      EXPECT_LE(plan.workspace_bytes(), options.workspace_limit);
      EXPECT_EQ(result_of(far, plan, direction),
                result_of(near, Plan(near, device(), {.direction = direction, .fusion = options.fusion}), direction))
          << plan.kernel() << ": " << describe(far, options);
    }
  }
}

// One or two dimensions of some tensors lie far apart, and the others are packed in any order.
Format spread(const Shape& lengths, std::mt19937_64& random) {
  std::vector<std::size_t> order(lengths.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  const std::size_t first_far = order.size() - random() % 3;
  Shape strides(order.size());
  int64 stride = 1;
  for (std::size_t place = 0; place < order.size(); ++place) {
    const int64 length = lengths[order[place]];
    const int64 span = place + 1 == order.size() ? 1'200'000'000 + random() % 4'000'000'000 : random() % 600'000'000;
    if (place >= first_far) stride = std::max(stride, span / length / 8 * 8 + int64{random() % 8 == 0});
    strides[order[place]] = std::exchange(stride, stride * length);
  }
  return Format(strides);
}

TEST_P(FarOffsets, OfAnyDimensionsGiveWhatNearOnesDo) {
  if (!emulated()) GTEST_SKIP() << "It needs the host's sparse memory.";
  for (int seed = 0; seed < setting("PLEAT_RANDOM_PROBLEMS", 20) && !HasFailure(); ++seed) {
    std::mt19937_64 random(seed + setting("PLEAT_RANDOM_SEED", 0));
    const auto pick = [&](std::initializer_list<int64> choices) { return choices.begin()[random() % choices.size()]; };
    const int64 groups = pick({1, 1, 1, 2, 5});
    Convolution near = square(pick({1, 2, 3}), groups * pick({1, 3, 8, 20}), groups * pick({1, 8, 41, 72}), 1, 1);
    near.groups = groups;
    near.transposed = pick({0, 0, 1}) == 1;
    near.axes.resize(pick({1, 2, 2, 3}));
    for (Axis& axis : near.axes)
      axis = {.input = 3, .filter = pick({1, 2, 3}), .stride = pick({1, 1, 2}), .pad_left = pick({0, 1})};
    near.axes[random() % near.axes.size()].input = pick({8, 21});
    const Geometry geometry = geometry_of(near);
    Convolution far = near;
    far.input = spread(geometry.input.lengths, random);
    far.filter = spread(geometry.filter.lengths, random);
    far.output = spread(geometry.output.lengths, random);

    PlanOptions options{.direction = gemm_directions[random() % 3]};
    if (options.direction == Direction::forward)
      options.fusion = {.beta = static_cast<float>(pick({0, 2})), .bias = true, .scale_and_shift = true};
    // Preparing may copy the filter's whole span.
    options.prepared_filter = options.direction != Direction::weight_gradient && geometry_of(far).filter.span < 1 << 20;
    options.workspace_limit = pick({0, 8'000, 60'000, 1 << 22, 1 << 22});
    const auto expected = result_of(near, Plan(near, device(), options), options.direction);
    std::vector<Plan> plans = plans_of_each_kernel(far, options);
    if (!plans.empty()) plans = {plans[random() % plans.size()]};
    plans.emplace_back(far, device(), options);
    for (const Plan& plan : plans) {
      SCOPED_TRACE("seed " + std::to_string(seed) + ", " + plan.kernel() + ": " + describe(far, options));
      EXPECT_LE(plan.workspace_bytes(), options.workspace_limit);
      EXPECT_EQ(result_of(far, plan, options.direction, pick({0, 0, 1})), expected);
    }
  }
}

PLEAT_TEST_ON_EACH_DEVICE(FarOffsets);

}  // namespace
}  // namespace pleat::test
