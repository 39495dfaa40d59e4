// A ring of stages in shared memory, which loaders fill and multipliers empty at their own pace.
#pragma once

#include "../../utility/arch/primitives.hpp"

namespace pleat::detail {

// Each side has an object of its own, which holds its place in the ring. If it is Relayed, a warpgroup between the two
// works on each stage.
template <int Stages, bool Relayed = false>
class StageRing {
 public:
  static constexpr int shared_bytes = (Relayed ? 3 : 2) * Stages * sizeof(uint64);

  // It uses only the first `stages`.
  PLEAT_DEVICE explicit StageRing(char* shared, int stages = Stages)
      : full_(reinterpret_cast<uint64*>(shared)), empty_(full_ + Stages), stages_(stages) {}

  // By one thread, before a sync_block().
  PLEAT_DEVICE void initialize(int fillers, int emptiers) const {
    for (int stage = 0; stage < Stages; ++stage) {
      mbarrier_init(full_ + stage, fillers);
      mbarrier_init(empty_ + stage, emptiers);
      if constexpr (Relayed) mbarrier_init(passed() + stage, 128);
    }
    fence_async_proxy();
  }

  [[nodiscard]] PLEAT_DEVICE int stages() const { return stages_; }
  [[nodiscard]] PLEAT_DEVICE int stage() const { return stage_; }

  PLEAT_DEVICE void advance() {
    if (++stage_ == stages_) {
      stage_ = 0;
      lap_ ^= 1;
    }
  }

  // Past stages that others take.
  PLEAT_DEVICE void skip(int count) {
    PLEAT_NO_UNROLL
    for (stage_ += count; stage_ >= stages_; stage_ -= stages_) lap_ ^= 1;
  }

  PLEAT_DEVICE void await_empty() const { mbarrier_wait(empty_ + stage_, lap_ ^ 1); }
  [[nodiscard]] PLEAT_DEVICE uint64* full() const { return full_ + stage_; }

  PLEAT_DEVICE void await_filled() const { mbarrier_wait(full(), lap_); }
  PLEAT_DEVICE void pass_on() const { mbarrier_arrive(passed() + stage_); }

  PLEAT_DEVICE void await_full() const {
    if constexpr (Relayed) mbarrier_wait(passed() + stage_, lap_);
    await_filled();
  }
  PLEAT_DEVICE void release_previous() const { mbarrier_arrive(empty_ + (stage_ == 0 ? stages_ : stage_) - 1); }

 private:
  [[nodiscard]] PLEAT_DEVICE uint64* passed() const { return empty_ + Stages; }

  uint64* full_;
  uint64* empty_;
  int stages_;
  int stage_ = 0;
  int lap_ = 0;
};

}  // namespace pleat::detail
