// Plans on CUDA's streams and in its graphs.
#include <cuda_runtime_api.h>

#include "../support.hpp"

namespace pleat::test {
namespace {

class Streams : public testing::Test {
 protected:
  void SetUp() override {
    if (device.kind() != Device::Kind::cuda) GTEST_SKIP() << "There is no GPU.";
    for (cudaStream_t& stream : streams)
      ASSERT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
  }

  void TearDown() override {
    for (cudaStream_t stream : streams) {
      if (stream != nullptr) cudaStreamDestroy(stream);
    }
  }

  Device device{"auto"};
  cudaStream_t streams[4] = {};
  // It packs its filter, and fills every multiprocessor.
  Convolution problem = square(32, 128, 128, 28, 3, DataType::fp16, Layout::nchw);
};

// A capture in this mode fails if anything allocates or synchronises.
TEST_F(Streams, AGraphCapturesEachDirection) {
  for (const Direction direction :
       {Direction::forward, Direction::data_gradient, Direction::weight_gradient, Direction::bias_gradient}) {
    const Plan plan(problem, device, {.direction = direction});
    const auto replay = [&](const Operands& operands, void* /*stream*/) {
      cudaGraph_t graph = nullptr;
      cudaGraphExec_t executable = nullptr;
      ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
      ASSERT_EQ(cudaStreamBeginCapture(streams[0], cudaStreamCaptureModeGlobal), cudaSuccess);
      plan.run(operands, streams[0]);
      ASSERT_EQ(cudaStreamEndCapture(streams[0], &graph), cudaSuccess);
      ASSERT_EQ(cudaGraphInstantiate(&executable, graph), cudaSuccess);
      for (int run = 0; run < 2; ++run) EXPECT_EQ(cudaGraphLaunch(executable, streams[0]), cudaSuccess);
      EXPECT_EQ(cudaStreamSynchronize(streams[0]), cudaSuccess);
      cudaGraphExecDestroy(executable);
      cudaGraphDestroy(graph);
    };
    EXPECT_EQ(driver::Trial(problem, device, {.direction = direction}).verify({replay, plan.workspace_bytes()}).fault,
              "");
  }
}

// All streams write the same values to the same result, each through its own workspace.
TEST_F(Streams, OnePlanSharesTheGpuWithItself) {
  for (const Direction direction : gemm_directions) {
    const Plan plan(problem, device, {.direction = direction});
    const std::size_t each = plan.workspace_bytes();
    const auto crowd = [&](Operands operands, void* /*stream*/) {
      char* workspaces = static_cast<char*>(operands.workspace);
      ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
      for (int run = 0; run < 100; ++run) {
        operands.workspace = workspaces + run % 4 * each;
        plan.run(operands, streams[run % 4]);
      }
      ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    };
    EXPECT_EQ(driver::Trial(problem, device, {.direction = direction}).verify({crowd, 4 * each}).fault, "");
  }
}

// A kernel may start before the stream's previous one has ended, so each must wait before it reads or writes.
TEST_F(Streams, EachRunSeesWhatThePreviousOneWrote) {
  const Convolution pointwise = square(64, 256, 256, 28, 1);
  const Plan plan(pointwise, device);
  const std::size_t bytes = geometry_of(pointwise).input.span * 2;
  const auto result_of = [&](bool waits) {
    const auto chain = [&](const Operands& operands, void* /*stream*/) {
      ASSERT_EQ(cudaMemset(operands.workspace, 0xff, bytes), cudaSuccess);
      ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
      plan.run({.input = operands.input, .filter = operands.filter, .result = operands.workspace}, streams[0]);
      if (waits) cudaStreamSynchronize(streams[0]);
      plan.run({.input = operands.workspace, .filter = operands.filter, .result = operands.result}, streams[0]);
      ASSERT_EQ(cudaDeviceSynchronize(), cudaSuccess);
    };
    return driver::Trial(pointwise, device, {}, {.pattern = reference::Pattern::random}).result({chain, bytes});
  };
  EXPECT_TRUE(result_of(false) == result_of(true));
}

}  // namespace
}  // namespace pleat::test
