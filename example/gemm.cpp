// C(m, n) = the sum over k of A(m, k) * B(n, k), in four steps from naive to fast.
#include <pleat/tensor_operation/block/product.hpp>
#include <pleat/tensor_operation/block/tiling.hpp>
#include <pleat/tensor_operation/copy/copy.hpp>

#include "atom.hpp"
#include "support.hpp"

using namespace pleat;

// 1. A thread for each output. Every product costs two loads from global memory.
template <class Tiles, class A, class B, class C>
struct Naive {
  static constexpr int threads = 64;
  Tiles tiles;
  A a;
  B b;
  C c;

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const int m = tiles.origin(block_index())[0];
    const int n = tiles.origin(block_index())[1] + thread_index();
    if (!c.view.valid({m, n})) return;
    float sum = 0;
    for (int k = 0; k < a.view.lengths()[1]; ++k)
      sum += convert<float>(a.data[a.view.offset({m, k})]) * convert<float>(b.data[b.view.offset({n, k})]);
    c.data[c.view.offset({m, n})] = sum;
  }
};

// 2. Tiles of 32 by 32 pass through shared memory, where each element serves 32 products. A thread has 4 by 4 sums.
constexpr auto grid = packed(dim<"row">(8_c), dim<"column">(8_c)).merge<"thread", "row", "column">();
using Shape = CopyShape<Extents<32, 32>, Extents<4, 4>, decltype(grid)>;

template <class Tiles, class A, class B, class C>
struct Staged {
  static constexpr int threads = Shape::threads;
  static constexpr int shared_bytes = 2 * 32 * 32 * sizeof(float);
  Tiles tiles;
  A a;
  B b;
  C c;

  PLEAT_DEVICE void operator()(char* shared) const {
    constexpr auto tile = packed(dim<"k">(32_c), dim<"row">(32_c)).reorder<"row", "k">();
    auto tile_a = shared_tensor(reinterpret_cast<float*>(shared), tile);
    auto tile_b = shared_tensor(tile_a.data + tile.span(), tile);
    const auto origin = tiles.origin(block_index());
    const auto own = decltype(grid){}.base_index({thread_index()});

    Registers<float, Shape> sums{};
    for (int first = 0; first < a.view.lengths()[1]; first += 32) {
      BlockCopy<Shape, A, decltype(tile_a)>(a, {origin[0], first}, tile_a, {0, 0}).run();
      BlockCopy<Shape, B, decltype(tile_b)>(b, {origin[1], first}, tile_b, {0, 0}).run();
      sync_block();
      for (int k = 0; k < 32; ++k) {
        const auto down = shared_load<4>(tile_a.data + tile.offset({4 * own[0], k}));
        const auto across = shared_load<4>(tile_b.data + tile.offset({4 * own[1], k}));
        for (int i = 0; i < 16; ++i) sums.set(i, sums[i] + down[i / 4] * across[i % 4]);
      }
      sync_block();
    }
    Window<Shape, C>(c, origin, thread_index()).store(sums);
  }
};

// 3. The same loop from the library: an atom multiplies, and the next tiles load meanwhile.
template <class Product, class Tiles, class A, class B, class C>
struct Pipelined {
  static constexpr int threads = Product::threads;
  static constexpr int shared_bytes = Product::shared_bytes;
  Tiles tiles;
  A a;
  B b;
  C c;

  PLEAT_DEVICE void operator()(char* shared) const {
    Product product(shared, tiles.origin(block_index()));
    product.accumulate(a, b);
    product.store(c);
  }
};
template <class... Members>
using OnAtoms = Pipelined<BlockProduct<example::Atom, GemmConfig{.tile = {64, 64, 32}}>, Members...>;

// 4. Larger tiles halve the loads for each product, and more stages hide their latency.
constexpr GemmConfig large{.tile = {128, 128, 32}, .warps = {2, 4}, .stages = example::most_stages};
template <class... Members>
using Fast = Pipelined<BlockProduct<example::Atom, large>, Members...>;

template <template <class...> class Kernel, int TileM, int TileN>
int try_out() {
  const int m = 130;
  const auto n = multiple_of<4>(68);
  const auto k = multiple_of<8>(72);
  const auto rows_of_a = packed(dim<"m">(m), dim<"k">(k));
  const auto rows_of_b = packed(dim<"n">(n), dim<"k">(k));
  const auto rows_of_c = packed(dim<"m">(m), dim<"n">(n));
  const example::Memory<float16> a(rows_of_a.span()), b(rows_of_b.span());
  const example::Memory<float> c(rows_of_c.span());

  const Tiling<TileM, TileN> tiles(m, n);
  example::run<Kernel>(tiles.blocks(), tiles, tensor(a.data(), rows_of_a), tensor(b.data(), rows_of_b),
                       tensor(c.data(), rows_of_c));

  return example::check(m, n, [&](int row, int column) {
    float sum = 0;
    for (int i = 0; i < k; ++i) sum += a[rows_of_a.offset({row, i})] * b[rows_of_b.offset({column, i})];
    return c[rows_of_c.offset({row, column})] == sum;
  });
}

int main() {
  return try_out<Naive, 1, 64>() + try_out<Staged, 32, 32>() + try_out<OnAtoms, 64, 64>() + try_out<Fast, 128, 128>();
}
