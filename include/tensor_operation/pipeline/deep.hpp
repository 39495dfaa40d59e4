// The pipeline for large tiles on AMD's matrix cores, where one block fills a compute unit and must hide all its own
// latencies. Global loads run a whole step ahead of their wait, and LDS reads a quarter of a slice ahead of their use.
//
// A step has two or more slices, each one atom deep. A wave takes its sums in four quarters, so that half of its
// fragments are free for the next slice while the other half are in use:
//
//   rows   columns   meanwhile
//   high   high      of the slice before, while it reads this slice's low fragments
//   low    low       reads the high fragments
//   low    high      in a step's last slice, the tile has now been read, and B is refilled
//   high   low       and then A
//
// The LDS holds one tile, and registers the next, with a barrier on each side of the refill. Where both operands can go
// straight into the LDS, that holds two tiles, and the second barrier goes. With a Shifted feed, A is refilled only
// after the last of the taps that share its tile.
#pragma once

#include "block_gemm.hpp"
#include "direct_loader.hpp"
#include "operand_loader.hpp"
#include "pipeline.hpp"
#include "shifted_tile.hpp"

namespace pleat {

template <class Atom, GemmConfig Config, class A, class B>
class Deep {
 public:
  using Product = BlockGemm<Atom, Config.tile.m, Config.tile.n, Config.warps.m, Config.warps.n>;

 private:
  using T = typename Atom::Operand;
  using Issue = detail::Issue;
  static constexpr int k = Config.tile.k;
  static constexpr int slices = k / Atom::k;
  static constexpr int half_m = Product::repeats_m / 2;
  static constexpr int half_n = Product::repeats_n / 2;
  static_assert(Config.stages == 2, "The deep pipeline holds two tiles: one in use, and one on its way.");
  static_assert(k % Atom::k == 0 && slices >= 2, "The deep pipeline takes tiles that are at least two atoms deep.");
  static_assert(Product::repeats_m % 2 == 0 && Product::repeats_n % 2 == 0,
                "In the deep pipeline, a wave has an even number of atoms each way.");

  static constexpr bool direct = detail::loads_directly<Atom, A, k> && detail::loads_directly<Atom, B, k>;
  template <class Reader, class Source, int Rows, Along Lanes>
  using Loader = detail::Choose<direct, detail::DirectLoader<Reader, Source, Rows, k, Product::threads>,
                                detail::OperandLoader<Reader, Source, Rows, k, Product::threads, Lanes, false, true>>;
  template <class Walk>
  using LoaderA = Loader<detail::AtomOfA<Atom, Walk>, A, Config.tile.m, Config.a_lanes>;
  using LoaderB = Loader<Atom, B, Config.tile.n, Config.b_lanes>;
  static constexpr int b_offset = LoaderA<detail::NoShifts>::tile_elements;
  static constexpr int stage_elements = b_offset + LoaderB::tile_elements;

  // The fragments of half of a wave's rows and half of its columns.
  struct Half {
    Array<typename Atom::Fragment, half_m> rows;
    Array<typename Atom::Fragment, half_n> columns;
  };

 public:
  static constexpr int shared_bytes = (direct ? 2 : 1) * stage_elements * sizeof(T);

