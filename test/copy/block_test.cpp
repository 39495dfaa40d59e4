// The block level on each vendor's atoms. It runs on the emulator and on a GPU.
#include <algorithm>
#include <pleat/tensor_operation/atom/fma.hpp>
#include <pleat/tensor_operation/block/product.hpp>
#include <pleat/tensor_operation/block/reduce.hpp>
#include <pleat/tensor_operation/block/tiling.hpp>

#include "../primitives/harness.hpp"

#if !defined(PLEAT_HIP)
#include <pleat/tensor_operation/block/wgmma.hpp>
#endif
#if !defined(PLEAT_CUDA)
#include <pleat/tensor_operation/atom/dot.hpp>
#include <pleat/tensor_operation/atom/mfma.hpp>
#include <pleat/tensor_operation/atom/wmma.hpp>
#endif

namespace pleat::test {
namespace {

// nvcc compiles this file for Hopper alone.
#if defined(PLEAT_CUDA)
constexpr const char* any_gpu = "sm_90a";
constexpr const char* any_ampere = "sm_90a";
#else
constexpr const char* any_gpu = "portable";
[[maybe_unused]] constexpr const char* any_ampere = "sm_80";
#endif

// Each overhangs its tiles, and the reductions take several steps.
constexpr int rows = 150, depth = 136, hidden = 40, columns = 24;

template <class T, int Rows, int Columns>
using StaticMatrix = Tensor<T, decltype(packed(dim<"row">(Constant<Rows>{}), dim<"column">(Constant<Columns>{})))>;

// It would not leave padding zero by itself.
struct AddOneAnd {
  PLEAT_DEVICE float operator()(float value, float other) const { return value + other + 1; }
};
struct Clamp {
  PLEAT_DEVICE float operator()(float sum) const { return sum < -512 ? -512 : sum > 512 ? 512 : sum; }
};

// result = clamp((a + shift + 1) * first + m - 2 n) * second, where `second` lies along n. The middle stays on the
// chip.
template <Gpu G, class Atom, GemmConfig Config>
struct TwoProducts {
  using Product = BlockProduct<Atom, Config>;
  static constexpr bool compiled = detail::compiles_for(G);
  static constexpr int threads = Product::threads;
  static constexpr int shared_bytes = Product::shared_bytes + rows * hidden * sizeof(float16);

  Tiling<Config.tile.m, Config.tile.n> tiling;
  StaticMatrix<float16, rows, depth> a;
  float* shift;
  StaticMatrix<float16, hidden, depth> first;
  StaticMatrix<float16, hidden, columns> second;
  StaticMatrix<float, rows, columns> result;

  PLEAT_DEVICE void operator()([[maybe_unused]] char* shared) const {
    if constexpr (compiled) {
      const auto shifts = tensor(shift, packed(dim<"column">(Constant<depth>{})));
      const auto middle = shared_tensor(reinterpret_cast<float16*>(shared + Product::shared_bytes),
                                        packed(dim<"m">(Constant<rows>{}), dim<"n">(Constant<hidden>{})));
      Product one(shared, tiling.origin(block_index()));
      one.accumulate(mapped(AddOneAnd{}, a, shifts), first);
      one.for_each([](float& sum, int m, int n) { sum += static_cast<float>(m - 2 * n); });
      one.store(middle, fuse(Clamp{}));

      Product two(shared, tiling.origin(block_index()));
      two.accumulate(middle, second.seen_as(second.view.template reorder<"column", "row">()));
      two.store(result);
    }
  }
};

template <Gpu G, class Atom, GemmConfig Config>
void expect_two_products() {
  const auto a = small_integers<float16>(rows * depth, 1);
  const auto shift = small_integers<float>(depth, 2);
  const auto first = small_integers<float16>(hidden * depth, 3);
  const auto second = small_integers<float16>(hidden * columns, 4);
  std::vector<float> expected(std::size_t{rows} * columns);
  for (int m = 0; m < rows; ++m) {
    for (int h = 0; h < hidden; ++h) {
      auto sum = static_cast<float>(m - 2 * h);
      for (int k = 0; k < depth; ++k)
        sum += (convert<float>(a[m * depth + k]) + shift[k] + 1) * convert<float>(first[h * depth + k]);
      for (int n = 0; n < columns; ++n)
        expected[m * columns + n] += std::clamp(sum, -512.F, 512.F) * convert<float>(second[h * columns + n]);
    }
  }

  const DeviceArray<float16> device_a(a), device_first(first), device_second(second);
  const DeviceArray<float> device_shift(shift), result(rows * columns, 12345);
  const TwoProducts<G, Atom, Config> kernel{{rows, columns},           {device_a.data(), {}},      device_shift.data(),
                                            {device_first.data(), {}}, {device_second.data(), {}}, {result.data(), {}}};
  launch(kernel, kernel.tiling.blocks());
  EXPECT_EQ(result.read(), expected);
}

PRIMITIVE_TEST(BlockProduct, FeedsASecondWithMultiplyAdds) {
  RUN_ON(any_gpu);
  expect_two_products<Gpu::any, Fma<float16>, GemmConfig{.tile = {64, 64, 8}}>();
}

#if !defined(PLEAT_HIP)
PRIMITIVE_TEST(BlockProduct, FeedsASecondWithMmaInThreeStages) {
  RUN_ON(any_ampere);
  expect_two_products<Gpu::any, MmaSync<float16>, GemmConfig{.tile = {64, 64, 32}, .stages = 3}>();
}

PRIMITIVE_TEST(BlockProduct, FeedsASecondWithWgmma) {
  RUN_ON("sm_90a");
  expect_two_products<Gpu::sm_90a, Wgmma<float16>, GemmConfig{.tile = {128, 64, 64}, .warps = {1, 1}, .stages = 3}>();
  expect_two_products<Gpu::sm_90a, Wgmma<tfloat32>, GemmConfig{.tile = {128, 64, 32}, .warps = {2, 2}}>();
}
#endif

#if !defined(PLEAT_CUDA)
PRIMITIVE_TEST(BlockProduct, FeedsASecondWithDotProducts) {
  RUN_ON("gfx906");
  expect_two_products<Gpu::gfx906, Dot<float16>, GemmConfig{.tile = {64, 64, 32}}>();
}

PRIMITIVE_TEST(BlockProduct, FeedsASecondWithMfma) {
  RUN_ON("gfx942");
  expect_two_products<Gpu::gfx942, Mfma<float16>, GemmConfig{.tile = {64, 64, 32}}>();
}

PRIMITIVE_TEST(BlockProduct, FeedsASecondWithWmma) {
  RUN_ON("gfx1100");
  expect_two_products<Gpu::gfx1100, Rdna3Wmma<float16>, GemmConfig{.tile = {64, 64, 32}}>();
}
#endif

// x -> scale * x + offset. Applying one after another is associative, and shows any change of order.
struct Affine {
  uint32 scale;
  uint32 offset;

