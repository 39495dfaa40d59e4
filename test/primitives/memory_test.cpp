// The primitives that every target has.
#include "harness.hpp"

namespace pleat::test {
namespace {

// Reverses each block's vectors through shared memory. Every third load and every fifth store is invalid.
template <class T, int N, class Index>
struct Reverse {
  static constexpr int threads = 128;
  static constexpr int shared_bytes = threads * N * sizeof(T);
  static constexpr int displacement = 32;
  Buffer<const T, Index> in;
  Buffer<T, Index> out;

  PLEAT_DEVICE void operator()(char* shared) const {
    T* const tile = reinterpret_cast<T*>(shared);
    const int thread = thread_index();
    const Index offset = (block_index() * threads + thread) * N;
    const bool loads = thread % 3 != 0;
    shared_store<N>(&tile[thread * N], global_load<N>(in, loads ? offset : Index{-1000}, loads, displacement));
    sync_block();
    global_store<N>(out, offset, thread % 5 != 0, shared_load<N>(&tile[(threads - 1 - thread) * N]), displacement);
  }
};

template <class T, int N, class Index>
void expect_reversal() {
  using Kernel = Reverse<T, N, Index>;
  constexpr int blocks = 3;
  constexpr int size = blocks * Kernel::threads * N + Kernel::displacement;
  const auto values = counting<T>(size);
  const DeviceArray<T> in(values);
  const DeviceArray<T> out(size, 77);
  launch(Kernel{{in.data(), size}, {out.data(), size}}, blocks);

  std::vector<T> expected(size, 77);
  for (int i = Kernel::displacement; i < size; ++i) {
    const int thread = (i - Kernel::displacement) / N % Kernel::threads;
    const int partner = Kernel::threads - 1 - thread;
    if (thread % 5 != 0) expected[i] = partner % 3 == 0 ? 0 : values[i + (partner - thread) * N];
  }
  EXPECT_EQ(out.read(), expected) << N << " elements of " << sizeof(T) << " bytes";
}

PRIMITIVE_TEST(Memory, MovesVectorsOfEachWidthAndSkipsInvalidOnes) {
  RUN_ON("portable");
  expect_reversal<uint8, 1, int32>();
  expect_reversal<uint16, 1, int32>();
  expect_reversal<uint16, 2, int32>();
  expect_reversal<uint32, 2, int32>();
  expect_reversal<uint16, 8, int32>();
}

PRIMITIVE_TEST(Memory, TakesWideIndices) {
  RUN_ON("portable");
  expect_reversal<uint8, 2, int64>();
  expect_reversal<uint32, 4, int64>();
}

struct Introduce {
  static constexpr int threads = 192;
  Buffer<int> out;

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    out.data[block_index() * threads + thread_index()] =
        detail::warp_uniform(block_count() * 10000 + block_index() * 1000) + thread_index();
  }
};

PRIMITIVE_TEST(Threads, KnowWhoTheyAre) {
  RUN_ON("portable");
  const DeviceArray<int> out(5 * Introduce::threads, 0);
  launch(Introduce{out.buffer()}, 5);
  const auto values = out.read();
  for (int i = 0; i < 5 * Introduce::threads; ++i) {
    ASSERT_EQ(values[i], 50000 + i / Introduce::threads * 1000 + i % Introduce::threads);
  }
}

}  // namespace
}  // namespace pleat::test
