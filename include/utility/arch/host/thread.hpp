#pragma once

#include "engine.hpp"

namespace pleat {

inline int thread_index() { return detail::emulation::running.thread; }
inline int block_index() { return detail::emulation::running.block; }
inline int block_count() { return detail::emulation::running.blocks; }
inline void sync_block() { detail::emulation::sync_block(); }

namespace detail {

inline int warp_uniform(int value) {
  emulation::check_uniform(value);
  return value;
}

template <int Mask>
uint32 exchange_lanes(uint32 word) {
  thread_local uint32 posted[1024];  // A host thread runs one block at a time.
  posted[thread_index()] = word;
  emulation::sync_warp();
  word = posted[thread_index() ^ Mask];
  emulation::sync_warp();
  return word;
}

inline void sync_warp() { emulation::sync_warp(); }
inline void sync_group(int barrier, int threads) { emulation::sync_group(barrier, threads); }
inline void await_previous_kernel() { emulation::await_previous_kernel(); }
inline void release_next_kernel() {}  // Launches are synchronous.
inline float fast_exp2(float x) { return __builtin_exp2f(x); }
inline float fast_reciprocal(float x) { return 1 / x; }

}  // namespace detail
}  // namespace pleat
