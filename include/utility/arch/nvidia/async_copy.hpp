// Copies from global to shared memory that pass by the registers (cp.async, sm_80 and later).
#pragma once

#include "memory.hpp"

namespace pleat::detail {

// Starts to copy what global_load would give: 4, 8 or 16 bytes.
template <int N, class T, class Index>
PLEAT_DEVICE void copy_async(Plain<T>* shared, Buffer<T, Index> buffer, Index offset, bool valid,
                             int64 displacement = 0) {
  constexpr int bytes = N * sizeof(T);
  const T* address = buffer.data + offset + displacement;
  if constexpr (bytes == 16) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(shared_address(shared)), "l"(address),
                 "r"(valid ? 16 : 0)
                 : "memory");
  } else {
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2, %3;" ::"r"(shared_address(shared)), "l"(address),
                 "n"(bytes), "r"(valid ? bytes : 0)
                 : "memory");
  }
}

// Closes the group of this thread's copies since the last call. A group may be empty.
PLEAT_DEVICE void commit_copies() { asm volatile("cp.async.commit_group;" ::: "memory"); }

// Waits for all of this thread's groups but the newest Pending.
template <int Pending>
PLEAT_DEVICE void await_copies() {
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
}

}  // namespace pleat::detail
