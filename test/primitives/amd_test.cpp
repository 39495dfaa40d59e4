// AMD's matrix instructions and dot products.
#include "harness.hpp"

namespace pleat::test {
namespace {

using namespace detail;

enum class Unit { mfma, rdna3_wmma, rdna4_wmma };

template <class T, int N>
constexpr const char* gpus_with_mfma = N * sizeof(T) == 16                   ? "gfx950"
                                       : Float8<T>                           ? (Fnuz<T> ? "gfx942" : "gfx950")
                                       : N == 2 || (same<T, int8> && N == 4) ? "gfx908,gfx90a"
                                       : same<T, int8>                       ? "gfx942,gfx950"
                                       : same<T, bfloat16>                   ? "gfx90a,gfx942,gfx950"
                                                                             : "gfx908,gfx90a,gfx942,gfx950";

// Each lane gives N consecutive steps of the reduction. RDNA4 numbers them otherwise, but alike for both operands.
template <Unit U, class T, int N>
struct WaveProduct {
  static constexpr int threads = U == Unit::mfma ? 64 : 32;
  static constexpr int k = U == Unit::mfma ? 4 * N : 16;
  static constexpr int count = 16 * 16 / threads;
  const T* a;
  const T* b;
  Accumulator<T>* c;

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const int column = thread_index() % 16;
    const int group = thread_index() / 16;
    Vector<T, N> x{};
    Vector<T, N> y{};
    for (int i = 0; i < N; ++i) {
      x.set(i, a[column * k + group * N % k + i]);
      y.set(i, b[column * k + group * N % k + i]);
    }
    const auto place = [&](int i) { return (U == Unit::rdna3_wmma ? 2 * i + group : group * count + i) * 16 + column; };
    Array<Accumulator<T>, count> sums{};
    for (int i = 0; i < count; ++i) sums[i] = c[place(i)];
    if constexpr (U == Unit::mfma) {
      if constexpr (compiling_for(gpus_with_mfma<T, N>)) mfma(sums, x, y);
    } else if constexpr (compiling_for(U == Unit::rdna3_wmma ? "gfx1100" : "gfx1201")) {
      wmma(sums, x, y);
    }
    for (int i = 0; i < count; ++i) c[place(i)] = sums[i];
  }
};

template <Unit U, class T, int N>
void expect_product() {
  constexpr int k = WaveProduct<U, T, N>::k;
  const auto a = small_integers<T>(16 * k, 1);
  const auto b = small_integers<T>(16 * k, 2);
  const auto c = small_integers<Accumulator<T>>(16 * 16, 3);
  const DeviceArray<T> device_a(a);
  const DeviceArray<T> device_b(b);
  const DeviceArray<Accumulator<T>> device_c(c);
  launch(WaveProduct<U, T, N>{device_a.data(), device_b.data(), device_c.data()}, 1);
  EXPECT_EQ(device_c.read(), multiply_rows(a, b, k, c)) << N << " elements of " << sizeof(T) << " bytes";
}

template <int Bfloat16s, int Int8s>
void expect_mfma() {
  expect_product<Unit::mfma, float, 1>();
  expect_product<Unit::mfma, float16, 4>();
  expect_product<Unit::mfma, bfloat16, Bfloat16s>();
  expect_product<Unit::mfma, int8, Int8s>();
}

template <Unit U, int N>
void expect_wmma() {
  expect_product<U, float16, N>();
  expect_product<U, bfloat16, N>();
  expect_product<U, int8, N>();
}

PRIMITIVE_TEST(Mfma, MultipliesEachTypeOnCdna1) {
  RUN_ON("gfx908");
  expect_mfma<2, 4>();
}

PRIMITIVE_TEST(Mfma, MultipliesEachTypeOnCdna2) {
  RUN_ON("gfx90a");
  expect_mfma<4, 4>();
}

// The sum of 16 products of these.
template <class T>
float sum_of(float a, float b) {
  const DeviceArray<T> device_a(16 * 16, convert<T>(a));
  const DeviceArray<T> device_b(16 * 16, convert<T>(b));
  const DeviceArray<float> sums(16 * 16, 0);
  launch(WaveProduct<Unit::mfma, T, 4>{device_a.data(), device_b.data(), sums.data()}, 1);
  return sums.read()[0];
}

PRIMITIVE_TEST(Mfma, FlushesSubnormalsOnCdna2) {
  RUN_ON("gfx90a");
  EXPECT_EQ(sum_of<float16>(0x1p-14F, 1), 0x1p-10F);
  EXPECT_EQ(sum_of<float16>(0x1p-15F, 1), 0);
  EXPECT_EQ(sum_of<bfloat16>(0x1p100F, 0x1p-127F), 0);
  EXPECT_EQ(sum_of<bfloat16>(0x1p-70F, 0x1p-70F), 0);
}

PRIMITIVE_TEST(Mfma, KeepsSubnormalsOnCdna3) {
  RUN_ON("gfx942");
  EXPECT_EQ(sum_of<float16>(0x1p-15F, 1), 0x1p-11F);
  EXPECT_EQ(sum_of<bfloat16>(0x1p100F, 0x1p-127F), 0x1p-23F);
}

PRIMITIVE_TEST(Mfma, MultipliesEachTypeOnCdna3) {
  RUN_ON("gfx942");
  expect_mfma<4, 8>();
}

PRIMITIVE_TEST(Mfma, MultipliesFnuzFp8OnCdna3) {
  RUN_ON("gfx942");
  expect_product<Unit::mfma, float8_e4m3fnuz, 8>();
  expect_product<Unit::mfma, float8_e5m2fnuz, 8>();
}

PRIMITIVE_TEST(Mfma, MultipliesOcpFp8OnCdna4) {
  RUN_ON("gfx950");
  expect_product<Unit::mfma, float8_e4m3, 8>();
  expect_product<Unit::mfma, float8_e5m2, 8>();
}

PRIMITIVE_TEST(Mfma, MultipliesSixteenBytesOnCdna4) {
  RUN_ON("gfx950");
  expect_product<Unit::mfma, float16, 8>();
  expect_product<Unit::mfma, bfloat16, 8>();
  expect_product<Unit::mfma, int8, 16>();
}

// A wave loads its vectors in reverse, but for lane 1's. Each lane then reads its own place, before and after the wait.
struct DirectLoad {
  static constexpr int threads = 64;
  static constexpr int shared_bytes = 1024;
  Buffer<int32> source;
  int32* seen;
  bool waits;

