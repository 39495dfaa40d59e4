// The checks can fail: with no GPU, they catch a pad that is off by one and a barrier that is missing.
#include <pleat/tensor_operation/atom/fma.hpp>
#include <pleat/tensor_operation/epilogue/partial_sums.hpp>
#include <pleat/tensor_operation/epilogue/staged_store.hpp>
#include <pleat/tensor_operation/pipeline/operand_loader.hpp>
#include <pleat/tensor_operation/scheduler/tile_grid.hpp>
#include <pleat/tensor_operation/view/convolution.hpp>
#include <pleat/utility/arch/launch.hpp>

#include "support.hpp"

namespace {
bool keep_barrier = true;
}

// The other headers have been read, so this reaches only the barrier of the main loop.
#define sync_block() (keep_barrier ? sync_block() : void())
#include <pleat/tensor_operation/kernel/launch_gemm.hpp>
#undef sync_block

namespace pleat::test {
namespace {

std::string fault_with(int pad_left, bool barrier) {
  keep_barrier = barrier;
  const auto run = [&](const Operands& operands, void* /*stream*/) {
    constexpr auto activations = packed(dim<"n">(2_c), dim<"c">(16_c), dim<"h">(6_c), dim<"w">(6_c));
    constexpr auto filter = packed(dim<"k">(16_c), dim<"c">(16_c), dim<"h">(3_c), dim<"w">(3_c));
    launch_gemm<Fma<float>, GemmConfig{.tile = {64, 32, 8}}>(
        convolve(slide<"h">(1, 1), slide<"w">(1, pad_left, 2 - pad_left))
            .forward(tensor(static_cast<const float*>(operands.input), activations),
                     tensor(static_cast<const float*>(operands.filter), filter),
                     tensor(static_cast<float*>(operands.result), activations)));
  };
  return driver::Trial(square(2, 16, 16, 6, 3, DataType::fp32, Layout::nchw), Device("cpu"), {})
      .verify(driver::Candidate{run})
      .fault;
}

TEST(PlantedFaults, NoneMeansAPass) { EXPECT_EQ(fault_with(1, true), ""); }
TEST(PlantedFaults, APadOffByOneIsCaught) { EXPECT_NE(fault_with(0, true), ""); }
TEST(PlantedFaults, ARemovedBarrierIsCaught) { EXPECT_NE(fault_with(1, false), ""); }

}  // namespace
}  // namespace pleat::test
