// The block that a host thread is running: its threads, its shared memory and what it has in flight.
#pragma once

#include <cstdlib>
#include <memory>
#include <vector>

#include "async_copy.hpp"
#include "banks.hpp"
#include "fault.hpp"
#include "lds_writes.hpp"
#include "scheduler.hpp"
#include "target.hpp"
#include "wgmma.hpp"

namespace pleat::detail::emulation {

// A NaN in every floating-point type.
inline constexpr int poison = 0xff;

// The 128-byte swizzle of Hopper's TMA and tensor cores, on an offset in shared memory.
constexpr int swizzled(int offset) { return offset ^ (offset >> 7 & 7) << 4; }

class Block {
 public:
  // Makes this the host thread's block, for a launch.
  void prepare(const Grid& launched, const Target& emulated, bool counts_banks);
  void run(int index, uint64 seed);

  // Faults unless the target has the instruction.
  void require(const Instruction& instruction) const {
    if ((instruction.targets & target->bits) == 0)
      fault("runs ", instruction.name, ", which ", target->name, " lacks.");
  }
  void count(const Instruction& instruction, int64 times = 1) { counts[&instruction - instructions.data()] += times; }
  void use(Family family) {
    const Instruction& instruction = find_instruction(family);
    require(instruction);
    count(instruction);
  }

  // Of `bytes` in shared memory. Faults if they stick out or are misaligned.
  int shared_offset(const char* user, const void* address, int bytes, int alignment) const;
  void access_shared(Access access, const char* user, const void* address, int bytes);

  // wgmma and TMA see an ordinary write only after a fence_async_proxy(). Any thread's counts.
  void note_ordinary_write(int offset) { written_before_fence_[offset / 16] = next_fence_; }
  void note_fence() { ++next_fence_; }
  void require_fenced(const char* reader, int offset) const {
    if (written_before_fence_[offset / 16] == next_fence_) {
      fault("starts ", reader, " on byte ", offset, " of shared memory with no fence_async_proxy since its write.");
    }
  }

  void sync(int barrier, int threads);
  void check_uniform(int value);
  void note_await_of_previous_kernel() { awaited_previous_kernel_ = true; }

  const Grid* grid = nullptr;
  const Target* target = nullptr;
  Scheduler scheduler;
  AsyncCopies copies;
  LdsWrites lds_writes;
  std::array<Warpgroup, max_threads / 128> warpgroups;
  InstructionCounts counts{};
  BankCounter banks;

 private:
  struct Barrier {
    int expected = 0;
    std::vector<int> waiting;
  };

  void check_end();

  std::unique_ptr<char, decltype(&std::free)> shared_{nullptr, std::free};
  bool counts_banks_ = false;
  bool awaited_previous_kernel_ = false;
  std::array<Barrier, 16> barriers_;
  std::vector<uint32> written_before_fence_;
  uint32 next_fence_ = 0;
  std::array<std::vector<int>, max_threads / 32> uniform_values_;  // As the first lane of each warp to come gave them.
  std::vector<std::size_t> uniform_values_seen_;
};

extern constinit thread_local Block* current_block;

}  // namespace pleat::detail::emulation
