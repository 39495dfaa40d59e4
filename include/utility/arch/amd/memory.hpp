// Vector accesses to global memory and the LDS, of up to 16 bytes and aligned to their size.
//
// A Buffer with 32-bit offsets goes through buffer instructions. An invalid access gets an offset past the end, where
// the hardware loads zero and drops stores, so padding costs no branch.
#pragma once

#include "../../buffer.hpp"
#include "../../vector.hpp"
#include "target.hpp"
#include "thread.hpp"

namespace pleat {
namespace detail {

template <class T, int N>
using Native = T __attribute__((ext_vector_type(N)));

// What one instruction moves.
template <int Bytes>
using Payload = Choose<Bytes <= 4, Word<Bytes>, Native<uint32, Bytes <= 8 ? 2 : 4>>;

using BufferResource = Native<uint32, 4>;

// By their names in LLVM, because clang has builtins for them only from version 19.
#define PLEAT_BUFFER_INSTRUCTIONS(bytes, type)                                                                       \
  __attribute__((device)) Payload<bytes> buffer_load_##bytes(BufferResource, uint32 lane_offset, uint32 wave_offset, \
                                                             int policy) __asm("llvm.amdgcn.raw.buffer.load." type); \
  __attribute__((device)) void buffer_store(Payload<bytes>, BufferResource, uint32 lane_offset, uint32 wave_offset,  \
                                            int policy) __asm("llvm.amdgcn.raw.buffer.store." type);
PLEAT_BUFFER_INSTRUCTIONS(1, "i8")
PLEAT_BUFFER_INSTRUCTIONS(2, "i16")
PLEAT_BUFFER_INSTRUCTIONS(4, "i32")
PLEAT_BUFFER_INSTRUCTIONS(8, "v2i32")
PLEAT_BUFFER_INSTRUCTIONS(16, "v4i32")
#undef PLEAT_BUFFER_INSTRUCTIONS

// In bytes. The hardware adds them.
struct BufferOffsets {
  uint32 lane;
  uint32 wave;
};

template <int Bytes>
PLEAT_DEVICE Payload<Bytes> buffer_load(BufferResource resource, BufferOffsets at) {
  if constexpr (Bytes == 1) return buffer_load_1(resource, at.lane, at.wave, 0);
  if constexpr (Bytes == 2) return buffer_load_2(resource, at.lane, at.wave, 0);
  if constexpr (Bytes == 4) return buffer_load_4(resource, at.lane, at.wave, 0);
  if constexpr (Bytes == 8) return buffer_load_8(resource, at.lane, at.wave, 0);
  if constexpr (Bytes == 16) return buffer_load_16(resource, at.lane, at.wave, 0);
}

// A raw buffer: no stride and no swizzle, with its range checked in bytes.
template <class T>
PLEAT_DEVICE BufferResource resource_of(Buffer<T, int32> buffer) {
  const auto address = reinterpret_cast<uint64>(buffer.data);
  return {static_cast<uint32>(address), static_cast<uint32>(address >> 32),
          static_cast<uint32>(buffer.size) * uint32{sizeof(T)}, raw_buffer_format};
}

template <class T>
PLEAT_DEVICE uint32 lane_offset(uint32 offset, bool valid) {
  // Past the end of any buffer, and so far from 2^32 that no displacement wraps it around.
  constexpr uint32 out_of_range = 1U << 31;
  uint32 bytes = valid ? offset * uint32{sizeof(T)} : out_of_range;
  // Else the compiler would add a constant before it selects, or take another out of `offset` and leave it negative.
  asm("" : "+v"(bytes));
  return bytes;
}

// A displacement that is known not to be negative costs no vector instruction. The compiler moves the last addition
// into the immediate field, which takes up to 4,095, and the rest goes in a scalar register. GPUs differ in how their
// range check counts that, and all agree while it is within the buffer's size.
template <class T>
PLEAT_DEVICE BufferOffsets offsets_of(Buffer<T, int32> buffer, int32 offset, bool valid, int64 displacement) {
  constexpr uint32 element = sizeof(T);
  const auto elements = static_cast<uint32>(displacement);
  // Masks, since branches here would count against inlining. They are not const, or clang would answer before it
  // inlines, and say no.
  uint32 apart = elements & -static_cast<uint32>(__builtin_constant_p(displacement >= 0) & (displacement >= 0));
  uint32 immediate = apart % (4096 / element) & -static_cast<uint32>(__builtin_constant_p(displacement));
  return {lane_offset<T>(offset + elements - apart, valid) + immediate * element,
          __builtin_elementwise_min(apart - immediate, static_cast<uint32>(buffer.size)) * element};
}

// Unlike a memcpy, this keeps its alignment when the compiler finds that an address is in the LDS.
template <int Bytes>
struct __attribute__((may_alias)) InMemory {
  static_assert(Bytes <= 16, "An access has at most 16 bytes.");
  Payload<Bytes> payload;
};

// For 64-bit offsets. Left to guess, the compiler may use flat instructions, which also wait for the LDS.
template <int Bytes>
using InGlobalMemory = __attribute__((address_space(1))) InMemory<Bytes>;

// gfx950: each lane of a whole wave loads 16 bytes, or zeros, and they land side by side from `first`, which is
// uniform. This is assembly because the compiler would wait for its own such load before every read of the LDS. Nor
// does it see the hazards here, so the s_nop covers M0's and the resource's.
template <class T>
PLEAT_DEVICE void load_into_lds(Plain<T>* first, Buffer<T, int32> buffer, int32 offset, bool valid,
                                int64 displacement) {
  const auto address = static_cast<uint32>(reinterpret_cast<uint64>((__attribute__((address_space(3))) char*)first));
  // The displacement moves the resource, since an immediate would move the place in the LDS too.
  buffer.data += displacement;
  buffer.size -= lesser(greater(static_cast<int32>(displacement), 0), buffer.size);
  uint32 m0 = 0;
  asm volatile("s_mov_b32 %0, %1\n s_nop 4\n buffer_load_dwordx4 %2, %3, 0 offen lds"
               : "=&{m0}"(m0)
               : "s"(warp_uniform(static_cast<int>(address))), "v"(lane_offset<T>(offset, valid)),
                 "s"(resource_of(buffer))
               : "memory");
}

PLEAT_DEVICE void await_direct_loads() { asm volatile("s_waitcnt vmcnt(0)" : : : "memory"); }

// NVIDIA's asynchronous copies, so that a kernel can name them in a branch that it discards.
template <int N, class T, class Index>
PLEAT_DEVICE void copy_async(Plain<T>* shared, Buffer<T, Index> buffer, Index offset, bool valid,
                             int64 displacement = 0);
template <class T, class Index>
PLEAT_DEVICE void prefetch(Buffer<T, Index> buffer, Index offset, bool valid, int64 displacement);
__attribute__((device)) void commit_copies();
template <int Pending>
PLEAT_DEVICE void await_copies();

}  // namespace detail

