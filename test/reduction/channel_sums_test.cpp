// Runs on the best device: a GPU if there is one, else the emulator.
#include "../../runtime/reduction/channel_sums.hpp"
#include "../refused.hpp"

#include <gtest/gtest.h>
#include <sys/mman.h>

#include <cmath>
#include <limits>
#include <pleat/utility/convert.hpp>
#include <random>

#include "../../runtime/device/gpu_runtime.hpp"

namespace pleat::detail {
namespace {

using test::refusal_of;

constexpr std::size_t unlimited = std::numeric_limits<std::size_t>::max();
constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();

template <class T>
constexpr DataType type_of = same<T, float> ? DataType::fp32 : (same<T, float16> ? DataType::fp16 : DataType::bf16);

// The device's view of a vector, which gets the changes back at the end.
class Mirror {
 public:
  template <class T>
  Mirror(const Device& device, std::vector<T>& values) : host_(values.data()), bytes_(values.size() * sizeof(T)) {
    if (device.kind() == Device::Kind::emulator) return;
    data_ = gpu::allocate(bytes_);
    gpu::copy(data_, host_, bytes_);
  }
  ~Mirror() {
    if (data_ == host_) return;
    gpu::copy(host_, data_, bytes_);
    gpu::release(data_);
  }
  Mirror(const Mirror&) = delete;
  Mirror& operator=(const Mirror&) = delete;

  [[nodiscard]] void* data() const { return data_; }

 private:
  void* host_;
  std::size_t bytes_;
  void* data_ = host_;
};

// Gaps hold NaNs.
template <class T>
struct Sample {
  TensorGeometry geometry;
  std::vector<T> values;
  std::vector<double> sums;

  template <class Draw>
  Sample(const Shape& lengths, const Shape& strides, Draw draw) : geometry{lengths, strides, 1, sizeof(T)} {
    int64 count = 1;
    for (std::size_t i = 0; i < lengths.size(); ++i) {
      count *= lengths[i];
      geometry.span += std::max<int64>(lengths[i] - 1, 0) * strides[i];
    }
    values.assign(geometry.span, convert<T>(not_a_number));
    sums.assign(lengths[1], 0);
    for (int64 element = 0; element < count; ++element) {
      int64 offset = 0;
      int64 rest = element;
      for (std::size_t i = 0; i < lengths.size(); rest /= lengths[i++]) offset += rest % lengths[i] * strides[i];
      values[offset] = convert<T>(draw());
      sums[element / lengths[0] % lengths[1]] += convert<float>(values[offset]);
    }
  }

