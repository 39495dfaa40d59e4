#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <cstddef>

#if defined(__SANITIZE_ADDRESS__)
#define PLEAT_ASAN 1
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#define PLEAT_ASAN 1
#endif
#endif

#if defined(PLEAT_ASAN)
#include <sanitizer/asan_interface.h>
#endif

namespace pleat::detail::emulation {

// A stack, and the place at which its code last left off. Destroying one does not unwind it.
class Fiber {
 public:
  using Entry = void (*)(void* argument);

  // Stands for the host thread's own stack.
  Fiber() = default;
  // Will start at `entry`, which never returns.
  Fiber(Entry entry, void* argument, int ordinal);
  ~Fiber();
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;

  // Returns when another fiber switches to this one.
  void switch_to(Fiber& next) {
    next.previous_ = this;
#if defined(PLEAT_ASAN)
    __sanitizer_start_switch_fiber(&fake_stack_, next.stack_, next.stack_bytes_);
#endif
    // A plain jump leaves a call that never returns, so the processor would mispredict each return after it.
    boost::context::detail::ontop_fcontext(next.context_, &next, arrive);
#if defined(PLEAT_ASAN)
    __sanitizer_finish_switch_fiber(fake_stack_, &previous_->stack_, &previous_->stack_bytes_);
#endif
  }

 private:
  static void start(boost::context::detail::transfer_t transfer);

  static boost::context::detail::transfer_t arrive(boost::context::detail::transfer_t transfer) {
    static_cast<Fiber*>(transfer.data)->previous_->context_ = transfer.fctx;
    return transfer;
  }

  boost::context::detail::fcontext_t context_ = nullptr;
  Fiber* previous_ = nullptr;
  Entry entry_ = nullptr;
  void* argument_ = nullptr;
  void* mapping_ = nullptr;
  const void* stack_ = nullptr;
  std::size_t stack_bytes_ = 0;
  [[maybe_unused]] void* fake_stack_ = nullptr;
};

}  // namespace pleat::detail::emulation
