// Hopper's asynchronous tensor-core product (sm_90a), which reads both operands from shared memory.
#pragma once

#include "mma_sync.hpp"

namespace pleat {

// T is float16, bfloat16, tfloat32, tfloat32x3, float8_e4m3 or float8_e5m2. A tile's k is at most a line of 128 bytes.
// With tfloat32x3 it is half a line, and the other half holds what rounding lost.
template <class T>
struct Wgmma {
  static constexpr bool keeps_remainders = detail::same<T, tfloat32x3>;
  using Operand = detail::Choose<keeps_remainders, tfloat32, T>;
  using Sum = float;
  static constexpr const char* name = keeps_remainders ? "wgmma_tf32x3" : sizeof(Operand) == 4 ? "wgmma_tf32" : "wgmma";
  static constexpr int m = 64;
  static constexpr int k = 32 / sizeof(Operand);
  static constexpr int lanes = 128;
  static constexpr bool asynchronous = true;
  static constexpr bool diagonal = false;

  PLEAT_HOST_DEVICE static constexpr bool reads(Along contiguous) {
    return contiguous == Along::k || sizeof(Operand) == 2;
  }

  template <int Rows, int Depth, Along Contiguous>
  PLEAT_HOST_DEVICE static constexpr auto tile() {
    static_assert(keeps_remainders ? 2 * Depth == line : Depth <= line,
                  "With Wgmma, a tile's k must be at most 128 bytes, and 64 with tfloat32x3.");
    static_assert(Contiguous == Along::k || Rows % line == 0, "Rows that are contiguous must fill lines of 128 bytes.");
    constexpr auto whole = detail::swizzled_tile<Operand, Rows, line, Contiguous>();
    if constexpr (Depth == line) {
      return whole;
    } else {
      return whole.template slice<"k">(0_c, Constant<Depth>{});
    }
  }

  template <int Rows>
  PLEAT_HOST_DEVICE static constexpr auto remainders() {
    constexpr Constant<line / 2> half;
    return detail::swizzled_tile<Operand, Rows, line, Along::k>().template slice<"k">(half, half);
  }

  // A tile from one of its lines on. That may be any, since the swizzle acts on addresses.
  PLEAT_DEVICE static uint64 operand(const Operand* first_line, int panel_bytes = m * 128) {
    return detail::wgmma_operand(first_line, panel_bytes, 8 * 128);
  }

 private:
  static constexpr int line = 128 / sizeof(Operand);
};

namespace detail {

// For groups side by side, each with one atom's k of channels and as many filters. A group meets only its own part of
// A's k, and all groups' filters lie at the start of B's.
template <class T>
struct DiagonalWgmma : Wgmma<T> {
  static constexpr bool diagonal = true;
};

// The widest product whose own registers fit beside all the sums.
PLEAT_HOST_DEVICE constexpr int promoted_width(int slabs, int columns) {
  constexpr int most_registers = 192;
  int width = columns;
  while (width > 32 && (columns % width != 0 || (slabs * columns + width) / 2 > most_registers)) width -= 32;
  return width;
}

// One warpgroup's sums: Slabs slabs of 64 rows by N columns.
//
// wgmma adds fp8's products with only 14 bits. So there each product starts from zero, in registers of its own, and
// ordinary additions promote it into the sums. Meanwhile another warpgroup's product keeps the tensor cores busy.
template <class Atom, int Slabs, int N>
class WarpgroupSums {
  using T = typename Atom::Operand;
  static constexpr bool promotes = Float8<T>;
  static constexpr int width = Atom::diagonal ? Atom::k : promotes ? promoted_width(Slabs, N) : N;  // Of one product.
  static constexpr int products = Slabs * N / width;

 public:
  static constexpr bool has_stmatrix = true;

  // Starts to add the product of the tiles' rows from `m` and `n` on. The `first` replaces the sums.
  template <Along ContiguousA, Along ContiguousB, class TileA, class TileB>
  PLEAT_DEVICE void multiply(const TileA& a, int m, const TileB& b, int n, bool first = false) {
    constexpr int depth = typename TileA::View{}.lengths()[1];
    const uint64 first_a = operand(a, m);
    const uint64 first_b = operand(b, n);
    pin();
    wgmma_begin();
    const auto issue = [&](const auto& view_of_a, const auto& view_of_b, bool replaces) {
      PLEAT_UNROLL
      for (int k = 0; k < depth; k += Atom::k) {
        PLEAT_UNROLL
        for (int slab = 0; slab < Slabs; ++slab) {
          const int column = Atom::diagonal ? k : 0;
          wgmma<T, width, ContiguousA == Along::row, ContiguousB == Along::row>(
              sums_[(slab * N + column) / width],
              wgmma_advanced(first_a, view_of_a.offset({slab * Atom::m, k}) * sizeof(T)),
              wgmma_advanced(first_b, view_of_b.offset({column, k - column}) * sizeof(T)),
              !replaces || (k > 0 && !Atom::diagonal));
        }
      }
    };
    if constexpr (Atom::keeps_remainders) {
      issue(Atom::template remainders<Slabs * Atom::m>(), b.view, first);
      issue(a.view, Atom::template remainders<N>(), false);
    }
    issue(a.view, b.view, first && !Atom::keeps_remainders);
    wgmma_commit();
  }