  PLEAT_DEVICE void operator()(char* shared) const {
    if constexpr (compiling_for("gfx950")) {
      const int lane = thread_index();
      auto* const words = reinterpret_cast<int32*>(shared);
      load_into_lds(words, source, (63 - lane) * 4, lane != 1, 4);
      sync_block();
      seen[64 + lane] = shared_load<1>(words + 4 * lane)[0];
      if (waits) await_direct_loads();
      seen[lane] = shared_load<1>(words + 4 * lane)[0];
    }
  }
};

PRIMITIVE_TEST(DirectLoad, LandsInTheOrderOfTheLanesOnCdna4) {
  RUN_ON("gfx950");
  const DeviceArray<int32> source(counting<int32>(65 * 4, 0));
  const DeviceArray<int32> seen(128, 7);
  launch(DirectLoad{source.buffer(), seen.data(), true}, 1);
  const std::vector<int32> words = seen.read();
  for (int lane = 0; lane < 64; ++lane) EXPECT_EQ(words[lane], lane == 1 ? 0 : (64 - lane) * 4);
}

PRIMITIVE_TEST(Wmma, MultipliesEachTypeOnRdna3) {
  RUN_ON("gfx1100");
  expect_wmma<Unit::rdna3_wmma, 16>();
}

PRIMITIVE_TEST(Wmma, MultipliesEachTypeOnRdna4) {
  RUN_ON("gfx1201");
  expect_wmma<Unit::rdna4_wmma, 8>();
  expect_product<Unit::rdna4_wmma, float8_e4m3, 8>();
  expect_product<Unit::rdna4_wmma, float8_e5m2, 8>();
}

// A thread for each sum of a 16 by 16 product.
template <class T>
struct Dots {
  static constexpr int threads = 256;
  static constexpr int k = 4 / sizeof(T);
  Buffer<T> a;
  Buffer<T> b;
  Accumulator<T>* c;

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const int i = thread_index();
    c[i] = dot(c[i], global_load<k>(a, i / 16 * k, true), global_load<k>(b, i % 16 * k, true));
  }
};

