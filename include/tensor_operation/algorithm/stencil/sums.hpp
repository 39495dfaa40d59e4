// A block's sums over a staged halo. Its warps' atoms lie one below the other, as in a warpgroup's product.
#pragma once

#include "../../../utility/arch/gpu.hpp"
#include "tile.hpp"

namespace pleat::detail {

// A step of the reduction takes two vectors of 16 bytes, each by ldmatrix, or four of 8 bytes, one in each lane of a
// quad. A table has two offsets for each vector: its share of the halo's, and the filter's.
template <class Atom, StencilConfig Config>
class StencilSums {
  using T = typename Atom::Operand;
  using Fragment = typename Atom::Fragment;
  static constexpr bool by_matrices = Config.vector_bytes == 16;
  static constexpr int width = Config.vector_bytes / sizeof(T);
  static constexpr int step = 32 / Config.vector_bytes;
  static constexpr int lines = by_matrices ? 1 : 2;  // Of an atom's 16, those that a lane names.
  static constexpr int repeats_n = Config.n / Atom::n;

 public:
  static constexpr int slabs = Config.m / Config.warps / Atom::m;
  static constexpr bool has_stmatrix = compiling_for_hopper_or_later;

  // Fills the table. `patches` is (pixel, reduction) and `filter` is (reduction), both in vectors.
  template <class Patches, class Filter>
  PLEAT_DEVICE StencilSums(int32* table, const T* halo, const Patches& patches, const Filter& filter) : table_(table) {
    PLEAT_NO_UNROLL
    for (int k = thread_index(); k < table_length(patches.lengths()[1]); k += Walk::threads) {
      const int real = int{k < patches.lengths()[1]} * width;
      shared_store(table + 2 * k, Vector<int32, 2>{{static_cast<uint32>(real * patches.offset({0, k})),
                                                    static_cast<uint32>(real * filter.offset({k}))}});
    }
    PLEAT_UNROLL
    for (int i = 0; i < slabs * lines; ++i) {
      const int row = (i / lines * Config.warps + divide(thread_index(), 32_c)) * Atom::m + i % lines * 8 + of_a()[0];
      pixels_[i] = halo + (patches.offset({lesser(row, patches.lengths()[0] - 1), 0}) - patches.offset({0, 0})) * width;
    }
  }

  PLEAT_DEVICE void clear() { sums_ = {}; }

  // Over so many vectors.
  PLEAT_DEVICE void multiply(const T* filter, int reduction) {
    Array<int, 2> offsets = offsets_at(0);
    const auto take = [&]<bool Whole>(int k) PLEAT_INLINED {
      Array<Fragment, slabs> rows;
      Array<Fragment, repeats_n> columns;
      PLEAT_UNROLL
      for (int j = 0; j < repeats_n; ++j) {
        const T* const line = filter + (j * Atom::n + of_b()[0]) * width + offsets[1];
        if constexpr (by_matrices) columns[j] = load_b<Along::k>(line);
        if constexpr (!by_matrices) columns[j] = load_lines(line, line + 8 * width);
        if constexpr (!Whole) cut(columns[j], reduction - k);
      }
      PLEAT_UNROLL
      for (int i = 0; i < slabs; ++i) {
        if constexpr (by_matrices) rows[i] = load_matrices<false>(pixels_[i] + offsets[0]);
        if constexpr (!by_matrices) rows[i] = load_lines(pixels_[2 * i] + offsets[0], pixels_[2 * i + 1] + offsets[0]);
        if constexpr (!Whole) cut(rows[i], reduction - k);
      }
      if constexpr (Whole) offsets = offsets_at(k + step);
      PLEAT_UNROLL
      for (int i = 0; i < slabs * repeats_n; ++i) Atom::multiply(sums_[i], rows[i / repeats_n], columns[i % repeats_n]);
    };
    int k = 0;
    PLEAT_NO_UNROLL
    for (; k + step <= reduction; k += step) take.template operator()<true>(k);
    if (k < reduction) take.template operator()<false>(k);
  }

  // In the order of warp_sums_layout().
  template <int Columns>
  [[nodiscard]] PLEAT_DEVICE Array<float, Columns / 2> portion(int slab, int number) const {
    Array<float, Columns / 2> values;
    PLEAT_UNROLL
    for (int v = 0; v < values.size; ++v)
      values[v] = copy_register(sums_[slab * repeats_n + number * Columns / Atom::n + v / 8][v % 8]);
    return values;
  }

 private:
  // The line and the vector that this lane names.
  PLEAT_DEVICE static Array<int, 2> of_a() { return by_matrices ? line_of_a<1, Along::k>() : in_its_quad(); }
  PLEAT_DEVICE static Array<int, 2> of_b() { return by_matrices ? line_of_b<1, Along::k>() : in_its_quad(); }
  PLEAT_DEVICE static Array<int, 2> in_its_quad() { return lanes_along<1, 4, 32>().base_index({thread_index() & 31}); }

  [[nodiscard]] PLEAT_DEVICE Array<int, 2> offsets_at(int k) const {
    return {shared_load<1>(table_ + 2 * (k + of_a()[1]))[0], shared_load<1>(table_ + 2 * (k + of_b()[1]) + 1)[0]};
  }

  // This permutes a step's k, but alike in both operands.
  PLEAT_DEVICE static Fragment load_lines(const T* upper, const T* lower) {
    const auto first = shared_load<width>(upper);
    const auto second = shared_load<width>(lower);
    return {{first.words[0], second.words[0], first.words[1], second.words[1]}};
  }

  // Leaves only the first vectors of a step.
  PLEAT_DEVICE static void cut(Fragment& fragment, [[maybe_unused]] int vectors) {
    if constexpr (by_matrices) fragment.set_piece(1, Vector<T, width / 2>{});
    if (!by_matrices && in_its_quad()[1] >= vectors) fragment = {};
  }

  const int32* table_;
  Array<const T*, slabs * lines> pixels_;
  Array<Array<float, 8>, slabs * repeats_n> sums_;
};

}  // namespace pleat::detail