  template <Along ContiguousA, Along ContiguousB, class TileA, class TileB>
    requires promotes
  PLEAT_DEVICE void multiply(const TileA& a, int m, const TileB& b, int n, bool /*first*/ = false) {
    constexpr int depth = typename TileA::View{}.lengths()[1];
    const uint64 first_a = operand(a, m);
    const uint64 first_b = operand(b, n);
    PLEAT_UNROLL
    for (int product = 0; product < products; ++product) {
      promote((product + products - 1) % products);
      wgmma_begin();
      PLEAT_UNROLL
      for (int k = 0; k < depth; k += Atom::k) {
        wgmma<T, width, ContiguousA == Along::row, ContiguousB == Along::row>(
            sums_[products], wgmma_advanced(first_a, a.view.offset({product * width / N * Atom::m, k})),
            wgmma_advanced(first_b, b.view.offset({product * width % N, k})), k > 0);
      }
      wgmma_commit();
    }
  }

  // The same for one slab, where operands(k) names the two operands of each piece of the reduction.
  template <int Depth, Along ContiguousA, Along ContiguousB, class Operands>
  PLEAT_DEVICE void multiply_pieces(const Operands& operands) {
    static_assert(products == 1 && !promotes);
    pin();
    wgmma_begin();
    PLEAT_UNROLL
    for (int k = 0; k < Depth; k += Atom::k) {
      const Array<uint64, 2> both = operands(k);
      wgmma<T, N, ContiguousA == Along::row, ContiguousB == Along::row>(sums_[0], both[0], both[1], true);
    }
    wgmma_commit();
  }

  // Waits for all products but the newest Pending.
  template <int Pending>
  PLEAT_DEVICE void await() {
    if constexpr (!promotes) {
      wgmma_await<Pending>();
      if constexpr (Pending == 0) pin();
    } else if constexpr (Pending == 0) {
      promote(products - 1);
      sums_[products] = {};
    }
  }

  PLEAT_DEVICE void clear() { sums_ = {}; }
  // Before steps of which the first says that it is.
  PLEAT_DEVICE void start() {
    if constexpr (promotes) clear();
  }

  // In the order of warp_sums_layout().
  PLEAT_DEVICE float& sum(int product, int value) { return sums_[product][value]; }

  // Of this thread's sums.
  [[nodiscard]] PLEAT_DEVICE float total() const {
    float all = 0;
    PLEAT_UNROLL
    for (int v = 0; v < products * width / 2; ++v) all += sums_[v / (width / 2)][v % (width / 2)];
    return all;
  }

  // One portion of a slab: Columns columns, in the order of warp_sums_layout(). Registers cannot be indexed, so the
  // compiler must be able to see both numbers.
  template <int Columns>
  [[nodiscard]] PLEAT_DEVICE Array<float, Columns / 2> portion(int slab, int number) const {
    Array<float, Columns / 2> values;
    const int first = (slab * (N / Columns) + number) * values.size;
    PLEAT_UNROLL
    for (int v = first; v < first + values.size; ++v)
      values[v - first] = copy_register(sums_[v / (width / 2)][v % (width / 2)]);
    return values;
  }

 private:
  // A tile that is contiguous along k may start at any row. Others start at a slab.
  template <class Tile>
  PLEAT_DEVICE static uint64 operand(const Tile& tile, int row) {
    return Atom::operand(tile.data + row * (128 / int{sizeof(T)}));
  }

  PLEAT_DEVICE void pin() {
    PLEAT_UNROLL
    for (int product = 0; product < products; ++product) pin_registers(sums_[product]);
  }

  // Adds the product in flight to its sums.
  PLEAT_DEVICE void promote(int product) {
    wgmma_await<0>();
    pin_registers(sums_[products]);
    PLEAT_UNROLL
    for (int v = 0; v < width / 2; ++v) sums_[product][v] += sums_[products][v];
    pin_registers(sums_[product]);
  }

  Array<Array<float, width / 2>, products + int{promotes}> sums_;  // The one beyond is the product in flight.
};

}  // namespace detail
}  // namespace pleat
