// A block's product of two tiles in shared memory, summed in registers.
#pragma once

#include "../../utility/arch/hints.hpp"
#include "../atom/fragment.hpp"

namespace pleat {
namespace detail {

// The first row of an atom's piece of a tile. The compiler knows the second part.
struct AtomRow {
  int of_warp;
  int of_repeat;

  PLEAT_DEVICE operator int() const { return of_warp + of_repeat; }  // NOLINT(google-explicit-constructor)
};

}  // namespace detail

// WarpsM by WarpsN groups of Atom::lanes threads. Their atoms lie side by side, and that pattern repeats over M by N.
template <class Atom, int M, int N, int WarpsM, int WarpsN>
class BlockGemm {
  using AtomRow = detail::AtomRow;
  static constexpr int pattern_m = WarpsM * Atom::m;
  static constexpr int pattern_n = WarpsN * Atom::n;
  static_assert(M % pattern_m == 0 && N % pattern_n == 0, "A tile must be a multiple of the atom times the warps.");
  static constexpr int repeats_m = M / pattern_m;
  static constexpr int repeats_n = N / pattern_n;
  static constexpr int values = Atom::m * Atom::n / Atom::lanes;

 public:
  using Sum = typename Atom::Sum;
  static constexpr int threads = WarpsM * WarpsN * Atom::lanes;
  // The sums are handed out in chunks of this many columns.
  static constexpr int chunk_columns = detail::greater(pattern_n, detail::lesser(N, 32));

  PLEAT_DEVICE explicit BlockGemm(int thread) {
    const auto place =
        packed(dim<"m">(Constant<WarpsM>{}), dim<"n">(Constant<WarpsN>{}), dim<"lane">(Constant<Atom::lanes>{}))
            .template merge<"thread", "m", "n", "lane">()
            .base_index({thread});
    m_ = place[0] * Atom::m;
    n_ = place[1] * Atom::n;
    lane_ = place[2];
  }

  // Adds the product of tiles that Atom::tile laid out.
  template <Along ContiguousA, Along ContiguousB, class TileA, class TileB>
  PLEAT_DEVICE void multiply(const TileA& a, const TileB& b) {
    constexpr int depth = typename TileA::View{}.lengths()[1];
    static_assert(depth % Atom::k == 0, "A tile's k must be a multiple of the atom's.");
    PLEAT_UNROLL
    for (int k = 0; k < depth; k += Atom::k) {
      Array<decltype(Atom::template load_a<ContiguousA>(a, AtomRow{}, 0, 0)), repeats_m> rows;
      Array<decltype(Atom::template load_b<ContiguousB>(b, AtomRow{}, 0, 0)), repeats_n> columns;
      PLEAT_UNROLL
      for (int i = 0; i < repeats_m; ++i) {
        rows[i] = Atom::template load_a<ContiguousA>(a, AtomRow{m_, i * pattern_m}, k, lane_);
      }
      PLEAT_UNROLL
      for (int j = 0; j < repeats_n; ++j) {
        columns[j] = Atom::template load_b<ContiguousB>(b, AtomRow{n_, j * pattern_n}, k, lane_);
      }
      PLEAT_UNROLL
      for (int i = 0; i < repeats_m; ++i) {
        PLEAT_UNROLL
        for (int j = 0; j < repeats_n; ++j) Atom::multiply(sums_[i][j], rows[i], columns[j]);
      }
    }
  }

  // Calls put(row, column within the chunk, sum) for this thread's sums in one chunk.
  template <class Put>
  PLEAT_DEVICE void deposit(int chunk, const Put& put) const {
    constexpr int per_chunk = chunk_columns / pattern_n;
    // A test for each column, since registers cannot be indexed. The hint keeps clang 15 from merging the branches.
    PLEAT_UNROLL
    for (int j = 0; j < repeats_n; ++j) {
      if (j / per_chunk != chunk) continue;
      PLEAT_UNROLL
      for (int v = 0; v < values; ++v) {
        const auto at = Atom::c_layout().base_index({lane_, v});
        PLEAT_UNROLL
        for (int i = 0; i < repeats_m; ++i) {
          put(m_ + i * pattern_m + at[0], n_ + j % per_chunk * pattern_n + at[1],
              detail::used_from_here(sums_[i][j][v]));
        }
      }
    }
  }

  // A thread's sums are numbered from 0 to `sum_count`.
  static constexpr int sum_count = repeats_m * repeats_n * values;
  PLEAT_DEVICE Sum& sum(int index) {
    return sums_[index / values / repeats_n][index / values % repeats_n][index % values];
  }

  PLEAT_DEVICE void sync() const { sync_block(); }

 private:
  Array<Array<Array<Sum, values>, repeats_n>, repeats_m> sums_{};
  int m_;
  int n_;
  int lane_;
};

}  // namespace pleat
