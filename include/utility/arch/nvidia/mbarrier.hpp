// Barriers in shared memory (sm_90). A phase ends when its arrivals, and the bytes announced for it, are all in.
#pragma once

#include "memory.hpp"

namespace pleat::detail {

// One thread initialises, and a sync_block() follows.
PLEAT_DEVICE void mbarrier_init(uint64* barrier, int arrivals) {
  asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared_address(barrier)), "r"(arrivals) : "memory");
}

PLEAT_DEVICE void mbarrier_arrive(uint64* barrier) {
  asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(shared_address(barrier)) : "memory");
}

// Arrives, and announces bytes that TMA will deliver.
PLEAT_DEVICE void mbarrier_arrive_expecting(uint64* barrier, int bytes) {
  asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(shared_address(barrier)), "r"(bytes)
               : "memory");
}

// Arrives once all of this thread's earlier copy_async calls have landed. It does not block.
PLEAT_DEVICE void mbarrier_arrive_after_copies(uint64* barrier) {
  asm volatile("cp.async.mbarrier.arrive.noinc.shared::cta.b64 [%0];" ::"r"(shared_address(barrier)) : "memory");
}

// Waits for the end of the phase with this parity. On a new barrier, parity 1 has already ended.
PLEAT_DEVICE void mbarrier_wait(uint64* barrier, int parity) {
  uint32 ended = 0;
#if defined(PLEAT_BOUNDED_WAITS)
  const long long start = clock64();
#endif
  do {
    asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2; selp.b32 %0, 1, 0, p; }"
                 : "=r"(ended)
                 : "r"(shared_address(barrier)), "r"(parity)
                 : "memory");
#if defined(PLEAT_BOUNDED_WAITS)
    // For kernel development: a deadlock becomes a fault after some seconds.
    if (ended == 0 && clock64() - start > (1LL << 33)) __trap();
#endif
  } while (ended == 0);
}

// Orders the ordinary writes to shared memory that this thread made, or has waited for, before later reads by wgmma
// and TMA.
PLEAT_DEVICE void fence_async_proxy() { asm volatile("fence.proxy.async.shared::cta;" ::: "memory"); }

}  // namespace pleat::detail