template <class T>
void expect_dots() {
  const auto a = small_integers<T>(16 * Dots<T>::k, 1);
  const auto b = small_integers<T>(16 * Dots<T>::k, 2);
  const auto c = small_integers<Accumulator<T>>(16 * 16, 3);
  const DeviceArray<T> device_a(a);
  const DeviceArray<T> device_b(b);
  const DeviceArray<Accumulator<T>> device_c(c);
  launch(Dots<T>{device_a.buffer(), device_b.buffer(), device_c.data()}, 1);
  EXPECT_EQ(device_c.read(), multiply_rows(a, b, Dots<T>::k, c));
}

PRIMITIVE_TEST(Dot, SumsPackedProducts) {
  RUN_ON(any_amd_gpu);
  expect_dots<float16>();
  expect_dots<int8>();
}

#if defined(PLEAT_EMULATED)
TEST(Mfma, TakesNoFp8OfTheOtherGpu) {
  {
    RUN_ON("gfx942");
    EXPECT_THROW((expect_product<Unit::mfma, float8_e4m3, 8>()), Error);
    EXPECT_THROW((expect_product<Unit::mfma, float8_e5m2, 8>()), Error);
  }
  RUN_ON("gfx950");
  EXPECT_THROW((expect_product<Unit::mfma, float8_e4m3fnuz, 8>()), Error);
  EXPECT_THROW((expect_product<Unit::mfma, float8_e5m2fnuz, 8>()), Error);
}

TEST(DirectLoad, LandsOnlyAtItsWait) {
  const DeviceArray<int32> source(counting<int32>(65 * 4, 0));
  const DeviceArray<int32> seen(128, 7);
  {
    RUN_ON("gfx942");
    EXPECT_THROW(launch(DirectLoad{source.buffer(), seen.data(), true}, 1), Error);
  }
  RUN_ON("gfx950");
  launch(DirectLoad{source.buffer(), seen.data(), true}, 1);
  const std::vector<int32> words = seen.read();
  EXPECT_EQ(std::vector(words.begin() + 64, words.end()), std::vector(64, -1));
  EXPECT_THROW(launch(DirectLoad{source.buffer(), seen.data(), false}, 1), Error);
}

TEST(Dot, FlushesSubnormalsOnlyOnCdna2) {
  for (const auto& [target, expected] : {std::pair{"gfx90a", 0.F}, std::pair{"gfx908", 0x1p-14F}}) {
    RUN_ON(target);
    const DeviceArray<float16> a(32, convert<float16>(0x1p-15F));
    const DeviceArray<float16> b(32, convert<float16>(1));
    const DeviceArray<float> sums(16 * 16, 0);
    launch(Dots<float16>{a.buffer(), b.buffer(), sums.data()}, 1);
    EXPECT_EQ(sums.read()[0], expected);
  }
}
#elif defined(PLEAT_HIP)
// The first two blocks of each row of a folded grid say how many there are.
struct RowStarts {
  static constexpr int threads = 1024;
  Buffer<int32> counts;

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const int column = block_index() % longest_grid_row;
    if (thread_index() == 0 && column < 2) counts.data[block_index() / longest_grid_row * 2 + column] = block_count();
  }
};

TEST(GpuThreads, MayBeMoreThanHipTakesInARow) {
  RUN_ON("portable");
  constexpr int blocks = 2 * longest_grid_row + 1;
  const DeviceArray<int32> counts(6, 0);
  launch(RowStarts{counts.buffer()}, blocks);
  EXPECT_EQ(counts.read(), (std::vector{blocks, blocks, blocks, blocks, blocks, 0}));
}
#endif

}  // namespace
}  // namespace pleat::test
