// Hopper's warpgroup products.
#include "harness.hpp"

namespace pleat::test {
namespace {

using namespace detail;

// An operand of `rows` by 128 bytes of the reduction, under the swizzle.
template <class T, bool MnMajor>
struct Operand {
  static constexpr int k = 128 / sizeof(T);

  PLEAT_DEVICE static void fill(char* tile, Buffer<T> values, int thread) {
    for (int i = thread; i < values.size; i += 128) {
      const int row = i / k;
      const int place = MnMajor ? (row / 64 * k + i % k) * 64 + row % 64 : i;
      shared_store<1>(reinterpret_cast<T*>(tile) + swizzled<T>(place), global_load<1>(values, i, true));
    }
  }

  // The step-th 32 bytes of the reduction.
  PLEAT_DEVICE static uint64 at(const char* tile, int step, int first_row) {
    return MnMajor ? wgmma_operand(&tile[step * 16 * 128], k * 128, 1024)
                   : wgmma_operand(&tile[first_row * 128 + step * 32], 16, 1024);
  }
};

constexpr int spare_rows = 8;

// The first warpgroup fills shared memory, and the second multiplies in two batches.
template <class T, int N, bool AMnMajor, bool BMnMajor>
struct Product {
  static constexpr int threads = 256;
  static constexpr int shared_bytes = (64 + N + spare_rows) * 128;
  Buffer<T> a;
  Buffer<T> b;
  float* c;
  int first_b_row;
  bool accumulate;

  PLEAT_DEVICE void operator()(char* shared) const {
    using A = Operand<T, AMnMajor>;
    using B = Operand<T, BMnMajor>;
    char* const b_tile = &shared[64 * 128];
    const int thread = thread_index() % 128;
    if (thread_index() < 128) {
      A::fill(shared, a, thread);
      B::fill(b_tile, b, thread);
      fence_async_proxy();
    }
    sync_block();
    if (thread_index() < 128) return;

    float* const own = &c[(thread / 32 * 16 + thread % 32 / 4) * N + thread % 4 * 2];
    const auto place = [](int i) { return i / 2 % 2 * 8 * N + i / 4 * 8 + i % 2; };
    Array<float, N / 2> sums;
    PLEAT_UNROLL
    for (int i = 0; i < N / 2; ++i) sums[i] = own[place(i)];
    pin_registers(sums);
    PLEAT_UNROLL
    for (int batch = 0; batch < 2; ++batch) {
      wgmma_begin();
      PLEAT_UNROLL
      for (int step = 2 * batch; step < 2 * batch + 2; ++step) {
        wgmma<T, N, AMnMajor, BMnMajor>(sums, A::at(shared, step, 0), B::at(b_tile, step, first_b_row),
                                        accumulate || step > 0);
      }
      wgmma_commit();
      wgmma_await<1>();
    }
    wgmma_await<0>();
    pin_registers(sums);
    PLEAT_UNROLL
    for (int i = 0; i < N / 2; ++i) own[place(i)] = sums[i];
  }
};

struct Variation {
  bool accumulate = true;
  int first_b_row = 0;
  bool dirty_low_bits = false;
};

template <class T, int N, bool AMnMajor = false, bool BMnMajor = false>
void expect_product(Variation variation = {}) {
  constexpr int k = 128 / sizeof(T);
  auto a = small_integers<T>(64 * k, 1);
  auto b = small_integers<T>((N + variation.first_b_row) * k, 2);
  const auto c = small_integers<float>(64 * N, 3);
  if constexpr (same<T, tfloat32>) {
    for (T& value : a) value.bits |= variation.dirty_low_bits ? 0x1fffU : 0;
  }
  const DeviceArray<T> device_a(a);
  const DeviceArray<T> device_b(b);
  const DeviceArray<float> device_c(c);
  launch(Product<T, N, AMnMajor, BMnMajor>{device_a.buffer(), device_b.buffer(), device_c.data(), variation.first_b_row,
                                           variation.accumulate},
         1);
  b.erase(b.begin(), b.end() - N * k);
  EXPECT_EQ(device_c.read(), multiply_rows(a, b, k, variation.accumulate ? c : std::vector<float>(c.size())));
}

PRIMITIVE_TEST(Wgmma, MultipliesAtEachWidth) {
  RUN_ON("sm_90a");
  expect_product<float16, 64>();
  expect_product<bfloat16, 128>();
  expect_product<float16, 256>();
}

PRIMITIVE_TEST(Wgmma, TakesMnMajorOperands) {
  RUN_ON("sm_90a");
  expect_product<float16, 64, true, false>();
  expect_product<float16, 128, false, true>();
  expect_product<bfloat16, 256, true, true>();
}

PRIMITIVE_TEST(Wgmma, IgnoresTheLowBitsOfTf32) {
  RUN_ON("sm_90a");
  expect_product<tfloat32, 128>();
  expect_product<tfloat32, 128>({.dirty_low_bits = true});
}

PRIMITIVE_TEST(Wgmma, MultipliesFp8) {
  RUN_ON("sm_90a");
  expect_product<float8_e4m3, 128>();
  expect_product<float8_e5m2, 64>();
}

// An old sum, plus 128 products of 1 and `factor`.
float fp8_sum_of(float old, float factor) {
  const DeviceArray<float8_e4m3> a(64 * 128, convert<float8_e4m3>(1));
  const DeviceArray<float8_e4m3> b(128 * 128, convert<float8_e4m3>(factor));
  const DeviceArray<float> c(64 * 128, old);
  launch(Product<float8_e4m3, 128, false, false>{a.buffer(), b.buffer(), c.data(), 0, true}, 1);
  return c.read()[0];
}

PRIMITIVE_TEST(Wgmma, AddsFp8sProductsIn14Bits) {
  RUN_ON("sm_90a");
  EXPECT_EQ(fp8_sum_of(0x1p13F, 1), 0x1p13F + 128);
  EXPECT_EQ(fp8_sum_of(0x1p14F, 1), 0x1p14F);
  EXPECT_EQ(fp8_sum_of(0x1p13F, 1.75F), 0x1p13F + 128);
  EXPECT_EQ(fp8_sum_of(0x1.8p13F, -1.75F), 0x1.8p13F - 128);
  EXPECT_EQ(fp8_sum_of(0x1p13F + 0.5F, 1), 0x1p13F + 128);
}

PRIMITIVE_TEST(Wgmma, CanDiscardTheOldSums) {
  RUN_ON("sm_90a");
  expect_product<float16, 64>({.accumulate = false});
}

PRIMITIVE_TEST(Wgmma, StartsAKMajorOperandAtAnyRow) {
  RUN_ON("sm_90a");
  for (int row = 1; row <= spare_rows; ++row) expect_product<float16, 64>({.first_b_row = row});
}

}  // namespace
}  // namespace pleat::test