// N elements at offset + displacement, or zeros if not valid. Where it is valid, `offset` alone is inside the buffer
// too. A displacement should be the same over the wave, so that the instruction itself can add it.
template <int N, class T, class Index>
PLEAT_DEVICE auto global_load(Buffer<T, Index> buffer, Index offset, bool valid, int64 displacement = 0) {
  using Result = Vector<detail::Plain<T>, N>;
  static_assert(Result::bytes <= 16, "An access has at most 16 bytes.");
  if constexpr (sizeof(Index) == 4) {
    return detail::bit_cast<Result>(detail::buffer_load<Result::bytes>(
        detail::resource_of(buffer), detail::offsets_of(buffer, offset, valid, displacement)));
  } else {
    detail::Payload<Result::bytes> payload{};
    if (valid) payload = ((detail::InGlobalMemory<Result::bytes>*)(buffer.data + (offset + displacement)))->payload;
    return detail::bit_cast<Result>(payload);
  }
}

// Stores nothing if not valid.
template <int N, class T, class Index>
PLEAT_DEVICE void global_store(Buffer<T, Index> buffer, Index offset, bool valid, Vector<T, N> values,
                               int64 displacement = 0) {
  const auto payload = detail::bit_cast<detail::Payload<sizeof(values)>>(values);
  if constexpr (sizeof(Index) == 4) {
    const auto at = detail::offsets_of(buffer, offset, valid, displacement);
    detail::buffer_store(payload, detail::resource_of(buffer), at.lane, at.wave, 0);
  } else if (valid) {
    ((detail::InGlobalMemory<sizeof(values)>*)(buffer.data + (offset + displacement)))->payload = payload;
  }
}

template <int N, class T>
PLEAT_DEVICE Vector<T, N> shared_load(const T* address) {
  return detail::bit_cast<Vector<T, N>>(reinterpret_cast<const detail::InMemory<N * sizeof(T)>*>(address)->payload);
}

template <int N, class T>
PLEAT_DEVICE void shared_store(T* address, Vector<T, N> values) {
  reinterpret_cast<detail::InMemory<sizeof(values)>*>(address)->payload =
      detail::bit_cast<detail::Payload<sizeof(values)>>(values);
}

}  // namespace pleat
