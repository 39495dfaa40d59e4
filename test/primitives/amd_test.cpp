// AMD's matrix instructions and dot products.
#include "harness.hpp"

namespace pleat::test {
namespace {

using namespace detail;

enum class Unit { mfma, rdna3_wmma, rdna4_wmma };

template <class T, int N>
constexpr const char* gpus_with_mfma = N == 2 || (same<T, int8> && N == 4) ? "gfx908,gfx90a"
                                       : same<T, int8>                     ? "gfx942,gfx950"
                                       : same<T, bfloat16>                 ? "gfx90a,gfx942,gfx950"
                                                                           : "gfx908,gfx90a,gfx942,gfx950";

// Each lane gives N consecutive steps of the reduction. RDNA4 numbers them otherwise, but alike for both operands.
template <Unit U, class T, int N>
struct Product {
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
  constexpr int k = Product<U, T, N>::k;
  const auto a = small_integers<T>(16 * k, 1);
  const auto b = small_integers<T>(16 * k, 2);
  const auto c = small_integers<Accumulator<T>>(16 * 16, 3);
  const DeviceArray<T> device_a(a);
  const DeviceArray<T> device_b(b);
  const DeviceArray<Accumulator<T>> device_c(c);
  launch(Product<U, T, N>{device_a.data(), device_b.data(), device_c.data()}, 1);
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

PRIMITIVE_TEST(Mfma, MultipliesEachTypeOnCdna3) {
  RUN_ON("gfx942");
  expect_mfma<4, 8>();
}

PRIMITIVE_TEST(Wmma, MultipliesEachTypeOnRdna3) {
  RUN_ON("gfx1100");
  expect_wmma<Unit::rdna3_wmma, 16>();
}

PRIMITIVE_TEST(Wmma, MultipliesEachTypeOnRdna4) {
  RUN_ON("gfx1201");
  expect_wmma<Unit::rdna4_wmma, 8>();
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

}  // namespace
}  // namespace pleat::test
