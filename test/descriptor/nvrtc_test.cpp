// Device headers include no standard header, so that a run-time compiler, which has none, can read them.
#include <gtest/gtest.h>

#if defined(PLEAT_WITH_NVRTC)
#include <nvrtc.h>

#include <array>
#include <filesystem>
#include <fstream>
#include <string>

namespace {

constexpr const char* kernel = R"(
using namespace pleat;
extern "C" __global__ void gather(const float* from, float* to, int width) {
  const auto patches = packed(dim<"c">(4_c), dim<"w">(width)).pad<"w">(1_c, 1_c)
                           .embed<"w">(term<"x">(3_c, 1_c), term<"wo">(width, 1_c)).merge<"k", "c", "x">();
  auto source = tensor(from, patches);
  auto target = tensor(to, packed(dim<"k">(12_c), dim<"wo">(width)));
  const Array<int, 2> origin{0, thread_index()};
  ThreadCopy<Extents<12, 1>, decltype(source), decltype(target)>(source, origin, target, origin).run();
})";

// Such a header says so in its opening comment.
bool is_host_only(const std::filesystem::path& header) {
  std::ifstream file(header);
  std::string comment;
  for (std::string line; std::getline(file, line) && line.starts_with("//");) comment += line.substr(2);
  return comment.find("Host only") != std::string::npos;
}

std::string include_every_operation() {
  std::string lines;
  for (const auto& entry :
       std::filesystem::recursive_directory_iterator(PLEAT_SOURCE_DIR "/include/tensor_operation")) {
    if (entry.is_regular_file() && !is_host_only(entry.path())) lines += "#include \"" + entry.path().string() + "\"\n";
  }
  return lines;
}

TEST(Nvrtc, CompilesTheDeviceHeaders) {
  const std::string source = include_every_operation() + kernel;
  nvrtcProgram program = nullptr;
  ASSERT_EQ(nvrtcCreateProgram(&program, source.c_str(), "gather.cu", 0, nullptr, nullptr), NVRTC_SUCCESS);
  // Without the last, NVRTC takes a lambda in a __host__ __device__ function for host code.
  const std::array options{"--std=c++20", "--gpu-architecture=compute_90a", "--device-as-default-execution-space"};
  const nvrtcResult result = nvrtcCompileProgram(program, options.size(), options.data());

  std::size_t size = 0;
  nvrtcGetProgramLogSize(program, &size);
  std::string log(size, 0);
  nvrtcGetProgramLog(program, log.data());
  EXPECT_EQ(result, NVRTC_SUCCESS) << log;

  nvrtcGetPTXSize(program, &size);
  std::string ptx(size, 0);
  nvrtcGetPTX(program, ptx.data());
  EXPECT_NE(ptx.find("ld.global"), std::string::npos);
  nvrtcDestroyProgram(&program);
}

}  // namespace
#else
TEST(Nvrtc, CompilesTheDeviceHeaders) { GTEST_SKIP() << "The CUDA toolkit's NVRTC was not found."; }
#endif
