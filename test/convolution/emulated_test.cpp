// What only the emulator can show: which instructions ran, and offsets past 4 GiB in little memory.
#include <sys/mman.h>

#include <algorithm>
#include <pleat/utility/arch/host/emulator.hpp>
#include <pleat/utility/convert.hpp>

#include "support.hpp"

namespace pleat::test {
namespace {

emulator::Statistics statistics_of(const Convolution& problem, const char* target, const PlanOptions& options = {}) {
  const Device device(target);
  const emulator::Scope scope({});
  driver::Trial trial(problem, device, options);
  EXPECT_EQ(trial.verify(Plan(problem, device, options)).fault, "");
  return scope.statistics();
}

TEST(EmulatedTargets, HopperRunsWgmmaAndTmaInEveryDirection) {
  const Convolution problem = square(4, 64, 128, 12, 3);
  const Device device("cpu:sm_90a");
  const auto has_tma = [](const KernelVerdict& verdict) { return verdict.kernel.ends_with("_tma"); };
  if (may_lack_kernels(device) && std::ranges::none_of(consider_kernels(problem, device), has_tma))
    GTEST_SKIP() << "PLEAT_KERNEL_FILTER left these kernels out.";
  for (const Direction direction : gemm_directions) {
    const auto hopper = statistics_of(problem, "cpu:sm_90a", {.direction = direction});
    EXPECT_GT(hopper.count("wgmma"), 0);
    EXPECT_GT(hopper.count("tma.load.im2col"), 0);
  }
}

TEST(EmulatedTargets, EachOfHoppersBlocksLoadsASmallFilterOnce) {
  const Convolution problem = square(3, 128, 64, 16, 1);
  const PlanOptions options{.kernel = "wgmma_128x64x64_channels_tma"};
  const Device device("cpu:sm_90a");
  if (may_lack_kernels(device) &&
      std::ranges::count(consider_kernels(problem, device), options.kernel, &KernelVerdict::kernel) == 0)
    GTEST_SKIP() << "PLEAT_KERNEL_FILTER left this kernel out.";
  constexpr int tiles = 6, steps = 2;
  const auto statistics = statistics_of(problem, "cpu:sm_90a", options);
  const auto boxes = statistics.count("tma.load.im2col") / (tiles * steps);  // A trial may run it more than once.
  EXPECT_GT(boxes, 0);
  EXPECT_EQ(statistics.count("tma.load") - statistics.count("tma.load.im2col"),
            boxes * device.multiprocessors() * steps);
}

TEST(EmulatedTargets, RunTheirOwnAtomsInEveryDirection) {
  for (const Direction direction : gemm_directions) {
    const Convolution problem = square(4, 64, 128, 12, 3);
    const auto ampere = statistics_of(problem, "cpu:sm_80", {.direction = direction});
    EXPECT_GT(ampere.count("mma"), 0);
    EXPECT_GT(ampere.count("cp.async"), 0);
    EXPECT_EQ(statistics_of(problem, "cpu", {.direction = direction}).count("mma"), 0);
  }
}

TEST(EmulatedTargets, AStridedDataGradientMultipliesNoMoreThanItsForwardPass) {
  Convolution problem = square(2, 128, 128, 16, 3);
  problem.axes[0].stride = problem.axes[1].stride = 2;
  const auto products = [&](Direction direction) {
    return statistics_of(problem, "cpu:sm_80", {.direction = direction, .kernel = "mma_128x128x32_channels"})
        .count("mma");
  };
  EXPECT_EQ(products(Direction::data_gradient), products(Direction::forward));
}

// Address space, of which only the pages that are touched take memory.
class Sparse {
 public:
  explicit Sparse(const TensorGeometry& tensor)
      : bytes_(tensor.span * sizeof(float16)),
        data_(static_cast<float16*>(
            mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0))) {
    offsets_ = {0};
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

  [[nodiscard]] float16* data() const { return data_; }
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

// Then come any means and variances.
std::vector<float> result_of(const Convolution& problem, const Plan& plan, Direction direction) {
  const Geometry geometry = geometry_of(problem);
  const Sparse x(geometry.input), w(geometry.filter), y(geometry.output);
  const Sparse& result = direction == Direction::forward ? y : direction == Direction::data_gradient ? x : w;
  std::vector<Vector<float, 4>> workspace(plan.workspace_bytes() / 16 + 1);
  std::vector<float> norms(problem.batch * problem.in_channels), moments(2 * problem.batch);
  for (std::size_t i = 0; i < norms.size(); ++i) norms[i] = static_cast<float>(i % 3) - 1;
  plan.run({.input = x.data(),
            .filter = w.data(),
            .output_gradient = y.data(),
            .bias = w.data(),
            .residual = y.data(),
            .result = result.data(),
            .workspace = workspace.data(),
            .workspace_bytes = plan.workspace_bytes(),
            .prologue_scale = norms.data(),
            .prologue_shift = norms.data(),
            .means = moments.data(),
            .variances = moments.data() + problem.batch});
  std::vector<float> values = result.values();
  values.insert(values.end(), moments.begin(), moments.end());
  return values;
}

using FarOffsets = OnEachDevice;

TEST_P(FarOffsets, AreRebasedOrWidened) {
  if (!emulated()) GTEST_SKIP() << "suites/large.csv does this on a GPU.";
  const Convolution near = square(5, 16, 16, 4, 3);
  Convolution far_images = near;
  far_images.input = far_images.output = Format(Shape{1'000'000'000, 1, 64, 16});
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

TEST_P(FarOffsets, OfOneImageAreRebasedInBands) {
  if (!emulated()) GTEST_SKIP() << "suites/cliffs.csv does this on a GPU.";
  int turn = 0;
  for (const Axis& down : {Axis{.input = 45, .filter = 3, .pad_left = 1},
                           Axis{.input = 51, .filter = 4, .stride = 2, .dilation = 3, .pad_left = 2}}) {
    Convolution near = square(2, 8, 8, 3, 3);
    near.axes[0] = down;
    Convolution far = near;
    far.input = far.output = Format(Shape{32, 1, 30'000'000, 8});
    for (const Direction direction : gemm_directions) {
      const PlanOptions options{.direction = direction};
      const auto expected = result_of(near, Plan(near, device(), options), direction);
      std::vector<Plan> plans = plans_of_each_kernel(far, options);
      std::erase_if(plans, [](const Plan& plan) { return plan.kernel().ends_with("_wide"); });
      EXPECT_TRUE(!plans.empty() || may_lack_kernels(device()));
      for (const Plan& plan : plans) {
        if (&plan != plans.data() && ++turn % 3 != 0) continue;
        EXPECT_EQ(result_of(far, plan, direction), expected) << plan.kernel() << ": " << describe(far, options);
      }
    }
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

PLEAT_TEST_ON_EACH_DEVICE(FarOffsets);

}  // namespace
}  // namespace pleat::test
