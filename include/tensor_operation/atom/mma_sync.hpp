// NVIDIA's warp-wide tensor-core product, from sm_80 on.
#pragma once

#include "fragment.hpp"

namespace pleat {

namespace detail {

// How tensor cores spread 16 rows of sums over a warp.
template <int Columns>
PLEAT_HOST_DEVICE constexpr auto warp_sums_layout() {
  return packed(dim<"m">(16_c), dim<"n">(Constant<Columns>{}))
      .template unmerge<"m">(dim<"half">(2_c), dim<"quad">(8_c))
      .template unmerge<"n">(dim<"octet">(Constant<Columns / 8>{}), dim<"member">(4_c), dim<"pair">(2_c))
      .template merge<"lane", "quad", "member">()
      .template merge<"value", "octet", "half", "pair">()
      .template reorder<"lane", "value">();
}

// The line that each lane names when a warp moves a 16 by 2 * Chunk piece as four matrices, rows before k. Lines run
// along the contiguous dimension.
template <int Chunk, Along Contiguous>
PLEAT_HOST_DEVICE constexpr auto matrix_lines() {
  constexpr auto quarters = packed(dim<"row">(16_c), dim<"k">(Constant<2 * Chunk>{}))
                                .template unmerge<"row">(dim<"row_half">(2_c), dim<"row">(8_c))
                                .template unmerge<"k">(dim<"k_half">(2_c), dim<"k">(Constant<Chunk>{}));
  if constexpr (Contiguous == Along::k) {
    return quarters.template freeze<"k">(0_c).template merge<"lane", "k_half", "row_half", "row">();
  } else {
    return quarters.template freeze<"row">(0_c).template merge<"lane", "k_half", "row_half", "k">();
  }
}

}  // namespace detail

// 16 by 16 over 32 bytes of the reduction, in two instructions. T is float16, bfloat16, int8, tfloat32 or tfloat32x3.
// From sm_89 on, it may be float8_e4m3 or float8_e5m2.
template <class T>
struct MmaSync {
  static constexpr bool from_float = detail::same<T, tfloat32> || detail::same<T, tfloat32x3>;
  static constexpr const char* name = detail::same<T, tfloat32x3> ? "mma_tf32x3" : from_float ? "mma_tf32" : "mma";
  using Operand = detail::Choose<from_float, float, T>;
  using Sum = Accumulator<Operand>;
  static constexpr int m = 16;
  static constexpr int n = 16;
  static constexpr int k = 32 / sizeof(Operand);
  static constexpr int lanes = 32;
  using Fragment = Vector<Operand, k / 2>;

  // ldmatrix transposes 16-bit elements only.
  PLEAT_HOST_DEVICE static constexpr bool reads(Along contiguous) {
    return contiguous == Along::k || sizeof(Operand) == 2;
  }

  template <int Rows, int Depth, Along Contiguous>
  PLEAT_HOST_DEVICE static constexpr auto tile() {
    return detail::swizzled_tile<Operand, Rows, Depth, Contiguous>();
  }

  PLEAT_HOST_DEVICE static constexpr auto c_layout() { return detail::warp_sums_layout<n>(); }

  template <Along Contiguous, class Tile>
  PLEAT_DEVICE static Fragment load_a(const Tile& tile, int row, int depth, int lane) {
    const auto line = detail::matrix_lines<k / 2, Contiguous>().base_index({lane});
    return detail::load_matrices<Contiguous == Along::row>(tile.data +
                                                           tile.view.offset({row + line[0], depth + line[1]}));
  }

  template <Along Contiguous, class Tile>
  PLEAT_DEVICE static Fragment load_b(const Tile& tile, int row, int depth, int lane) {
    return load_a<Contiguous>(tile, row, depth, lane);
  }

  PLEAT_DEVICE static void multiply(Array<Sum, 8>& sums, const Fragment& a, const Fragment& b) {
    if constexpr (detail::same<T, tfloat32x3> || detail::Float8<T>) {
      // Tensor cores truncate as they add, so the long sum is kept outside them.
      Array<float, 8> product{};
      if constexpr (detail::Float8<T>) {
        issue(product, a, b);
      } else {
        const auto of_a = detail::split_for_tf32(a);
        const auto of_b = detail::split_for_tf32(b);
        issue(product, of_a[1], of_b[0]);
        issue(product, of_a[0], of_b[1]);
        issue(product, of_a[0], of_b[0]);
      }
      PLEAT_UNROLL
      for (int i = 0; i < 8; ++i) sums[i] += product[i];
    } else {
      issue(sums, convert<T>(a), convert<T>(b));
    }
  }

 private:
  template <class U, int N>
  PLEAT_DEVICE static void issue(Array<Sum, 8>& sums, const Vector<U, N>& a, const Vector<U, N>& b) {
    PLEAT_UNROLL
    for (int octet = 0; octet < 2; ++octet) {
      Array<Sum, 4> part{sums[4 * octet], sums[4 * octet + 1], sums[4 * octet + 2], sums[4 * octet + 3]};
      detail::mma_sync<U>(part, a, Vector<U, N / 2>{{b.words[octet], b.words[octet + 2]}});
      PLEAT_UNROLL
      for (int i = 0; i < 4; ++i) sums[4 * octet + i] = part[i];
    }
  }
};

}  // namespace pleat
