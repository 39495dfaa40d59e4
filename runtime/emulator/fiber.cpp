#include "fiber.hpp"

#include <sys/mman.h>

#include <pleat/utility/error.hpp>

namespace pleat::detail::emulation {
namespace {

using boost::context::detail::jump_fcontext;

// Only the pages that a kernel touches take memory.
constexpr std::size_t usable_bytes = std::size_t{256} * 1024;
constexpr std::size_t guard_bytes = std::size_t{64} * 1024;

}  // namespace

Fiber::Fiber(Entry entry, void* argument, int ordinal)
    : entry_(entry),
      argument_(argument),
      mapping_(mmap(nullptr, guard_bytes + usable_bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0)),
      stack_bytes_(usable_bytes) {
  if (mapping_ == MAP_FAILED) throw Error(Error::Kind::out_of_memory, "The emulator could not map a thread's stack.");
  mprotect(mapping_, guard_bytes, PROT_NONE);
  char* const bottom = static_cast<char*>(mapping_) + guard_bytes;
  stack_ = bottom;
  // All threads run at the same depth. Staggered stacks keep their frames out of each other's cache sets.
  const std::size_t bytes = usable_bytes - static_cast<std::size_t>(ordinal) * 37 % 1024 * 64;
  // Only a jump can give `start` its argument. It comes straight back, and waits there for the first switch.
  context_ = jump_fcontext(boost::context::detail::make_fcontext(bottom + bytes, bytes, start), this).fctx;
}

Fiber::~Fiber() {
  if (mapping_ == nullptr) return;
#if defined(PLEAT_ASAN)
  __asan_unpoison_memory_region(stack_, stack_bytes_);  // Frames that never returned have left their red zones.
#endif
  munmap(mapping_, guard_bytes + usable_bytes);
}

void Fiber::start(boost::context::detail::transfer_t transfer) {
  Fiber& self = *static_cast<Fiber*>(transfer.data);
  jump_fcontext(transfer.fctx, nullptr);
#if defined(PLEAT_ASAN)
  __sanitizer_finish_switch_fiber(nullptr, &self.previous_->stack_, &self.previous_->stack_bytes_);
#endif
  self.entry_(self.argument_);
}

}  // namespace pleat::detail::emulation
