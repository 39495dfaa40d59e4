// Compiling and the code cache need a run-time compiler, but no GPU.
#include <gmock/gmock.h>

#include <algorithm>
#include <future>

#include "runtime/device/scope.hpp"
#include "runtime/embed/embedded.hpp"
#include "runtime/jit/code.hpp"
#include "runtime/jit/compiler.hpp"
#include "support.hpp"

namespace pleat::test {
namespace {

using detail::Code;
using detail::code_for;
using detail::Source;
using testing::HasSubstr;

// Adds `step` times its index to each of `length` numbers.
Source ramp(int length, int shared_bytes = 64) {
  return {.header = "pleat/utility/arch/primitives.hpp",
          .recipe = R"(struct Ramp {
    struct Work { int length, step; };
    struct Kernel {
      static constexpr int shared_bytes = )" +
                    std::to_string(shared_bytes) + R"(;
      static constexpr bool starts_early = true;
      static constexpr int threads = 64;
      Work work;
      int* numbers;
      constexpr int blocks() const { return (work.length + 63) / 64; }
      PLEAT_DEVICE void operator()(char*) const {
        await_previous_kernel();
        const int i = block_index() * 64 + thread_index();
        if (i < work.length) numbers[i] += work.step * i;
      }
    };
    PLEAT_HOST_DEVICE static constexpr Kernel kernel(const Work& work) { return {work, nullptr}; }
    PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
      kernel.numbers = static_cast<int*>(pointers.result);
    }
  })",
          .work = "{" + std::to_string(length) + ", 3}"};
}

std::string refusal(const std::string& architecture, const Source& source, const std::string& db) {
  try {
    code_for(architecture, source, db);
  } catch (const Error& error) {
    return error.what();
  }
  return {};
}

class Nvrtc : public WithStore {
  void SetUp() override {
    try {
      detail::Compiler::for_architecture("sm_90a");
    } catch (const Error& error) {
      GTEST_SKIP() << error.what();
    }
  }
};

TEST_F(Nvrtc, WorksOutTheLaunchAndKeepsTheCode) {
  const Code first = code_for("sm_90a", ramp(1000), db);
  EXPECT_TRUE(first.bytes.starts_with("\177ELF"));
  EXPECT_EQ(first.facts.shape.blocks, 16);
  EXPECT_EQ(first.facts.shape.threads, 64);
  EXPECT_EQ(first.facts.shared_bytes, 64);
  EXPECT_TRUE(first.facts.starts_early);
  EXPECT_FALSE(first.facts.takes_maps);
  EXPECT_FALSE(first.cached);
  EXPECT_EQ(first.warning, "");

  const Code second = code_for("sm_90a", ramp(1000), db);
  EXPECT_TRUE(second.cached);
  EXPECT_EQ(second.bytes, first.bytes);
  const std::string entry = read(files("code").at(0));
  EXPECT_THAT(entry, HasSubstr(detail::Compiler::for_architecture("sm_90a").version()));
  EXPECT_THAT(entry, HasSubstr(detail::device_headers().digest));
  EXPECT_THAT(entry, HasSubstr("--std=c++20"));
}

TEST_F(Nvrtc, ThreadsCompileTogetherUnderKeysOfTheirOwn) {
  Source bounded = ramp(1000);
  bounded.min_blocks = 4;
  const std::vector<std::pair<std::string, Source>> jobs{
      {"sm_90a", ramp(1000)}, {"sm_80", ramp(1000)}, {"sm_90a", ramp(2000)}, {"sm_90a", bounded}};
  std::vector<std::future<Code>> codes;
  codes.reserve(jobs.size());
  for (const auto& job : jobs) codes.push_back(std::async(std::launch::async, code_for, job.first, job.second, db));
  std::vector<int> blocks(codes.size());
  std::ranges::transform(codes, blocks.begin(), [](auto& code) { return code.get().facts.shape.blocks; });
  EXPECT_THAT(blocks, testing::ElementsAre(16, 16, 32, 16));
  EXPECT_EQ(files("code").size(), jobs.size());
}