  // With the tensor `shift` elements past an aligned address.
  [[nodiscard]] std::vector<float> run(std::size_t workspace_limit, int shift = 0) const {
    const Device device;
    const ChannelSums plan(device, type_of<T>, geometry, workspace_limit);
    EXPECT_LE(plan.workspace_bytes, workspace_limit);
    std::vector<T> tensor(shift, T{});
    tensor.insert(tensor.end(), values.begin(), values.end());
    std::vector<T> results(sums.size() + 1, convert<T>(not_a_number));
    std::vector<float> workspace(plan.workspace_bytes / sizeof(float) + 1, not_a_number);
    {
      const Mirror in(device, tensor), out(device, results), scratch(device, workspace);
      detail::run(plan.steps, {static_cast<T*>(in.data()) + shift, nullptr, out.data(), scratch.data()}, nullptr);
    }
    for (const float& word : workspace) EXPECT_EQ(std::isnan(word), &word == &workspace.back());
    EXPECT_TRUE(std::isnan(convert<float>(results.back())));
    std::vector<float> wide;
    wide.reserve(sums.size());
    for (std::size_t c = 0; c < sums.size(); ++c) wide.push_back(convert<float>(results[c]));
    return wide;
  }
};

template <class T>
void expect_exact(const Shape& lengths, const Shape& strides) {
  std::minstd_rand random(1);
  const Sample<T> sample(lengths, strides, [&] { return static_cast<int>(random() % 7) - 3; });
  std::vector<float> expected;
  expected.reserve(sample.sums.size());
  for (const double sum : sample.sums) expected.push_back(convert<float>(convert<T>(static_cast<float>(sum))));
  for (const std::size_t limit : {unlimited, sizeof(float) * lengths[1] * 2, std::size_t{0}}) {
    EXPECT_EQ(sample.run(limit), expected) << sizeof(T) << "-byte elements, in a workspace of " << limit;
  }
}

void expect_exact_in_each_type(const Shape& lengths, const Shape& strides) {
  SCOPED_TRACE(testing::PrintToString(lengths) + " with strides " + testing::PrintToString(strides));
  expect_exact<float>(lengths, strides);
  expect_exact<float16>(lengths, strides);
  expect_exact<bfloat16>(lengths, strides);
}

TEST(ChannelSums, TakePackedLayouts) {
  expect_exact_in_each_type({3, 2, 200, 200}, {80000, 40000, 200, 1});
  expect_exact_in_each_type({3, 2, 71, 71}, {10082, 5041, 71, 1});
  expect_exact_in_each_type({3, 24, 9, 11}, {2376, 1, 264, 24});
  expect_exact_in_each_type({3, 5, 9, 11}, {495, 1, 55, 5});
  expect_exact_in_each_type({8, 3, 9, 11}, {1, 792, 88, 8});
}

TEST(ChannelSums, SkipGapsInEachRank) {
  expect_exact_in_each_type({4, 8, 50}, {1300, 1, 24});
  expect_exact_in_each_type({4, 8, 50}, {1301, 1, 24});
  expect_exact_in_each_type({2, 3, 4, 5, 16}, {2000, 600, 136, 24, 1});
  expect_exact_in_each_type({2, 3, 4, 5, 6}, {7, 2, 700, 17, 100});
}

TEST(ChannelSums, TakeOnePixelAndNone) {
  expect_exact_in_each_type({1, 9, 1, 1}, {9, 1, 1, 1});
  expect_exact_in_each_type({0, 8, 4, 4}, {128, 1, 32, 8});
  expect_exact_in_each_type({0, 8, 4, 4}, {128, 16, 4, 1});
}

TEST(ChannelSums, RoundAlikeAtAnyAlignment) {
  std::minstd_rand random(1);
  std::normal_distribution<float> normal;
  for (const Shape& strides : {Shape{8192, 1024, 1}, Shape{8192, 1, 8}}) {
    const Sample<float> sample({40, 8, 1024}, strides, [&] { return normal(random); });
    EXPECT_EQ(sample.run(unlimited, 1), sample.run(unlimited));
  }
}

// Only the pages that hold elements are touched.
TEST(ChannelSums, ReachPastFourGibibytes) {
#if defined(PLEAT_WITH_EMULATOR)
  constexpr int64 images = 64, channels = 8, apart = int64{1} << 25;
  const TensorGeometry tensor{{images, channels, 1}, {apart, 1, 1}, (images - 1) * apart + channels, sizeof(float)};
  const std::size_t bytes = tensor.span * sizeof(float);
  void* const memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (memory == MAP_FAILED) GTEST_SKIP() << "There is no room for 8 GiB of addresses.";
  for (int64 i = 0; i < images * channels; ++i)
    static_cast<float*>(memory)[i / channels * apart + i % channels] = static_cast<float>(i);

  for (const std::size_t limit : {unlimited, std::size_t{0}}) {
    const ChannelSums plan(Device("cpu"), DataType::fp32, tensor, limit);
    std::vector<float> sums(channels), workspace(plan.workspace_bytes / sizeof(float));
    detail::run(plan.steps, {memory, nullptr, sums.data(), workspace.data()}, nullptr);
    for (int64 c = 0; c < channels; ++c) EXPECT_EQ(sums[c], images * c + channels * images * (images - 1) / 2);
  }
  munmap(memory, bytes);
#else
  GTEST_SKIP() << "This build has no emulator.";
#endif
}

TEST(ChannelSums, RefuseInt8) {
  EXPECT_REFUSED(ChannelSums(Device(), DataType::int8, {{1, 1, 1}, {1, 1, 1}, 1, 4}, 0), "needs a floating-point type");
}

}  // namespace
}  // namespace pleat::detail
