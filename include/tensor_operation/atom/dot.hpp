// For AMD's GPUs and types that have no matrix instruction: packed dot products for float16 and int8 (gfx906 and
// later), and multiply-adds for float. bfloat16 operands take Dot<float>, and are widened on their way into the LDS.
// gfx90a's dot product would flush subnormals, so it takes multiply-adds for float16 too.
#pragma once

#include "lds_tile.hpp"

namespace pleat {

// 8 by 4 threads, each with one sum over 16 bytes of the reduction. They exchange nothing, so any wave size will do.
template <class T>
struct Dot : detail::LdsReader<Dot<T>, T> {
  static constexpr const char* name = detail::same<T, float> ? "fma" : "dot";
  static constexpr int m = 8;
  static constexpr int n = 4;
  static constexpr int k = 16 / sizeof(T);
  static constexpr int lanes = 32;
  static constexpr bool takes_vector_unit = true;
  using Fragment = Vector<T, k>;

  PLEAT_HOST_DEVICE static constexpr auto a_layout() {
    return packed(dim<"m">(8_c), dim<"value">(Constant<k>{}))
        .template broadcast<"n">(4_c)
        .template merge<"lane", "m", "n">();
  }
  PLEAT_HOST_DEVICE static constexpr auto b_layout() {
    return packed(dim<"n">(4_c), dim<"value">(Constant<k>{}))
        .template broadcast<"m">(8_c)
        .template merge<"lane", "m", "n">();
  }
  PLEAT_HOST_DEVICE static constexpr auto c_layout() {
    return packed(dim<"m">(8_c), dim<"n">(4_c)).merge<"lane", "m", "n">().broadcast<"value">(1_c);
  }

  PLEAT_DEVICE static void multiply(Array<Accumulator<T>, 1>& sum, const Fragment& a, const Fragment& b) {
    PLEAT_UNROLL
    for (int word = 0; word < 4; ++word) {
      if constexpr (detail::same<T, float>) {
        sum[0] += a[word] * b[word];
      } else if (detail::same<T, float16> && detail::flushes_subnormals()) {
        for (int i = 2 * word; i < 2 * word + 2; ++i)
          sum[0] += convert<Accumulator<T>>(a[i]) * convert<Accumulator<T>>(b[i]);
      } else {
        sum[0] = detail::dot(sum[0], a.template piece<k / 4>(word), b.template piece<k / 4>(word));
      }
    }
  }
};

}  // namespace pleat
