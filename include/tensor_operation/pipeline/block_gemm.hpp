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
template <class Atom, int M, int N, int WarpsM, int WarpsN, int Chunk = 32>
class BlockGemm {
  using AtomRow = detail::AtomRow;
  static constexpr int pattern_m = WarpsM * Atom::m;
  static constexpr int pattern_n = WarpsN * Atom::n;
  static_assert(M % pattern_m == 0 && N % pattern_n == 0, "A tile must be a multiple of the atom times the warps.");
  static constexpr int values = Atom::m * Atom::n / Atom::lanes;

 public:
  using Sum = typename Atom::Sum;
  static constexpr int threads = WarpsM * WarpsN * Atom::lanes;
  static constexpr int repeats_m = M / pattern_m;
  static constexpr int repeats_n = N / pattern_n;
  // The sums are handed out in chunks of this many columns.
  static constexpr int chunk_columns = detail::greater(pattern_n, detail::lesser(N, Chunk));

  PLEAT_DEVICE explicit BlockGemm(int thread) { seat(thread); }

  // Finds the thread's place in the tile.
  PLEAT_DEVICE void seat(int thread) {
    const auto place =
        packed(dim<"m">(Constant<WarpsM>{}), dim<"n">(Constant<WarpsN>{}), dim<"lane">(Constant<Atom::lanes>{}))
            .template merge<"thread", "m", "n", "lane">()
            .base_index({thread});
    m_ = place[0] * Atom::m;
    n_ = place[1] * Atom::n;
    lane_ = place[2];
  }

  // Where this warp's i-th atom down starts, and its j-th across.
  [[nodiscard]] PLEAT_DEVICE int first_row(int i) const { return m_ + i * pattern_m; }
  [[nodiscard]] PLEAT_DEVICE int first_column(int j) const { return n_ + j * pattern_n; }

  // This thread's fragment of its i-th atom down A's tile, or across B's. The tiles are as Atom::tile laid them out.
  template <Along Contiguous, class Tile>
  [[nodiscard]] PLEAT_DEVICE auto row(const Tile& a, int i, int k) const {
    return Atom::template load_a<Contiguous>(a, AtomRow{m_, i * pattern_m}, k, lane_);
  }
  template <Along Contiguous, class Tile>
  [[nodiscard]] PLEAT_DEVICE auto column(const Tile& b, int j, int k) const {
    return Atom::template load_b<Contiguous>(b, AtomRow{n_, j * pattern_n}, k, lane_);
  }

  template <class Row, class Column>
  PLEAT_DEVICE void add(int i, int j, const Row& a, const Column& b) {
    Atom::multiply(sums_[i][j], a, b);
  }

  // Adds the product of two whole tiles.
  template <Along ContiguousA, Along ContiguousB, class TileA, class TileB>
  PLEAT_DEVICE void multiply(const TileA& a, const TileB& b) {
    constexpr int depth = typename TileA::View{}.lengths()[1];
    static_assert(depth % Atom::k == 0, "A tile's k must be a multiple of the atom's.");
    PLEAT_UNROLL
    for (int k = 0; k < depth; k += Atom::k) {
      Array<decltype(row<ContiguousA>(a, 0, 0)), repeats_m> rows;
      Array<decltype(column<ContiguousB>(b, 0, 0)), repeats_n> columns;
      PLEAT_UNROLL
      for (int i = 0; i < repeats_m; ++i) rows[i] = row<ContiguousA>(a, i, k);
      PLEAT_UNROLL
      for (int j = 0; j < repeats_n; ++j) columns[j] = column<ContiguousB>(b, j, k);
      PLEAT_UNROLL
      for (int i = 0; i < repeats_m; ++i) {
        PLEAT_UNROLL
        for (int j = 0; j < repeats_n; ++j) add(i, j, rows[i], columns[j]);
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

  // Calls visit(sum, row, column) for each of this thread's sums.
  template <class Visit>
  PLEAT_DEVICE void for_each(const Visit& visit) {
    PLEAT_UNROLL
    for (int v = 0; v < values; ++v) {
      const auto at = Atom::c_layout().base_index({lane_, v});
      PLEAT_UNROLL
      for (int i = 0; i < repeats_m; ++i) {
        PLEAT_UNROLL
        for (int j = 0; j < repeats_n; ++j) visit(sums_[i][j][v], first_row(i) + at[0], first_column(j) + at[1]);
      }
    }
  }

  // A thread's sums are numbered from 0 to `sum_count`.
  static constexpr int sum_count = repeats_m * repeats_n * values;
  PLEAT_DEVICE Sum& sum(int index) {
    return sums_[index / values / repeats_n][index / values % repeats_n][index % values];
  }

  // A hint: the products so far are not to sink past a branch that follows.
  PLEAT_DEVICE void hold() {
    PLEAT_UNROLL
    for (int i = 0; i < sum_count; ++i) sum(i) = detail::used_from_here(sum(i));
  }

  // A barrier, after which the atom can read what any thread has written to shared memory.
  PLEAT_DEVICE void sync() const { sync_block(); }

 private:
  Array<Array<Array<Sum, values>, repeats_n>, repeats_m> sums_{};
  int m_;
  int n_;
  int lane_;
};

}  // namespace pleat
