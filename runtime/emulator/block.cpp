#include "block.hpp"

#include <algorithm>
#include <cstring>

namespace pleat::detail::emulation {

constinit thread_local Running running{};
constinit thread_local Block* current_block = nullptr;

void Block::prepare(const Grid& launched, const Target& emulated, bool counts_banks) {
  grid = &launched;
  target = &emulated;
  counts = {};
  counts_banks_ = counts_banks;
  banks.reset(emulated, counts_banks ? launched.threads : 0);

  // Of the exact size, so that ASan catches a stray access through a plain pointer too.
  void* memory = nullptr;
  if (posix_memalign(&memory, 1024, greater(launched.shared_bytes, 1)) != 0) throw std::bad_alloc();
  shared_.reset(static_cast<char*>(memory));

  current_block = this;
  running = {};
  running.blocks = launched.blocks;
  running.shared = shared_.get();
  running.flushes_subnormals = emulated.bits == gfx90a;
  running.chiplets = emulated.bits == gfx942 || emulated.bits == gfx950 ? 8 : 1;
  running.inline_shared_bytes = counts_banks ? 0 : launched.shared_bytes / 16 * 16;
}

void Block::run(int index, uint64 seed) {
  running.block = index;
  std::memset(shared_.get(), poison, grid->shared_bytes);
  written_before_fence_.assign(ceil_div(grid->shared_bytes, 16), 0);
  next_fence_ = 1;
  awaited_previous_kernel_ = false;
  for (auto& values : uniform_values_) values.clear();
  uniform_values_seen_.assign(grid->threads, 0);
  copies.reset(grid->threads);
  lds_writes.reset();
  for (Warpgroup& warpgroup : warpgroups) warpgroup.reset();

  scheduler.run(
      grid->threads, target->wave_size, seed,
      [] { current_block->grid->call(current_block->grid->kernel, running.shared); },
      [](int warp) { current_block->lds_writes.switch_to(warp); });
  check_end();
  banks.settle();
}

void Block::check_end() {
  if (copies.engine_is_busy()) fault("It ended with a TMA copy that nothing had waited for.");
  if (target->bits == gfx950 && std::ranges::any_of(copies.small, [](const auto& queue) { return !queue.empty(); })) {
    fault("It ended with a load into the LDS that nothing had waited for.");
  }
  for (const Warpgroup& warpgroup : warpgroups) {
    if (warpgroup.is_busy()) fault("It ended with a wgmma that nothing had waited for.");
  }
  if (grid->starts_early && !awaited_previous_kernel_) fault("It starts early, but never awaited the previous kernel.");

  for (const Operand operand : {Operand::float16, Operand::int8}) {
    int64& times = operand == Operand::int8 ? running.int8_dots : running.float16_dots;
    const Instruction& dot = find_instruction(Family::dot, operand);
    if (times > 0 && (dot.targets & target->bits) == 0) fault("It ran ", dot.name, ", which ", target->name, " lacks.");
    count(dot, times);
    times = 0;
  }
}

int Block::shared_offset(const char* user, const void* address, int bytes, int alignment) const {
  const auto offset = static_cast<int64>(reinterpret_cast<uint64>(address) - reinterpret_cast<uint64>(shared_.get()));
  if (offset < 0 || offset > grid->shared_bytes - bytes) {
    fault("is out of bounds: ", user, " of ", bytes, " bytes at byte ", offset, " of shared memory, which has ",
          grid->shared_bytes, ".");
  }
  if ((offset & (alignment - 1)) != 0) {
    fault("is misaligned: ", user, " at byte ", offset, " of shared memory needs a multiple of ", alignment, ".");
  }
  return static_cast<int>(offset);
}

void Block::access_shared(Access access, const char* user, const void* address, int bytes) {
  const int offset = shared_offset(user, address, bytes, bytes);
  if (access == Access::store) note_ordinary_write(offset);
  if (counts_banks_) banks.record(running.thread, access, offset, bytes);
}

void Block::sync(int barrier, int threads) {
  auto& [expected, waiting] = barriers_[barrier];
  if (waiting.empty()) expected = threads;
  if (expected != threads) fault("expects ", threads, " threads at barrier ", barrier, ", and others ", expected, ".");
  if (std::ssize(waiting) + 1 < threads) {
    waiting.push_back(running.thread);
    scheduler.suspend(barrier == 0 ? "sync_block" : "sync_group");
    return;
  }
  if (counts_banks_ && threads == grid->threads) banks.settle();
  if (waiting.empty()) return;
  for (const int thread : waiting) scheduler.wake(thread);
  const int first = waiting.front();
  waiting.clear();
  scheduler.perhaps_yield_to(first);
}

void Block::check_uniform(int value) {
  std::vector<int>& values = uniform_values_[running.thread / target->wave_size];
  const std::size_t call = uniform_values_seen_[running.thread]++;
  if (call == values.size()) values.push_back(value);
  if (values[call] != value) fault("calls ", value, " uniform, but another lane of its warp has ", values[call], ".");
}

// A lane does nothing more until its whole wave is here, so this wait needs no meeting of its own.
void sync_block() {
  current_block->lds_writes.land();
  meet_waves();
}

void meet_waves() { current_block->sync(0, current_block->grid->threads); }

void await_lds() {
  Block& block = *current_block;
  const int lanes = block.target->wave_size;
  if (block.scheduler.meet(lanes, "await_lds", nullptr) == nullptr) return;
  block.lds_writes.land();
  block.scheduler.dismiss(lanes);
}

void sync_group(int barrier, int threads) {
  current_block->use(Family::named_barrier);
  if (barrier < 0 || barrier > 15 || threads <= 0 || threads % 32 != 0) {
    fault("waits for ", threads, " threads at barrier ", barrier, ", but barriers 0 to 15 count whole warps.");
  }
  current_block->sync(barrier, threads);
}

void sync_warp() {
  Block& block = *current_block;
  const int lanes = block.target->wave_size;
  if (block.scheduler.meet(lanes, "sync_warp", nullptr) != nullptr) block.scheduler.dismiss(lanes);
}

void check_uniform(int value) { current_block->check_uniform(value); }

void await_previous_kernel() { current_block->note_await_of_previous_kernel(); }

void check_shared(Access access, const void* address, int bytes) {
  current_block->access_shared(access, access == Access::load ? "a load" : "a store", address, bytes);
  if (access == Access::store && (current_block->target->bits & ~amd) == 0)
    current_block->lds_writes.start(static_cast<char*>(const_cast<void*>(address)), bytes);
}

void reject_global(Access access, const void* data, int64 size, int64 offset, int64 displacement, int bytes) {
  const char* const user = access == Access::load ? "a load" : "a store";
  const int64 first = offset + displacement;
  if (first < 0 || first + bytes > size) {
    fault("is out of bounds: ", user, " of ", bytes, " bytes at byte ", first, " of a buffer of ", size, ".");
  }
  if (offset < 0 || offset >= size) {
    fault("is out of bounds: ", user, " at byte ", offset, " of a buffer of ", size,
          " counts on its displacement to come back into range.");
  }
  if (const uint64 address = reinterpret_cast<uint64>(data) + first; address % bytes != 0) {
    fault("is misaligned: ", user, " of ", bytes, " bytes at byte ", first, " of a buffer lies ", address % bytes,
          " past a multiple of its size.");
  }
  fault("uses 32-bit offsets in a buffer of ", size, " bytes, which is 2 GiB or more.");
}

}  // namespace pleat::detail::emulation
