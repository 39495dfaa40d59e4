// Runs a block's threads as fibers, in an order that shows a missing barrier: a warp keeps the processor until none
// of its lanes can go on, and the seed picks the next.
#pragma once

#include <array>
#include <memory>
#include <pleat/utility/traits.hpp>
#include <string>
#include <vector>

#include "fiber.hpp"

namespace pleat::detail::emulation {

inline constexpr int max_threads = 1024;

// SplitMix64.
class Random {
 public:
  explicit Random(uint64 seed = 0) : state_(seed) {}

  int below(int bound) {
    uint64 bits = state_ += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return static_cast<int>((bits >> 32) * static_cast<uint64>(bound) >> 32);
  }

 private:
  uint64 state_;
};

class Scheduler {
 public:
  // Runs `body` on each thread, and `entering` whenever a warp gets the processor. After a fault or a deadlock it
  // throws, and cannot be used again.
  void run(int threads, int wave_size, uint64 seed, void (*body)(), void (*entering)(int warp));

  // Stops the running thread until it is woken. `reason` is for the report of a deadlock.
  void suspend(const char* reason);
  void wake(int thread) { ready_[thread >> wave_shift_] |= uint64{1} << (thread & (wave_size_ - 1)); }

  // Stops the running thread until no other can go on.
  void linger();
  // On the toss of a coin, lets a woken thread's warp overtake the running one.
  void perhaps_yield_to(int thread);

  // A meeting of the `width` consecutive threads (32, 64 or 128) around the running one, each of which brings a
  // pointer. The last to come gets them all, and must call dismiss(). The others get null, once it has.
  void* const* meet(int width, const char* instruction, void* brought);
  void dismiss(int width);

 private:
  struct Thread {
    Thread(Scheduler* scheduler, int index) : fiber(serve, scheduler, index) {}

    Fiber fiber;
    const char* waits_at = nullptr;  // Null once it has ended.
  };
  struct Meeting {
    int present = 0;
    const char* instruction = nullptr;
  };

  [[noreturn]] static void serve(void* scheduler);
  void run_body();
  bool choose_warp();
  void enter_warp(int warp);
  void switch_from(Fiber& fiber);
  [[nodiscard]] std::string describe_deadlock() const;

  Fiber host_;
  std::vector<std::unique_ptr<Thread>> threads_;  // Kept from block to block.
  void (*body_)() = nullptr;
  void (*entering_)(int warp) = nullptr;
  int* published_thread_ = nullptr;
  int thread_count_ = 0;
  int unfinished_ = 0;
  int wave_size_ = 0;
  int wave_shift_ = 0;
  Random random_;
  std::string failure_;

  int thread_ = 0;
  int warp_ = 0;
  int first_lane_ = 0;
  bool descending_ = false;
  std::array<uint64, max_threads / 32> ready_{};  // A bit for each lane, but for the running one.
  std::vector<int> lingering_;

  std::array<std::array<Meeting, max_threads / 32>, 3> meetings_{};  // By width.
  std::array<void*, max_threads> brought_{};
};

}  // namespace pleat::detail::emulation