TEST_F(Nvrtc, CompilesABadEntryAgainAndLeavesItAlone) {
  const Code first = code_for("sm_90a", ramp(1000), db);
  const auto path = files("code").at(0);
  std::string spoiled = read(path);
  spoiled[spoiled.size() - 100] ^= 1;
  write(path, spoiled);

  const Code second = code_for("sm_90a", ramp(1000), db);
  EXPECT_FALSE(second.cached);
  EXPECT_EQ(second.bytes, first.bytes);
  EXPECT_THAT(second.warning, HasSubstr("corrupt"));
  EXPECT_EQ(read(path), spoiled);
  const Code third = code_for("sm_90a", ramp(1000), db);
  EXPECT_TRUE(third.cached);
  EXPECT_EQ(third.warning, "");
}

TEST_F(Nvrtc, CompilesWithAnUnwritableStore) {
  write(db, "a file");
  const Code code = code_for("sm_90a", ramp(1000), db);
  EXPECT_EQ(code.facts.shape.blocks, 16);
  EXPECT_THAT(code.warning, HasSubstr("cannot be written"));
}

TEST_F(Nvrtc, GivesTheCompilersComplaint) {
  Source source = ramp(1000);
  source.work = "no_such_work";
  EXPECT_THAT(refusal("sm_90a", source, db), HasSubstr("no_such_work"));
  EXPECT_THAT(refusal("sm_1", ramp(1000), db), HasSubstr("architecture"));
  EXPECT_TRUE(files("code").empty());
}

TEST_F(Nvrtc, LaunchesFromANewThreadAndInAGraph) {
  namespace gpu = detail::gpu;
  if (gpu::census().devices.empty()) GTEST_SKIP() << gpu::census().why_none;
  const Device device;
  EXPECT_THAT(detail::specialize(device, ramp(1000, 1 << 20), db).why_not, HasSubstr("shared memory"));
  const detail::Specialized kernel = detail::specialize(device, ramp(1000), db);
  ASSERT_NE(kernel.launcher, nullptr) << kernel.why_not;

  std::vector<int> found(1001);
  const std::size_t bytes = found.size() * sizeof(int);
  const std::unique_ptr<void, void (*)(void*)> numbers(gpu::allocate(bytes), gpu::release);
  gpu::set_bytes(numbers.get(), 0, bytes);
  std::async(std::launch::async, [&] {
    const detail::DeviceScope scope(device);
    kernel.launcher->launch({.result = numbers.get()}, nullptr);
  }).get();
  // This one is compiled and loaded in the midst of the capture.
  gpu::time_replays(
      [&](void* stream) {
        kernel.launcher->launch({.result = numbers.get()}, stream);
        const detail::Specialized shorter = detail::specialize(device, ramp(10, 100'000), db);
        ASSERT_NE(shorter.launcher, nullptr) << shorter.why_not;
        shorter.launcher->launch({.result = numbers.get()}, stream);
      },
      2);
  gpu::copy(found.data(), numbers.get(), bytes);
  for (int i = 0; i <= 1000; ++i) ASSERT_EQ(found[i], 3 * i * (i < 10 ? 5 : i < 1000 ? 3 : 0)) << i;
}

using NoCompiler = WithStore;

TEST_F(NoCompiler, IsAReasonThatNamesTheVariable) {
  const Variable nvrtc("PLEAT_NVRTC", (folder + "/absent.so").c_str());
  const Variable hiprtc("PLEAT_HIPRTC", "libm.so.6");
  EXPECT_THAT(refusal("sm_90a", ramp(1), db), HasSubstr("PLEAT_NVRTC names no run-time compiler"));
  EXPECT_THAT(refusal("gfx942", ramp(1), db), HasSubstr("lacks hiprtcVersion"));
}

}  // namespace
}  // namespace pleat::test
