// BlockProduct for the atom Wgmma, on sm_90a.
#pragma once

#include "../atom/wgmma.hpp"
#include "../kernel/branch_on.hpp"
#include "product.hpp"

namespace pleat {

// WarpsM by WarpsN warpgroups, each with one rectangle of the tile.
template <class Atom, int M, int N, int WarpsM, int WarpsN, int Chunk>
  requires Atom::asynchronous
class BlockGemm<Atom, M, N, WarpsM, WarpsN, Chunk> {
  static constexpr int rows = M / WarpsM;
  static constexpr int columns = N / WarpsN;
  static constexpr int slabs = rows / Atom::m;
  static_assert(M % (WarpsM * Atom::m) == 0 && N % (WarpsN * 32) == 0 && columns <= 256,
                "A warpgroup takes a multiple of 64 rows, and a multiple of 32 columns up to 256.");

 public:
  using Sum = float;
  static constexpr int threads = WarpsM * WarpsN * Atom::lanes;
  static constexpr int chunk_columns = 32;

  PLEAT_DEVICE explicit BlockGemm(int thread) {
    const auto place =
        packed(dim<"m">(Constant<WarpsM>{}), dim<"n">(Constant<WarpsN>{}), dim<"warp">(4_c), dim<"lane">(32_c))
            .template merge<"thread", "m", "n", "warp", "lane">()
            .base_index({thread});
    m_ = detail::warp_uniform(place[0] * rows);
    n_ = detail::warp_uniform(place[1] * columns);
    warp_row_ = place[2] * 16;
    lane_ = place[3];
    sums_.clear();
  }

  // It waits for the product, since the next barrier frees the tiles.
  template <Along ContiguousA, Along ContiguousB, class TileA, class TileB>
  PLEAT_DEVICE void multiply(const TileA& a, const TileB& b) {
    static_assert(ContiguousB == Along::k || columns % 64 == 0,
                  "Where B is contiguous along n, a warpgroup takes a multiple of 64 columns.");
    sums_.template multiply<ContiguousA, ContiguousB>(a, m_, b, n_);
    sums_.template await<0>();
  }

  template <class Visit>
  PLEAT_DEVICE void for_each(const Visit& visit) {
    PLEAT_UNROLL
    for (int v = 0; v < columns / 2; ++v) {
      const auto at = detail::warp_sums_layout<columns>().base_index({lane_, v});
      PLEAT_UNROLL
      for (int slab = 0; slab < slabs; ++slab)
        visit(sums_.sum(slab, v), m_ + slab * Atom::m + warp_row_ + at[0], n_ + at[1]);
    }
  }

  template <class Put>
  PLEAT_DEVICE void deposit(int chunk, const Put& put) const {
    const int own = chunk - n_ / chunk_columns;
    if (own < 0 || own >= columns / chunk_columns) return;
    PLEAT_UNROLL
    for (int slab = 0; slab < slabs; ++slab) {
      Array<float, chunk_columns / 2> values;
      detail::branch_on<columns / chunk_columns>(
          own, [&]<int Own>() PLEAT_INLINED { values = sums_.template portion<chunk_columns>(slab, Own); });
      PLEAT_UNROLL
      for (int v = 0; v < values.size; ++v) {
        const auto at = detail::warp_sums_layout<chunk_columns>().base_index({lane_, v});
        put(m_ + slab * Atom::m + warp_row_ + at[0], at[1], values[v]);
      }
    }
  }

  PLEAT_DEVICE void sync() const {
    detail::fence_async_proxy();
    sync_block();
  }

 private:
  detail::WarpgroupSums<Atom, slabs, columns> sums_;
  int m_;
  int n_;
  int warp_row_;
  int lane_;
};

}  // namespace pleat
