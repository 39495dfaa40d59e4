// sm_80's primitives: ldmatrix, mma.sync, cp.async and named barriers.
#include "mma_sync.hpp"

namespace pleat::test {
namespace {

using namespace detail;

// The lanes name the rows in reverse.
template <bool Transposed>
struct LoadMatrices {
  static constexpr int threads = 32;
  static constexpr int shared_bytes = 512;
  Buffer<uint16> values;

  PLEAT_DEVICE void operator()(char* shared) const {
    auto* const rows = reinterpret_cast<uint16*>(shared);
    const int own = thread_index() * 8;
    shared_store<8>(rows + own, global_load<8>(values, own, true));
    sync_warp();
    global_store<8>(values, own, true, load_matrices<Transposed>(rows + 248 - own));
  }
};

template <bool Transposed>
void expect_loaded_matrices() {
  const DeviceArray<uint16> values(counting<uint16>(256, 0));
  launch(LoadMatrices<Transposed>{values.buffer()}, 1);
  std::vector<uint16> expected(256);
  for (int i = 0; i < 256; ++i) {
    const int lane = i / 8;
    const int matrix = i % 8 / 2;
    const int across = lane % 4 * 2 + i % 2;
    expected[i] = (31 - 8 * matrix - (Transposed ? across : lane / 4)) * 8 + (Transposed ? lane / 4 : across);
  }
  EXPECT_EQ(values.read(), expected);
}

PRIMITIVE_TEST(Warp, LoadsMatrices) {
  RUN_ON("sm_80");
  expect_loaded_matrices<false>();
  expect_loaded_matrices<true>();
}

PRIMITIVE_TEST(Warp, MultipliesEachType) {
  RUN_ON("sm_80");
  expect_mma_sync<float16>();
  expect_mma_sync<bfloat16>();
  expect_mma_sync<tfloat32>();
  expect_mma_sync<int8>();
}

PRIMITIVE_TEST(Warp, IgnoresTheLowBitsOfTf32) {
  RUN_ON("sm_80");
  auto a = small_integers<tfloat32>(16 * 8, 1);
  for (tfloat32& value : a) value.bits |= 0x1fffU;
  expect_mma_sync(a);
}

// Copies two groups of rows, and passes each on reversed once it has landed. Every third copy is invalid.
template <int N>
struct CopyAsync {
  static constexpr int threads = 64;
  static constexpr int row = threads * N;
  static constexpr int shared_bytes = 2 * row * 4;
  Buffer<const int> in;
  Buffer<int> out;

  PLEAT_DEVICE void operator()(char* shared) const {
    int* const rows = reinterpret_cast<int*>(shared);
    const int own = thread_index() * N;
    for (int first = 0; first < 2 * row; first += row) {
      copy_async<N>(rows + first + own, in, own, thread_index() % 3 != 0, first);
      commit_copies();
    }
    commit_copies();
    await_copies<2>();
    sync_block();
    global_store<N>(out, own, true, shared_load<N>(rows + row - N - own));
    await_copies<0>();
    sync_group(1, threads);
    global_store<N>(out, own, true, shared_load<N>(rows + 2 * row - N - own), row);
  }
};

template <int N>
void expect_async_copy() {
  constexpr int row = CopyAsync<N>::row;
  const DeviceArray<int> in(counting<int>(2 * row));
  const DeviceArray<int> out(2 * row, -1);
  launch(CopyAsync<N>{{in.data(), 2 * row}, out.buffer()}, 1);
  std::vector<int> expected(2UL * row);
  for (int i = 0; i < 2 * row; ++i) {
    const int partner = 63 - i % row / N;
    expected[i] = partner % 3 == 0 ? 0 : i / row * row + partner * N + i % N + 1;
  }
  EXPECT_EQ(out.read(), expected);
}

PRIMITIVE_TEST(Warp, CopiesAsynchronouslyInGroups) {
  RUN_ON("sm_80");
  expect_async_copy<1>();
  expect_async_copy<2>();
  expect_async_copy<4>();
}

}  // namespace
}  // namespace pleat::test
