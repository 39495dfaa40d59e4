// Prints what making a plan and launching it cost the host, for docs/performance.md.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <chrono>
#include <cstdio>

#include "../support.hpp"
#include "driver/harness/memory.hpp"

namespace pleat::test {
namespace {

// Few enough that the stream's queue never fills, and so never holds the host up.
constexpr int calls = 101;

template <class Call>
double median_microseconds(const Call& call) {
  std::vector<double> times(calls);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    call();
    time = std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
  }
  std::ranges::sort(times);
  return times[calls / 2];
}

void print_spread(const char* what, std::vector<double> times) {
  if (times.empty()) return;
  std::ranges::sort(times);
  std::printf("%s: %.1f to %.1f us, median %.1f\n", what, times.front(), times.back(), times[times.size() / 2]);
}

void measure(const Device& device) {
  // ResNet-50's largest tensor has 206 MB. Only the host's time matters here, so the data do not.
  constexpr std::size_t bytes = std::size_t{256} << 20;
  const driver::Memory source(true, bytes), result(true, bytes), workspace(true, bytes);
  const Operands operands{.input = source.data(),
                          .filter = source.data(),
                          .output_gradient = source.data(),
                          .result = result.data(),
                          .workspace = workspace.data(),
                          .workspace_bytes = bytes};
  cudaStream_t stream = nullptr;
  cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);

  std::string slowest;
  std::vector<double> making, without_workspace, with_workspace;
  for (NamedProblem& row : read_suite("resnet50.csv")) {
    Convolution& problem = row.problem;
    problem.type = DataType::fp16;
    for (const Layout layout : {Layout::nchw, Layout::nhwc}) {
      problem.input = problem.filter = problem.output = layout;
      for (const Direction direction : gemm_directions) {
        making.push_back(median_microseconds([&] { return Plan(problem, device, {.direction = direction}); }));
        const Plan plan(problem, device, {.direction = direction});
        if (making.back() == std::ranges::max(making)) slowest = row.name + ", with " + plan.kernel();
        (plan.workspace_bytes() > 0 ? with_workspace : without_workspace).push_back(median_microseconds([&] {
          plan.run(operands, stream);
        }));
        cudaStreamSynchronize(stream);
      }
    }
  }
  print_spread("Making a plan", making);
  std::printf("The slowest to make: %s\n", slowest.c_str());
  print_spread("Launching one with no workspace", without_workspace);
  print_spread("Launching one with a workspace, and so two kernels or more", with_workspace);
  cudaStreamDestroy(stream);
}

}  // namespace
}  // namespace pleat::test

int main() try { pleat::test::measure(pleat::Device("cuda")); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
