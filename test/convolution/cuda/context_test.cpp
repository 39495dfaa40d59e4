// The library leaves a thread's CUDA context as it found it, and works in the caller's own.
#include <cuda.h>
#include <dlfcn.h>
#include <unistd.h>

#include <filesystem>
#include <future>
#include <pleat/runtime/elementwise.hpp>
#include <pleat/runtime/gemv.hpp>

#include "../support.hpp"

namespace pleat::test {
namespace {

// Found at run time, so that the test starts where there is no driver.
template <class Function>
Function* in_driver(const char* symbol) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  return reinterpret_cast<Function*>(dlsym(library, symbol));
}
#define DRIVER_SYMBOL(symbol) in_driver<decltype(symbol)>(#symbol)
#define DRIVER(name) DRIVER_SYMBOL(name)
#define CALL(name, ...) EXPECT_EQ(DRIVER(name)(__VA_ARGS__), CUDA_SUCCESS) << #name

CUcontext current_context() {
  CUcontext context = nullptr;
  CALL(cuCtxGetCurrent, &context);
  return context;
}

bool primary_is_active(int ordinal) {
  unsigned flags = 0;
  int active = 0;
  CALL(cuDevicePrimaryCtxGetState, ordinal, &flags, &active);
  return active != 0;
}

// It is current while it lives.
class OwnContext {
 public:
  explicit OwnContext(int ordinal) {
    EXPECT_EQ(in_driver<CUresult(CUcontext*, unsigned, CUdevice)>("cuCtxCreate_v2")(&context_, 0, ordinal),
              CUDA_SUCCESS);
  }
  ~OwnContext() { CALL(cuCtxDestroy, context_); }
  OwnContext(const OwnContext&) = delete;
  OwnContext& operator=(const OwnContext&) = delete;

 private:
  CUcontext context_ = nullptr;
};

// Buffers of fp16 and a stream, in the context that is current when it is made.
class Bench {
 public:
  static constexpr std::size_t bytes = std::size_t{64} << 20;

  Bench() {
    CALL(cuStreamCreate, &stream, CU_STREAM_NON_BLOCKING);
    CALL(cuMemAlloc, &memory_, 4 * bytes);
    CALL(cuMemsetD16Async, memory_, 0x3c00, bytes / 2, stream);
    CALL(cuMemsetD16Async, memory_ + bytes, 0, 3 * bytes / 2, stream);
  }
  ~Bench() {
    CALL(cuCtxPushCurrent, context_);
    CALL(cuStreamDestroy, stream);
    CALL(cuMemFree, memory_);
    CALL(cuCtxPopCurrent, &context_);
  }
  Bench(const Bench&) = delete;
  Bench& operator=(const Bench&) = delete;

  [[nodiscard]] void* ones() const { return part(0); }
  [[nodiscard]] void* result() const { return part(1); }
  [[nodiscard]] void* workspace() const { return part(2); }
  [[nodiscard]] void* prepared() const { return part(3); }

  // The result's first element, which must be a positive normal number. It is then cleared.
  int take_first() {
    std::uint16_t bits = 0;
    CALL(cuCtxPushCurrent, context_);
    CALL(cuStreamSynchronize, stream);
    CALL(cuMemcpyDtoH, &bits, memory_ + bytes, 2);
    CALL(cuMemsetD16Async, memory_ + bytes, 0, 1, stream);
    CALL(cuCtxPopCurrent, &context_);
    return static_cast<int>((std::int64_t{1024 + bits % 1024} << (bits >> 10 & 31)) >> 25);
  }

  CUstream stream = nullptr;

 private:
  [[nodiscard]] void* part(int index) const {
    return reinterpret_cast<void*>(memory_ + index * bytes);  // NOLINT(performance-no-int-to-ptr)
  }

  CUcontext context_ = current_context();
  CUdeviceptr memory_ = 0;
};

class Contexts : public testing::TestWithParam<bool> {
 protected:
  void SetUp() override {
    for (const Device& device : Device::all()) {
      if (device.kind() == Device::Kind::cuda) gpus.push_back(device);
    }
    if (gpus.empty()) GTEST_SKIP() << "There is no GPU.";
  }
  void TearDown() override { std::filesystem::remove_all(db_); }

