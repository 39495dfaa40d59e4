// Counts bank conflicts in shared memory. docs/emulator.md states the model.
#pragma once

#include <array>
#include <vector>

#include "target.hpp"

namespace pleat::detail::emulation {

// Lanes run one after another, so a warp's instructions are pieced together afterwards: between two block barriers,
// the lanes' n-th accesses of one kind and width are taken to be one instruction.
class BankCounter {
 public:
  void reset(const Target& target, int threads);
  void record(int thread, Access access, int offset, int bytes);
  // Adds up what has been recorded.
  void settle();

  int64 accesses = 0;
  int64 conflicts = 0;

 private:
  static constexpr int widths = 5;  // 1 to 16 bytes
  using Offsets = std::vector<int>;

  const Target* target_ = nullptr;
  std::array<std::vector<Offsets>, std::size_t{2} * widths> recorded_;  // By kind and width, then by thread.
};

}  // namespace pleat::detail::emulation
