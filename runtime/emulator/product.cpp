#include "product.hpp"

#include <algorithm>
#include <pleat/utility/convert.hpp>

// These loops take most of an emulated kernel's time, and touch only the emulator's own arrays. No clone fuses
// multiplications with additions, so results do not depend on the processor.
#if defined(__x86_64__) && defined(__clang__)  // It takes only one of the two.
#define PLEAT_HOT __attribute__((target_clones("avx2", "default")))
#elif defined(__x86_64__)
#define PLEAT_HOT __attribute__((no_sanitize("address", "undefined"), target_clones("avx2", "default")))
#else
#define PLEAT_HOT __attribute__((no_sanitize("address", "undefined")))
#endif

namespace pleat::detail::emulation {
namespace {

// Only a typedef lowers the alignment in every compiler, and `auto` would restore it.
// NOLINTBEGIN(modernize-use-using)
typedef float Floats __attribute__((vector_size(32), aligned(1), may_alias));
typedef uint32 Words __attribute__((vector_size(32), aligned(1), may_alias));
typedef int32 Integers __attribute__((vector_size(32), aligned(1), may_alias));
typedef uint16 Halves __attribute__((vector_size(16), aligned(1), may_alias));
typedef int8 Bytes __attribute__((vector_size(8), aligned(1), may_alias));
// NOLINTEND(modernize-use-using)

PLEAT_HOT void widen_vectors(Operand operand, const void* elements, int vectors, Floats* wide) {
  for (int i = 0; i < vectors; ++i) {
    switch (operand) {
      case Operand::float32:
        wide[i] = reinterpret_cast<Floats>(static_cast<const Words*>(elements)[i]);
        break;
      case Operand::tfloat32:
        wide[i] = reinterpret_cast<Floats>(static_cast<const Words*>(elements)[i] & 0xffffe000U);
        break;
      case Operand::bfloat16:
        wide[i] =
            reinterpret_cast<Floats>(__builtin_convertvector(static_cast<const Halves*>(elements)[i], Words) << 16);
        break;
      case Operand::float16: {
        const Words bits = __builtin_convertvector(static_cast<const Halves*>(elements)[i], Words);
        const Floats finite = reinterpret_cast<Floats>((bits & 0x8000U) << 16 | (bits & 0x7fffU) << 13) * 0x1p112F;
        const Words special = reinterpret_cast<Words>((bits & 0x7c00U) == 0x7c00U) & 0x7f800000U;
        wide[i] = reinterpret_cast<Floats>(reinterpret_cast<Words>(finite) | special);
        break;
      }
      default:  // int8, since fp8 is looked up.
        wide[i] = __builtin_convertvector(static_cast<const Bytes*>(elements)[i], Floats);
        break;
    }
  }
}

// A column is two vectors. Four columns at a time keep the adders busy.
PLEAT_HOT void multiply_add_vectors(Floats* sums, const Floats* a, const float* b, int64 n, int64 k, int64 b_n_stride,
                                    int64 b_k_stride) {
  for (int64 j = 0; j < n; j += 4, sums += 8) {
    Floats held[8] = {sums[0], sums[1], sums[2], sums[3], sums[4], sums[5], sums[6], sums[7]};
    for (int64 i = 0; i < k; ++i) {
#pragma GCC unroll 8
      for (int v = 0; v < 8; ++v) held[v] += a[2 * i + v % 2] * b[i * b_k_stride + (j + v / 2) * b_n_stride];
    }
#pragma GCC unroll 8
    for (int v = 0; v < 8; ++v) sums[v] = held[v];
  }
}

// Half a column at a time.
PLEAT_HOT void multiply_add_cutting(Floats* sums, const Floats* a, const float* b, int64 n, int64 k, int64 b_n_stride,
                                    int64 b_k_stride) {
  constexpr int32 exponent = 0x7f800000;
  for (int64 half = 0; half < 2 * n; ++half) {
    const float* const column = b + half / 2 * b_n_stride;
    Floats plain = sums[half];
    Integers largest = reinterpret_cast<Integers>(plain) & exponent;
    for (int64 i = 0; i < k; ++i) {
      const Floats product = a[2 * i + half % 2] * column[i * b_k_stride];
      const Integers size = reinterpret_cast<Integers>(product) & exponent;
      largest = size > largest ? size : largest;
      plain += product;
    }
    // Zeros, infinities and NaNs have no bits to lose.
    const Integers cuts = (largest > 13 << 23) & (largest < exponent);
    const Floats unit = reinterpret_cast<Floats>(cuts ? largest - (13 << 23) : exponent - (1 << 23));
    const Floats units = 1 / unit;
    Integers total = __builtin_convertvector(cuts ? sums[half] * units : 0, Integers);
    for (int64 i = 0; i < k; ++i)
      total += __builtin_convertvector(cuts ? a[2 * i + half % 2] * column[i * b_k_stride] * units : 0, Integers);
    const Integers kept = reinterpret_cast<Integers>(__builtin_convertvector(total, Floats) * unit) & -(1 << 10);
    sums[half] = cuts ? reinterpret_cast<Floats>(kept) : plain;
  }
}

template <class T>
void look_up(const void* elements, int count, float* wide) {
  static const auto values = [] {
    std::array<float, 256> all{};
    for (int bits = 0; bits < 256; ++bits) all[bits] = convert<float>(T{static_cast<uint8>(bits)});
    return all;
  }();
  std::transform(static_cast<const uint8*>(elements), static_cast<const uint8*>(elements) + count, wide,
                 [](uint8 bits) { return values[bits]; });
}

}  // namespace

void widen_all(Operand operand, const void* elements, int count, float* wide) {
  if (operand == Operand::e4m3) return look_up<float8_e4m3>(elements, count, wide);
  if (operand == Operand::e5m2) return look_up<float8_e5m2>(elements, count, wide);
  if (operand == Operand::e4m3fnuz) return look_up<float8_e4m3fnuz>(elements, count, wide);
  if (operand == Operand::e5m2fnuz) return look_up<float8_e5m2fnuz>(elements, count, wide);
  widen_vectors(operand, elements, count / 8, reinterpret_cast<Floats*>(wide));
}

void multiply_add(Column* sums, const Column* a, const float* b, int n, int k, int b_n_stride, int b_k_stride) {
  multiply_add_vectors(reinterpret_cast<Floats*>(sums), reinterpret_cast<const Floats*>(a), b, n, k, b_n_stride,
                       b_k_stride);
}

void multiply_add_in_14_bits(Column* sums, const Column* a, const float* b, int n, int k, int b_n_stride,
                             int b_k_stride) {
  multiply_add_cutting(reinterpret_cast<Floats*>(sums), reinterpret_cast<const Floats*>(a), b, n, k, b_n_stride,
                       b_k_stride);
}

}  // namespace pleat::detail::emulation
