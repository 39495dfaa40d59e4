// What only the emulator can show: which instructions ran, and offsets past 4 GiB in little memory.
#include <sys/mman.h>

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

TEST(EmulatedTargets, RunTheirOwnAtomsInEveryDirection) {
  for (const Direction direction : gemm_directions) {
    const Convolution problem = square(4, 64, 128, 12, 3);
    const auto hopper = statistics_of(problem, "cpu:sm_90a", {.direction = direction});
    EXPECT_GT(hopper.count("wgmma"), 0);
    EXPECT_GT(hopper.count("tma.load.im2col"), 0);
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

std::vector<float> result_of(const Convolution& problem, const Plan& plan, Direction direction) {
  const Geometry geometry = geometry_of(problem);
  const Sparse x(geometry.input), w(geometry.filter), y(geometry.output);
  const Sparse& result = direction == Direction::forward ? y : direction == Direction::data_gradient ? x : w;
  std::vector<Vector<float, 4>> workspace(plan.workspace_bytes() / 16 + 1);
  plan.run({.input = x.data(),
            .filter = w.data(),
            .output_gradient = y.data(),
            .result = result.data(),
            .workspace = workspace.data(),
            .workspace_bytes = plan.workspace_bytes()});
  return result.values();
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
    const Plan widened(far_rows, device(), options);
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

PLEAT_TEST_ON_EACH_DEVICE(FarOffsets);

}  // namespace
}  // namespace pleat::test
