// Vector accesses to global and shared memory, of up to 16 bytes and aligned to their size.
#pragma once

#include "../../buffer.hpp"
#include "../../vector.hpp"

namespace pleat {
namespace detail {

PLEAT_DEVICE uint32 shared_address(const void* pointer) {
  return static_cast<uint32>(__cvta_generic_to_shared(pointer));
}

}  // namespace detail

// N elements at offset + displacement, or zeros if not valid. Where it is valid, `offset` alone is inside the buffer
// too. A displacement that the compiler knows lands in the instruction's immediate field.
template <int N, class T, class Index>
PLEAT_DEVICE auto global_load(Buffer<T, Index> buffer, Index offset, bool valid, int64 displacement = 0) {
  using Result = Vector<detail::Plain<T>, N>;
  const T* address = buffer.data + offset + displacement;
  Result result{};
  auto& w = result.words;
  // Predicated by hand: left to itself, the compiler branches around loads and then waits for each in turn.
#define PLEAT_LOAD(instruction, valid) "{ .reg .pred p; setp.ne.b32 p, " valid ", 0; @p ld.global" instruction "; }"
  if constexpr (Result::bytes == 16) {
    asm volatile(PLEAT_LOAD(".v4.b32 {%0, %1, %2, %3}, [%4]", "%5")
                 : "+r"(w[0]), "+r"(w[1]), "+r"(w[2]), "+r"(w[3])
                 : "l"(address), "r"(int{valid}));
  } else if constexpr (Result::bytes == 8) {
    asm volatile(PLEAT_LOAD(".v2.b32 {%0, %1}, [%2]", "%3") : "+r"(w[0]), "+r"(w[1]) : "l"(address), "r"(int{valid}));
  } else {
    uint32 word = 0;
    if constexpr (Result::bytes == 4) {
      asm volatile(PLEAT_LOAD(".b32 %0, [%1]", "%2") : "+r"(word) : "l"(address), "r"(int{valid}));
    } else if constexpr (Result::bytes == 2) {
      asm volatile(PLEAT_LOAD(".u16 %0, [%1]", "%2") : "+r"(word) : "l"(address), "r"(int{valid}));
    } else {
      static_assert(Result::bytes == 1, "An access has at most 16 bytes.");
      asm volatile(PLEAT_LOAD(".u8 %0, [%1]", "%2") : "+r"(word) : "l"(address), "r"(int{valid}));
    }
    w[0] = static_cast<detail::Word<Result::bytes>>(word);
    __builtin_assume(w[0] == word);  // Or else widening it again would take an instruction, which waits for the load.
  }
#undef PLEAT_LOAD
  return result;
}

// Stores nothing if not valid.
template <int N, class T, class Index>
PLEAT_DEVICE void global_store(Buffer<T, Index> buffer, Index offset, bool valid, Vector<T, N> values,
                               int64 displacement = 0) {
  static_assert(values.bytes <= 16, "An access has at most 16 bytes.");
  T* address = buffer.data + offset + displacement;
  const auto& w = values.words;
#define PLEAT_STORE(instruction, ...)                                                                                  \
  asm volatile("{ .reg .pred p; setp.ne.b32 p, %1, 0; @p st.global" instruction "; }" ::"l"(address), "r"(int{valid}), \
               __VA_ARGS__)
  if constexpr (values.bytes == 16) {
    PLEAT_STORE(".v4.b32 [%0], {%2, %3, %4, %5}", "r"(w[0]), "r"(w[1]), "r"(w[2]), "r"(w[3]));
  } else if constexpr (values.bytes == 8) {
    PLEAT_STORE(".v2.b32 [%0], {%2, %3}", "r"(w[0]), "r"(w[1]));
  } else if constexpr (values.bytes == 4) {
    PLEAT_STORE(".b32 [%0], %2", "r"(w[0]));
  } else if constexpr (values.bytes == 2) {
    PLEAT_STORE(".b16 [%0], %2", "h"(w[0]));
  } else {
    PLEAT_STORE(".b8 [%0], %2", "r"(uint32{w[0]}));
  }
#undef PLEAT_STORE
}

namespace detail {

// Starts to bring an element into the L2 cache.
template <class T, class Index>
PLEAT_DEVICE void prefetch(Buffer<T, Index> buffer, Index offset, bool valid, int64 displacement) {
  if (valid) asm volatile("prefetch.global.L2 [%0];" ::"l"(buffer.data + offset + displacement));
}

}  // namespace detail

template <int N, class T>
PLEAT_DEVICE Vector<T, N> shared_load(const T* address) {
  return *reinterpret_cast<const Vector<T, N>*>(address);
}

template <int N, class T>
PLEAT_DEVICE void shared_store(T* address, Vector<T, N> values) {
  *reinterpret_cast<Vector<T, N>*>(address) = values;
}

}  // namespace pleat
