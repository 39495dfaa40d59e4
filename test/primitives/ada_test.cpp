// sm_89's primitives: products of fp8, and rounding to it.
#include <cmath>

#include "mma_sync.hpp"

namespace pleat::test {
namespace {

PRIMITIVE_TEST(Ada, MultipliesFp8) {
  RUN_ON("sm_89");
  expect_mma_sync<float8_e4m3>();
  expect_mma_sync<float8_e5m2>();
}

template <class T>
struct RoundInPairs {
  static constexpr int threads = 256;
  Buffer<float> values;
  Buffer<T> rounded;

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const int first = 4 * (block_index() * threads + thread_index());
    global_store(rounded, first, true, convert<T>(global_load<4>(values, first, true)));
  }
};

// Every bfloat16 and the floats on either side of it, which covers each tie.
template <class T>
void expect_to_round_as_the_host_does() {
  constexpr int count = 3 << 16;
  std::vector<float> values(count);
  for (uint32 i = 0; i < count; ++i) values[i] = detail::bit_cast<float>((i / 3 << 16) + i % 3 - 1);
  const DeviceArray<float> device_values(values);
  const DeviceArray<T> device_rounded(count, T{});
  launch(RoundInPairs<T>{device_values.buffer(), device_rounded.buffer()}, count / 4 / 256);
  const std::vector<T> rounded = device_rounded.read();
  for (int i = 0; i < count; ++i) ASSERT_EQ(rounded[i].bits, convert<T>(values[i]).bits) << values[i];
}

PRIMITIVE_TEST(Ada, RoundsToFp8AsTheHostDoes) {
  RUN_ON("sm_89");
  expect_to_round_as_the_host_does<float8_e4m3>();
  expect_to_round_as_the_host_does<float8_e5m2>();
}

struct Widen {
  static constexpr int threads = 256;
  float* values;

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    values[thread_index()] = convert<float>(float8_e4m3{static_cast<uint8>(thread_index())});
  }
};

PRIMITIVE_TEST(Ada, WidensE4m3AsTheHostDoes) {
  RUN_ON("sm_89");
  const DeviceArray<float> device_values(256, 0);
  launch(Widen{device_values.data()}, 1);
  for (int bits = 0; const float value : device_values.read()) {
    const auto expected = convert<float>(float8_e4m3{static_cast<uint8>(bits++)});
    EXPECT_TRUE(std::isnan(expected) ? std::isnan(value) : value == expected) << bits - 1;
  }
}

#if defined(PLEAT_EMULATED)
// Later GPUs run this instruction with more bits.
TEST(Ada, AddsFp8sProductsIn14Bits) {
  RUN_ON("sm_89");
  const DeviceArray<float8_e4m3> ones(16 * 32, convert<float8_e4m3>(1));
  for (const auto& [old, expected] : {std::pair{0x1p13F, 0x1p13F + 32}, std::pair{0x1p14F, 0x1p14F}}) {
    const DeviceArray<float> sums(16 * 8, old);
    launch(MmaSync<float8_e4m3>{ones.buffer(), ones.buffer(), sums.data()}, 1);
    EXPECT_EQ(sums.read()[0], expected);
  }
}

TEST(Ada, HasWhatAmpereLacks) {
  RUN_ON("sm_80");
  EXPECT_THROW(expect_mma_sync<float8_e4m3>(), Error);
}
#endif

}  // namespace
}  // namespace pleat::test
