// On AMD's GPUs a barrier does not wait for writes to the LDS. A wave's own accesses stay in order, but the others see
// its writes only once it has waited for them.
#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <ranges>
#include <vector>

#include "scheduler.hpp"

namespace pleat::detail::emulation {

// Shared memory holds what the running wave sees. When another takes over, the writes in flight change places with the
// bytes that they replaced.
class LdsWrites {
 public:
  void reset() {
    for (auto& writes : in_flight_) writes.clear();
  }

  // Just before the running wave writes there.
  void start(char* address, int bytes) {
    Write& write = in_flight_[wave_].emplace_back(Write{address, bytes, {}});
    std::memcpy(write.other.data(), address, bytes);
  }

  void land() { in_flight_[wave_].clear(); }

  void switch_to(int wave) {
    for (Write& write : in_flight_[wave_] | std::views::reverse) write.exchange();
    wave_ = wave;
    for (Write& write : in_flight_[wave_]) write.exchange();
  }

 private:
  struct Write {
    char* address;
    int bytes;
    std::array<char, 16> other;

    void exchange() { std::swap_ranges(address, address + bytes, other.begin()); }
  };

  std::array<std::vector<Write>, max_threads / 32> in_flight_;
  int wave_ = 0;
};

}  // namespace pleat::detail::emulation
