#pragma once

#include "traits.hpp"

namespace pleat {
namespace detail {

template <int Bytes>
using Word = Choose<Bytes == 1, uint8, Choose<Bytes == 2, uint16, uint32>>;

}  // namespace detail

// N elements of at most 4 bytes each, packed as they are in memory and in registers. Keeping whole words stops
// compilers from taking 16-bit pairs apart only to join them again.
template <class T, int N>
struct alignas(N * sizeof(T) < 16 ? N * sizeof(T) : 16) Vector {
  static_assert(sizeof(T) <= 4 && (N & (N - 1)) == 0, "A vector holds a power of two of elements of up to 4 bytes.");

  using Element = T;
  static constexpr int size = N;
  static constexpr int bytes = N * sizeof(T);
  static constexpr int word_count = (bytes + 3) / 4;

  detail::Word<bytes> words[word_count];

  PLEAT_HOST_DEVICE constexpr T operator[](int i) const {
    return detail::bit_cast<T>(static_cast<Bits>(words[i / per_word] >> shift(i)));
  }

  PLEAT_HOST_DEVICE constexpr void set(int i, T value) {
    if constexpr (per_word == 1) {
      words[i] = detail::bit_cast<Bits>(value);
    } else {
      const uint32 mask = uint32{static_cast<Bits>(~0U)} << shift(i);
      const uint32 bits = uint32{detail::bit_cast<Bits>(value)} << shift(i);
      words[i / per_word] = static_cast<detail::Word<bytes>>((words[i / per_word] & ~mask) | bits);
    }
  }

  // Elements [piece * M, (piece + 1) * M).
  template <int M>
  PLEAT_HOST_DEVICE constexpr Vector<T, M> piece(int piece) const {
    Vector<T, M> part{};
    if constexpr (M >= per_word) {
      PLEAT_UNROLL
      for (int w = 0; w < part.word_count; ++w) part.words[w] = words[piece * part.word_count + w];
    } else {
      PLEAT_UNROLL
      for (int i = 0; i < M; ++i) part.set(i, (*this)[piece * M + i]);
    }
    return part;
  }

  template <int M>
  PLEAT_HOST_DEVICE constexpr void set_piece(int piece, const Vector<T, M>& part) {
    if constexpr (M >= per_word) {
      PLEAT_UNROLL
      for (int w = 0; w < part.word_count; ++w) words[piece * part.word_count + w] = part.words[w];
    } else {
      PLEAT_UNROLL
      for (int i = 0; i < M; ++i) set(piece * M + i, part[i]);
    }
  }

 private:
  using Bits = detail::Word<sizeof(T)>;
  static constexpr int per_word = 4 / sizeof(T);
  PLEAT_HOST_DEVICE static constexpr int shift(int i) { return i % per_word * 8 * static_cast<int>(sizeof(T)); }
};

}  // namespace pleat
