// The matrix instructions of AMD's Radeon GPUs, for float16, bfloat16 and int8, in waves of 32.
#pragma once

#include "lds_tile.hpp"

namespace pleat {

// gfx11: 16 by 16 by 16. Both halves of the wave hold all of A and B, and they take turns at the rows of the sums.
template <class T>
struct Rdna3Wmma : detail::LdsReader<Rdna3Wmma<T>, T> {
  static constexpr const char* name = "wmma";
  static constexpr int m = 16;
  static constexpr int n = 16;
  static constexpr int k = 16;
  static constexpr int lanes = 32;
  static constexpr int instructions = 1;
  using Fragment = Vector<T, 16>;

  PLEAT_HOST_DEVICE static constexpr auto a_layout() {
    return packed(dim<"row">(16_c), dim<"k">(16_c))
        .broadcast<"half">(2_c)
        .merge<"lane", "half", "row">()
        .rename<"k", "value">();
  }
  PLEAT_HOST_DEVICE static constexpr auto b_layout() { return a_layout(); }
  PLEAT_HOST_DEVICE static constexpr auto c_layout() {
    return packed(dim<"m">(16_c), dim<"n">(16_c))
        .unmerge<"m">(dim<"value">(8_c), dim<"half">(2_c))
        .merge<"lane", "half", "n">()
        .reorder<"lane", "value">();
  }

  PLEAT_DEVICE static void multiply(Array<Accumulator<T>, 8>& sums, const Fragment& a, const Fragment& b) {
    detail::wmma(sums, a, b);
  }
};

// gfx12: 16 by 16 over 32 bytes of the reduction, which for int8 and OCP's fp8 takes two instructions.
template <class T>
struct Rdna4Wmma : detail::LdsReader<Rdna4Wmma<T>, T> {
  static constexpr const char* name = "wmma";
  static constexpr int m = 16;
  static constexpr int n = 16;
  static constexpr int k = 32 / sizeof(T);
  static constexpr int lanes = 32;
  static constexpr int instructions = k / 16;
  using Fragment = Vector<T, k / 2>;

  PLEAT_HOST_DEVICE static constexpr auto a_layout() { return detail::chunk_to_each_group<T, 2>(); }
  PLEAT_HOST_DEVICE static constexpr auto b_layout() { return a_layout(); }
  PLEAT_HOST_DEVICE static constexpr auto c_layout() { return detail::rows_to_each_group<2>(); }

  PLEAT_DEVICE static void multiply(Array<Accumulator<T>, 8>& sums, const Fragment& a, const Fragment& b) {
    PLEAT_UNROLL
    for (int i = 0; i < instructions; ++i) detail::wmma(sums, a.template piece<8>(i), b.template piece<8>(i));
  }
};

}  // namespace pleat
