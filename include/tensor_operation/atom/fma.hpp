// Plain multiply-adds, for any GPU. Operands are widened on their way into shared memory.
#pragma once

#include "../../utility/arch/hints.hpp"
#include "fragment.hpp"

namespace pleat {

// 8 by 4 threads, each with the outer product of four rows of A and four of B. They exchange nothing, so any wave
// size will do.
template <class T>
struct Fma {
  static constexpr const char* name = "fma";
  using Sum = Accumulator<T>;
  using Operand = Sum;
  static constexpr int m = 32;
  static constexpr int n = 16;
  static constexpr int k = 1;
  static constexpr int lanes = 32;

  PLEAT_HOST_DEVICE static constexpr bool reads(Along contiguous) { return contiguous == Along::row; }

  // The padding spreads a transposing copy's stores over the banks.
  template <int Rows, int Depth, Along>
  PLEAT_HOST_DEVICE static constexpr auto tile() {
    return strided(term<"row">(Constant<Rows>{}, 1_c), term<"k">(Constant<Depth>{}, Constant<Rows + 4>{}));
  }

  PLEAT_HOST_DEVICE static constexpr auto c_layout() {
    return packed(dim<"m">(32_c), dim<"n">(16_c))
        .unmerge<"m">(dim<"lane_m">(8_c), dim<"i">(4_c))
        .unmerge<"n">(dim<"lane_n">(4_c), dim<"j">(4_c))
        .merge<"lane", "lane_m", "lane_n">()
        .merge<"value", "i", "j">();
  }

  template <Along, class Tile>
  PLEAT_DEVICE static Vector<Sum, 4> load_a(const Tile& tile, int row, int depth, int lane) {
    return detail::in_pairs(
        shared_load<4>(tile.data + tile.view.offset({row + c_layout().base_index({lane, 0})[0], depth})));
  }

  template <Along, class Tile>
  PLEAT_DEVICE static Vector<Sum, 4> load_b(const Tile& tile, int row, int depth, int lane) {
    return shared_load<4>(tile.data + tile.view.offset({row + c_layout().base_index({lane, 0})[1], depth}));
  }

  PLEAT_DEVICE static void multiply(Array<Sum, 16>& sums, const Vector<Sum, 4>& a, const Vector<Sum, 4>& b) {
    PLEAT_UNROLL
    for (int i = 0; i < 4; ++i) {
      PLEAT_UNROLL
      for (int j = 0; j < 4; ++j) {
        if constexpr (detail::same<Sum, int32>) {
          // Factors that are seen to be short take AMD's 24-bit multiplier, which is four times as fast.
          sums[4 * i + j] = detail::multiply_add<int32>(sums[4 * i + j], a[i] << 8 >> 8, b[j] << 8 >> 8);
        } else {
          sums[4 * i + j] += a[i] * b[j];
        }
      }
    }
  }
};

}  // namespace pleat