  bool operator==(const Affine&) const = default;
};
struct Then {
  PLEAT_HOST_DEVICE Affine operator()(Affine a, Affine b) const {
    return {a.scale * b.scale, a.offset * b.scale + b.offset};
  }
};

struct Reduced {
  Affine octet;
  Affine block;
  int sum;
  int least;
  int greatest;

  bool operator==(const Reduced&) const = default;
};

struct Reduce {
  static constexpr int threads = 192;
  static constexpr int shared_bytes = block_reduce_bytes<threads, Affine>;
  Reduced* results;

  PLEAT_HOST_DEVICE static Affine map_of(uint32 thread) { return {2 * thread + 3, thread * thread + 1}; }
  PLEAT_HOST_DEVICE static int number_of(int thread) { return (thread + 100) % threads - 50; }

  // They share their memory, with no barrier in between.
  PLEAT_DEVICE void operator()(char* shared) const {
    const int own = number_of(thread_index());
    results[thread_index()] = {
        warp_reduce<8>(map_of(thread_index()), Then{}), block_reduce<threads>(map_of(thread_index()), Then{}, shared),
        block_reduce<threads>(own, Plus{}, shared), block_reduce<threads>(own, Minimum{}, shared),
        block_reduce<threads>(own, Maximum{}, shared)};
  }
};

void expect_reductions() {
  const auto over = [](int first, int count) {
    Affine all{1, 0};
    for (int thread = first; thread < first + count; ++thread) all = Then{}(all, Reduce::map_of(thread));
    return all;
  };
  std::vector<Reduced> expected(Reduce::threads);
  for (int thread = 0; thread < Reduce::threads; ++thread)
    expected[thread] = {over(thread / 8 * 8, 8), over(0, Reduce::threads), (141 - 50) * Reduce::threads / 2, -50, 141};
  const DeviceArray<Reduced> results(Reduce::threads, {});
  launch(Reduce{results.data()}, 1);
  EXPECT_EQ(results.read(), expected);
}

PRIMITIVE_TEST(Reduction, GivesEachThreadTheResultInOrder) {
  RUN_ON(any_gpu);
  expect_reductions();
}

#if defined(PLEAT_EMULATED)
TEST(Reduction, GivesTheSameInWavesOf64) {
  RUN_ON("gfx942");
  expect_reductions();
}
#endif

// Two rows of 8 with 4 elements of padding on each side, seen through a window of 3 rows that then moves on.
struct ReadMask {
  static constexpr int threads = 64;
  StaticMatrix<float, 2, 8> source;
  int* flags;

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const auto padded = source.seen_as(source.view.pad<"column">(4_c, 4_c));
    Window<ThreadShape<Extents<3, 8>>, detail::Plain<decltype(padded)>> window(padded, {0, 0}, 0);
    static_assert(decltype(window)::width == 4);
    const auto before = window.mask();
    window.move<1>(8);
    const auto after = window.mask();
    for (int element = 0; element < 24 && thread_index() == 0; ++element)
      flags[element] = int{before[element]} + 2 * int{after[element]};
  }
};

PRIMITIVE_TEST(Window, MasksPaddingAndOverhang) {
  RUN_ON(any_gpu);
  const DeviceArray<float> source(16, 1);
  const DeviceArray<int> flags(24, -1);
  launch(ReadMask{{source.data(), {}}, flags.data()}, 1);
  EXPECT_EQ(flags.read(), (std::vector{2, 2, 2, 2, 1, 1, 1, 1, 2, 2, 2, 2, 1, 1, 1, 1, 0, 0, 0, 0, 0, 0, 0, 0}));
}

}  // namespace
}  // namespace pleat::test