  template <class Index, class Walk>
  PLEAT_DEVICE static void run(const A& source_a, const B& source_b, const TileSteps<Index, k, Walk>& tile,
                               char* shared, Product& product) {
    constexpr bool shifted = !detail::same<Walk, detail::NoShifts>;
    static_assert(!direct || !shifted, "A tile that is loaded directly cannot be shifted.");
    T* const ring = reinterpret_cast<T*>(shared);
    LoaderA<Walk> a(source_a, tile.m, tile.k(), thread_index());
    LoaderB b(source_b, tile.n, tile.k(), thread_index());
    Walk ahead = tile.walk;  // By one step, as the loaders are.
    int shift = ahead.shift();
    b.request(ring + b_offset);
    a.request(ring);
    a.advance();
    b.advance(ahead.advance());
    if constexpr (direct) detail::await_direct_loads();
    refill(b, ring + (direct ? stage_elements : 0) + b_offset);
    refill(a, ring + (direct ? stage_elements : 0));
    detail::sync_lds();

    // The last steps fetch tiles that nobody uses, which is cheaper than a branch.
    Half high{};
    PLEAT_NO_UNROLL
    for (Index step = 0, steps = tile.steps(); step < steps;) {
      const int stage = direct ? (step & 1) * stage_elements : 0;
      const auto tile_a = detail::shifted_by(a.tile_at(ring + stage), shift);
      const auto tile_b = b.tile_at(ring + stage + b_offset);
      const bool gathers = ahead.gathers_now();
      shift = ahead.shift();
      step += Index{gathers};
      PLEAT_UNROLL
      for (int slice = 0; slice < slices; ++slice) {
        const Half low = read<0>(product, tile_a, tile_b, slice);
        multiply<1, 1>(product, high, high);
        detail::keep_order();
        high = read<1>(product, tile_a, tile_b, slice);
        multiply<0, 0>(product, low, low);
        detail::keep_order();

        if (slice == slices - 1) {
          if constexpr (direct) detail::await_direct_loads();
          detail::sync_lds();
          refill_during(b, ring + stage + b_offset, [&] { multiply<0, 1>(product, low, high); });
          if constexpr (shifted) {
            product.hold();
            if (gathers) {
              a.advance();
              refill(a, ring);
            }
            multiply<1, 0>(product, high, low);
            detail::keep_order();
          } else {
            refill_during(a, ring + stage, [&] { multiply<1, 0>(product, high, low); });
          }
        } else {
          if (slice == 0) {
            if constexpr (!shifted) a.advance();
            b.advance(ahead.advance());
          }
          multiply<0, 1>(product, low, high);
          multiply<1, 0>(product, high, low);
          detail::keep_order();
        }
      }
      if constexpr (!direct) detail::sync_lds();
    }
    multiply<1, 1>(product, high, high);
    if constexpr (direct) detail::await_direct_loads();
  }

 private:
  template <class AnyLoader>
  PLEAT_DEVICE static void refill(AnyLoader& loader, T* stage) {
    if constexpr (!direct) loader.deliver(stage);
    loader.request(stage);
  }

  // The writes go among the first half of the products, and the loads among the second.
  template <class AnyLoader, class Products>
  PLEAT_DEVICE static void refill_during(AnyLoader& loader, T* stage, const Products& products) {
    refill(loader, stage);
    if constexpr (direct) detail::keep_order();
    products();
    if constexpr (!direct) {
      constexpr int half = detail::greater(half_m * half_n * Atom::instructions / 2, 1);
      detail::interleave<Issue::lds_write, AnyLoader::stores, half>();
      detail::interleave<Issue::load, AnyLoader::loads, half>();
    }
    detail::keep_order();
  }

  template <int Which, class TileA, class TileB>
  PLEAT_DEVICE static Half read(const Product& product, const TileA& a, const TileB& b, int slice) {
    Half half;
    PLEAT_UNROLL
    for (int i = 0; i < half_m; ++i)
      half.rows[i] = product.template row<Along::k>(a, Which * half_m + i, slice * Atom::k);
    PLEAT_UNROLL
    for (int j = 0; j < half_n; ++j)
      half.columns[j] = product.template column<Along::k>(b, Which * half_n + j, slice * Atom::k);
    detail::keep_order();
    return half;
  }

  template <int Rows, int Columns>
  PLEAT_DEVICE static void multiply(Product& product, const Half& with_rows, const Half& with_columns) {
    PLEAT_UNROLL
    for (int i = 0; i < half_m; ++i) {
      PLEAT_UNROLL
      for (int j = 0; j < half_n; ++j) {
        product.add(Rows * half_m + i, Columns * half_n + j, with_rows.rows[i], with_columns.columns[j]);
      }
    }
  }
};

template <>
inline constexpr const char* pipeline_name<Deep> = "_deep";
template <>
inline constexpr bool fills_registers<Deep> = true;

}  // namespace pleat
