// The matrix cores of AMD's Instinct GPUs (CDNA).
#pragma once

#include "../../utility/arch/hints.hpp"
#include "lds_tile.hpp"

namespace pleat {
namespace detail {

// CUDA's compilers may read this header, though they can use none of it.
#if defined(PLEAT_CUDA)
inline constexpr bool may_flush_subnormals = false;
#endif

// The instructions as they are.
template <class T, int K>
struct BareMfma : LdsReader<BareMfma<T, K>, T> {
  static constexpr int m = 16;
  static constexpr int n = 16;
  static constexpr int k = 64 / sizeof(T);
  static constexpr int lanes = 64;
  static constexpr int instructions = k / K;
  static constexpr bool has_direct_loads = K == k;  // Only gfx950 has so wide an instruction.
  using Fragment = Vector<T, k / 4>;

  PLEAT_HOST_DEVICE static constexpr auto a_layout() { return chunk_to_each_group<T, 4>(); }
  PLEAT_HOST_DEVICE static constexpr auto b_layout() { return a_layout(); }
  PLEAT_HOST_DEVICE static constexpr auto c_layout() { return rows_to_each_group<4>(); }

  PLEAT_DEVICE static void multiply(Array<Accumulator<T>, 4>& sums, const Fragment& a, const Fragment& b) {
    PLEAT_UNROLL
    for (int i = 0; i < instructions; ++i) mfma(sums, a.template piece<K / 4>(i), b.template piece<K / 4>(i));
  }
};

// Where they flush subnormals, none may enter the LDS. float16's are common, and are scaled into range with all other
// values. bfloat16's are rare, and become NaNs.
template <class T, int K>
struct ShieldedMfma : BareMfma<T, K> {
  template <int N>
  PLEAT_DEVICE static Vector<T, N> admit(Vector<T, N> values) {
    return flushes_subnormals() ? without_subnormals(values) : values;
  }

  PLEAT_DEVICE static bool may_fail() { return flushes_subnormals(); }

  PLEAT_DEVICE static float true_sum(float sum) {
    return same<T, float16> && flushes_subnormals() ? sum * 0x1p-20F : sum;
  }
};

}  // namespace detail

// 16 by 16 over 64 bytes of the reduction, in as many 16x16xK instructions as that takes.
//
//   Mfma<float>, Mfma<float16>   gfx908 and later
//   Mfma<bfloat16>               gfx90a and later; gfx908 has Mfma<bfloat16, 8>
//   Mfma<int8>                   gfx942 and later; gfx908 and gfx90a have Mfma<int8, 16>
//   Mfma<float16, 32>            gfx950, which also has Mfma<bfloat16, 32> and Mfma<int8, 64>
//   Mfma<float8_e4m3fnuz>        gfx942, which also has Mfma<float8_e5m2fnuz>
//   Mfma<float8_e4m3>            gfx950, which also has Mfma<float8_e5m2>
//
// On gfx90a only float's instruction keeps subnormals. So multiply() widens there, and TiledGemm takes the FirstTry.
template <class T, int K = sizeof(T) == 4 ? 4 : 32 / sizeof(T)>
struct Mfma : detail::BareMfma<T, K> {
  using typename detail::BareMfma<T, K>::Fragment;
  static constexpr const char* name = sizeof(T) == 4 || K * sizeof(T) >= 32 ? "mfma" : K == 8 ? "mfma_k8" : "mfma_k16";
  using FirstTry =
      detail::Choose<sizeof(T) == 2 && K != 32 && detail::may_flush_subnormals, detail::ShieldedMfma<T, K>, void>;

  PLEAT_DEVICE static void multiply(Array<Accumulator<T>, 4>& sums, const Fragment& a, const Fragment& b) {
    if constexpr (!detail::same<FirstTry, void>) {
      // Without the hints, the compiler would keep every fragment widened, in twice the registers.
      if (detail::flushes_subnormals())
        return multiply_widened(sums, detail::used_from_here(a), detail::used_from_here(b));
    }
    detail::BareMfma<T, K>::multiply(sums, a, b);
  }

 private:
  PLEAT_DEVICE static void multiply_widened(Array<Accumulator<T>, 4>& sums, const Fragment& a, const Fragment& b) {
    PLEAT_UNROLL
    for (int i = 0; i < Fragment::size; ++i) {
      detail::mfma(sums, convert<float>(a.template piece<1>(i)), convert<float>(b.template piece<1>(i)));
    }
  }
};

}  // namespace pleat