  // Makes, runs and destroys a plan of each kind. All inputs are ones, so each result counts its terms.
  void run_everything(const Device& device, Bench& bench) const {
    const bool specialize = GetParam();
    const auto before = current_context();
    const auto expect = [&](const auto& plan, int terms) {
      EXPECT_EQ(current_context(), before) << plan.kernel();
      EXPECT_EQ(bench.take_first(), terms) << plan.kernel();
    };
    void* const ones = bench.ones();

    // Its kernels take more than 48 KiB of shared memory on Hopper, which each context must be asked for.
    const Convolution problem = square(8, 128, 128, 16, 3);
    for (const auto& [direction, terms] : {std::pair{Direction::forward, 4 * 128},
                                           {Direction::data_gradient, 4 * 128},
                                           {Direction::weight_gradient, 8 * 15 * 15},
                                           {Direction::bias_gradient, 8 * 16 * 16}}) {
      const bool prepares = direction == Direction::forward;
      const Plan plan(problem, device,
                      {.direction = direction,
                       .workspace_limit = Bench::bytes,
                       .prepared_filter = prepares,
                       .specialize = specialize,
                       .db = db_});
      EXPECT_EQ(current_context(), before);
      EXPECT_EQ(plan.provenance().specialized, specialize && direction != Direction::bias_gradient)
          << plan.provenance().why_not_specialized;
      if (prepares) plan.prepare_filter(ones, bench.prepared(), bench.stream);
      plan.run({.input = ones,
                .filter = prepares ? bench.prepared() : ones,
                .output_gradient = ones,
                .result = bench.result(),
                .workspace = bench.workspace(),
                .workspace_bytes = Bench::bytes},
               bench.stream);
      expect(plan, terms);
    }

    const GemmOptions options{.workspace_limit = Bench::bytes, .specialize = specialize, .db = db_};
    const GemmPlan gemm({.m = 256, .n = 256, .k = 256, .type = DataType::fp16}, device, options);
    gemm.run({ones, ones, bench.result(), bench.workspace(), Bench::bytes}, bench.stream);
    expect(gemm, 256);
    const GemvPlan gemv({.m = 64, .k = 512, .type = DataType::fp16}, device, options);
    gemv.run({ones, ones, bench.result(), bench.workspace(), Bench::bytes}, bench.stream);
    expect(gemv, 512);
    const ElementwisePlan add({Function::add, DataType::fp16, {{64}}, {{64}}, {{64}}}, device,
                              {.specialize = specialize, .db = db_});
    add.run({ones, ones, bench.result()}, bench.stream);
    expect(add, 2);
  }

  // With memory in the device's primary context, from a thread that has no context, or one on another GPU.
  void run_from_outside(const Device& device, std::optional<int> own_ordinal = std::nullopt) const {
    CUcontext primary = nullptr;
    CALL(cuDevicePrimaryCtxRetain, &primary, device.ordinal());
    CALL(cuCtxPushCurrent, primary);
    Bench bench;
    CALL(cuCtxPopCurrent, &primary);
    std::async(std::launch::async, [&] {
      std::optional<OwnContext> own;
      if (own_ordinal) own.emplace(*own_ordinal);
      const auto before = current_context();
      ASSERT_EQ(before != nullptr, own.has_value());
      run_everything(device, bench);
      EXPECT_EQ(current_context(), before);
    }).get();
  }

  std::vector<Device> gpus;

 private:
  std::string db_ = testing::TempDir() + "pleat_contexts_" + std::to_string(getpid());
};

// The second context meets kernels that were first used in one that is gone.
TEST_P(Contexts, TheCallersOwnIsUsedAndKept) {
  const bool was_active = primary_is_active(0);
  for (int round = 0; round < 2; ++round) {
    const OwnContext own(0);
    const auto before = current_context();
    Bench bench;
    run_everything(gpus[0], bench);
    EXPECT_EQ(current_context(), before);
  }
  EXPECT_EQ(primary_is_active(0), was_active);
}

TEST_P(Contexts, AFreshThreadIsLeftWithNone) { run_from_outside(gpus[0]); }

TEST_P(Contexts, APlanOnAnotherGpuLeavesTheFirstAlone) {
  if (gpus.size() < 2) GTEST_SKIP() << "There is only one GPU.";
  if (primary_is_active(0)) GTEST_SKIP() << "An earlier test of this process has used the first GPU.";
  run_from_outside(gpus[1]);
  run_from_outside(gpus[1], 0);
  EXPECT_FALSE(primary_is_active(0));
}

INSTANTIATE_TEST_SUITE_P(With, Contexts, testing::Bool(),
                         [](const auto& info) { return info.param ? "SpecializedKernels" : "BuiltInKernels"; });

}  // namespace
}  // namespace pleat::test
