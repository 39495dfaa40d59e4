// Reductions over a warp and over a block. Every thread gets the result, and the order of the operations is fixed, so
// it has the same bits in every thread and on every run.
#pragma once

#include "../../utility/arch/primitives.hpp"
#include "../../utility/array.hpp"

namespace pleat {

struct Plus {
  template <class T>
  PLEAT_HOST_DEVICE T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

struct Maximum {
  template <class T>
  PLEAT_HOST_DEVICE T operator()(const T& a, const T& b) const {
    return a < b ? b : a;
  }
};

struct Minimum {
  template <class T>
  PLEAT_HOST_DEVICE T operator()(const T& a, const T& b) const {
    return b < a ? b : a;
  }
};

namespace detail {

template <class T>
using WordsOf = Array<uint32, sizeof(T) / 4>;

}  // namespace detail

// Over each group of Lanes neighbouring threads, in their order. The whole warp or wave must call it.
template <int Lanes = 32, class T, class Operation>
PLEAT_DEVICE T warp_reduce(T value, [[maybe_unused]] const Operation& operation) {
  static_assert(Lanes >= 1 && Lanes <= 32 && (Lanes & (Lanes - 1)) == 0, "Lanes is a power of two, up to 32.");
  static_assert(sizeof(T) % 4 == 0 && __is_trivially_copyable(T), "A reduction takes plain values of whole words.");
  if constexpr (Lanes == 1) {
    return value;
  } else {
    using Words = detail::WordsOf<T>;
    const auto own = detail::bit_cast<Words>(warp_reduce<Lanes / 2>(value, operation));
    const bool leads = (thread_index() & (Lanes / 2)) == 0;
    // Word by word, since a choice between two structs would put them on the stack.
    Words first;
    Words second;
    PLEAT_UNROLL
    for (int w = 0; w < Words::size; ++w) {
      const uint32 other = detail::exchange_lanes<Lanes / 2>(own[w]);
      first[w] = leads ? uint32{own[w]} : other;
      second[w] = leads ? other : uint32{own[w]};
    }
    return operation(detail::bit_cast<T>(first), detail::bit_cast<T>(second));
  }
}

// The shared memory that block_reduce() needs.
template <int Threads, class T>
inline constexpr int block_reduce_bytes = Threads / 32 * sizeof(T);

// Over all of a block's Threads, in their order. It waits for them before it writes to `shared`.
template <int Threads, class T, class Operation>
PLEAT_DEVICE T block_reduce(T value, const Operation& operation, char* shared) {
  static_assert(Threads > 0 && Threads % 32 == 0, "A block that reduces has a multiple of 32 threads.");
  using Words = detail::WordsOf<T>;
  auto* const posted = reinterpret_cast<uint32*>(shared);
  auto words = detail::bit_cast<Words>(warp_reduce(value, operation));
  sync_block();
  if (thread_index() % 32 == 0) {
    PLEAT_UNROLL
    for (int w = 0; w < Words::size; ++w)
      shared_store(posted + thread_index() / 32 * Words::size + w, Vector<uint32, 1>{{words[w]}});
  }
  sync_block();

  PLEAT_UNROLL
  for (int warp = 0; warp < Threads / 32; ++warp) {
    PLEAT_UNROLL
    for (int w = 0; w < Words::size; ++w) words[w] = shared_load<1>(posted + warp * Words::size + w)[0];
    value = warp == 0 ? detail::bit_cast<T>(words) : operation(value, detail::bit_cast<T>(words));
  }
  return value;
}

}  // namespace pleat
