// The matrix cores of AMD's Instinct GPUs (CDNA).
#pragma once

#include "lds_tile.hpp"

namespace pleat {

// 16 by 16 over 64 bytes of the reduction, in as many 16x16xK instructions as that takes.
//
//   Mfma<float>, Mfma<float16>   gfx908 and later
//   Mfma<bfloat16>               gfx90a and later; gfx908 has Mfma<bfloat16, 8>
//   Mfma<int8>                   gfx942 and later; gfx908 and gfx90a have Mfma<int8, 16>
template <class T, int K = sizeof(T) == 4 ? 4 : 32 / sizeof(T)>
struct Mfma : detail::LdsReader<Mfma<T, K>, T> {
  static constexpr int m = 16;
  static constexpr int n = 16;
  static constexpr int k = 64 / sizeof(T);
  static constexpr int lanes = 64;
  using Fragment = Vector<T, k / 4>;

  PLEAT_HOST_DEVICE static constexpr auto a_layout() { return detail::chunk_to_each_group<T, 4>(); }
  PLEAT_HOST_DEVICE static constexpr auto b_layout() { return a_layout(); }
  PLEAT_HOST_DEVICE static constexpr auto c_layout() { return detail::rows_to_each_group<4>(); }

  PLEAT_DEVICE static void multiply(Array<Accumulator<T>, 4>& sums, const Fragment& a, const Fragment& b) {
    PLEAT_UNROLL
    for (int i = 0; i < k / K; ++i) detail::mfma(sums, a.template piece<K / 4>(i), b.template piece<K / 4>(i));
  }
};

}  // namespace pleat
