// What only the emulator can show: which instructions ran.
#include <algorithm>
#include <pleat/utility/arch/host/emulator.hpp>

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

TEST(EmulatedTargets, NorDoesThatOfAFilterAsLargeAsTheImage) {
  Convolution problem = square(128, 128, 128, 3, 3);
  problem.axes[0] = problem.axes[1] = {.input = 3, .filter = 3};
  const auto products = [&](Direction direction) {
    return statistics_of(problem, "cpu:sm_80", {.direction = direction, .kernel = "mma_128x128x32_channels"})
        .count("mma");
  };
  EXPECT_EQ(products(Direction::data_gradient), products(Direction::forward));
}

}  // namespace
}  // namespace pleat::test
