#include "scheduler.hpp"

#include <algorithm>
#include <bit>
#include <pleat/utility/arch/host/engine.hpp>

#include "fault.hpp"

namespace pleat::detail::emulation {

void Scheduler::run(int threads, int wave_size, uint64 seed, void (*body)(), void (*entering)(int warp)) {
  for (int index = static_cast<int>(threads_.size()); index < threads; ++index) {
    threads_.push_back(std::make_unique<Thread>(this, index));
  }
  body_ = body;
  entering_ = entering;
  // Fibers outlive host threads, so the code that they rest in must not hold a thread-local's address.
  published_thread_ = &running.thread;
  thread_count_ = unfinished_ = threads;
  wave_size_ = wave_size;
  wave_shift_ = std::countr_zero(static_cast<unsigned>(wave_size));
  random_ = Random(seed);
  for (int thread = 0; thread < threads; ++thread) wake(thread);

  choose_warp();
  switch_from(host_);
  if (!failure_.empty()) fault(failure_.c_str());
  if (unfinished_ > 0) fault(describe_deadlock());
}

void Scheduler::serve(void* scheduler) {
  Scheduler& self = *static_cast<Scheduler*>(scheduler);
  while (true) {
    self.run_body();
    if (!self.failure_.empty()) self.threads_[self.thread_]->fiber.switch_to(self.host_);
    --self.unfinished_;
    self.suspend(nullptr);
  }
}

void Scheduler::run_body() {
  try {
    body_();
  } catch (const std::exception& error) {
    failure_ = sentence("Thread ", thread_, " ", error.what());
  }
}

void Scheduler::suspend(const char* reason) {
  Thread& thread = *threads_[thread_];
  thread.waits_at = reason;
  if (ready_[warp_] != 0 || choose_warp()) {
    switch_from(thread.fiber);
  } else {
    thread.fiber.switch_to(host_);
  }
}

void Scheduler::linger() {
  lingering_.push_back(thread_);
  suspend("an asynchronous operation");
}

void Scheduler::perhaps_yield_to(int thread) {
  if (random_.below(2) == 0) return;
  wake(thread_);
  enter_warp(thread >> wave_shift_);
  switch_from(threads_[thread_]->fiber);
}

bool Scheduler::choose_warp() {
  const int warps = ceil_div(thread_count_, wave_size_);
  int warp = random_.below(warps);
  for (int tried = 0; tried < warps; ++tried, warp = warp + 1 == warps ? 0 : warp + 1) {
    if (ready_[warp] == 0) continue;
    enter_warp(warp);
    return true;
  }
  if (lingering_.empty()) return false;
  const auto chosen = lingering_.begin() + random_.below(static_cast<int>(lingering_.size()));
  wake(*chosen);
  enter_warp(*chosen >> wave_shift_);
  lingering_.erase(chosen);
  return true;
}

void Scheduler::enter_warp(int warp) {
  entering_(warp);
  warp_ = warp;
  first_lane_ = random_.below(wave_size_);
  descending_ = random_.below(2) == 1;
}

// To the next ready lane of the present warp.
void Scheduler::switch_from(Fiber& fiber) {
  const uint64 lanes = std::rotr(ready_[warp_], first_lane_);
  const int lane = (first_lane_ + (descending_ ? 63 - std::countl_zero(lanes) : std::countr_zero(lanes))) & 63;
  ready_[warp_] &= ~(uint64{1} << lane);
  *published_thread_ = thread_ = (warp_ << wave_shift_) + lane;
  Fiber& next = threads_[thread_]->fiber;
  if (&next != &fiber) fiber.switch_to(next);
}

void* const* Scheduler::meet(int width, const char* instruction, void* brought) {
  const int first = thread_ & -width;
  Meeting& meeting = meetings_[width / 64][first / 32];
  if (meeting.present++ == 0) meeting.instruction = instruction;
  if (meeting.instruction != instruction) {
    fault("runs ", instruction, " while others of its warp run ", meeting.instruction, ".");
  }
  brought_[thread_] = brought;
  if (meeting.present < std::min(width, thread_count_ - first)) {
    suspend(instruction);
    return nullptr;
  }
  meeting.present = 0;
  return &brought_[first];
}

void Scheduler::dismiss(int width) {
  const int first = thread_ & -width;
  const int end = std::min(first + width, thread_count_);
  for (int thread = first; thread < end; thread += wave_size_) {
    const int lanes = std::min(end - thread, wave_size_);
    ready_[thread >> wave_shift_] |= ~uint64{0} >> (64 - lanes) << (thread & (wave_size_ - 1));
  }
  ready_[warp_] &= ~(uint64{1} << (thread_ & (wave_size_ - 1)));
}

std::string Scheduler::describe_deadlock() const {
  constexpr int most_runs = 8;
  std::string report = "Its threads are in deadlock:";
  for (int first = 0, runs = 0; first < thread_count_; ++runs) {
    if (runs == most_runs) return report + " and so on.";
    const char* const reason = threads_[first]->waits_at;
    int end = first + 1;
    while (end < thread_count_ && threads_[end]->waits_at == reason) ++end;
    report += end == first + 1 ? sentence(" ", first) : sentence(" ", first, "-", end - 1);
    report += reason == nullptr ? " ended" : sentence(" at ", reason);
    report += end == thread_count_ ? "." : ",";
    first = end;
  }
  return report;
}

}  // namespace pleat::detail::emulation
