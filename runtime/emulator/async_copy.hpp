// Copies in flight, and the mbarriers that wait for them. A copy poisons its destination when it starts, and lands
// only when a thread waits for it.
#pragma once

#include <array>
#include <deque>
#include <pleat/utility/traits.hpp>
#include <vector>

namespace pleat::detail::emulation {

// Operations in the order of their starts, cut into groups by commits.
template <class Operation>
class CommitQueue {
 public:
  void clear() {
    operations_.clear();
    group_ends_.clear();
    finished_ = 0;
  }
  [[nodiscard]] bool empty() const { return operations_.empty(); }
  [[nodiscard]] int64 started() const { return finished_ + std::ssize(operations_); }
  // The one that was started n-th.
  Operation& operator[](int64 n) { return operations_[n - finished_]; }

  Operation& start() { return operations_.emplace_back(); }
  void commit() { group_ends_.push_back(started()); }

  template <class Finish>
  void finish_first(int64 count, Finish finish) {
    for (; finished_ < count; ++finished_) {
      finish(operations_.front());
      operations_.pop_front();
    }
  }

  template <class Finish>
  void finish_all_groups_but(int pending, Finish finish) {
    for (; std::ssize(group_ends_) > pending; group_ends_.pop_front()) finish_first(group_ends_.front(), finish);
  }

 private:
  std::deque<Operation> operations_;
  std::deque<int64> group_ends_;
  int64 finished_ = 0;
};

// A cp.async, or one lane's load into the LDS.
struct SmallCopy {
  int offset;
  int bytes;
  std::array<char, 16> data;
};

// A box of TMA, as it lies in shared memory.
struct BoxImage {
  int offset = 0;
  std::vector<char> data;
};

struct Mbarrier {
  struct Promise {
    int thread;
    int64 copies;  // That thread's first so many.
  };

  // Only landing the copies stands between the phase and its end.
  [[nodiscard]] bool is_ripe() const { return arrived == arrivals && started_bytes == announced_bytes; }

  int offset = 0;
  int arrivals = 0;
  int parity = 0;
  int arrived = 0;
  int64 announced_bytes = 0;
  int64 started_bytes = 0;
  std::vector<BoxImage> boxes;
  std::vector<Promise> promises;
  std::vector<int> waiting;
};

struct AsyncCopies {
  void reset(int threads);
  [[nodiscard]] bool engine_is_busy() const;

  // By thread.
  std::vector<CommitQueue<SmallCopy>> small;
  std::deque<Mbarrier> mbarriers;
};

// Starts a load whose bytes count towards the barrier's phase.
void start_box_load(uint64* barrier, BoxImage box);

}  // namespace pleat::detail::emulation
