#include "async_copy.hpp"

#include <algorithm>
#include <cstring>
#include <span>

#include "block.hpp"

namespace pleat::detail::emulation {
namespace {

void land(int offset, std::span<const char> data) {
  char* const destination = running.shared + offset;
  const bool untouched =
      *destination == static_cast<char>(poison) && std::memcmp(destination, destination + 1, data.size() - 1) == 0;
  if (!untouched && std::memcmp(destination, data.data(), data.size()) != 0) {
    fault("waits for a copy to byte ", offset, " of shared memory, which was overwritten while it was in flight.");
  }
  std::memcpy(destination, data.data(), data.size());
}

void land_small(const SmallCopy& copy) {
  land(copy.offset, std::span(copy.data).first(copy.bytes));
  current_block->note_ordinary_write(copy.offset);
}

// A barrier's word in shared memory holds its number, so that overwriting it shows.
constexpr uint64 first_mbarrier = 0x6d62'6172'0000'0000;

Mbarrier& find_mbarrier(const uint64* word) {
  Block& block = *current_block;
  block.use(Family::mbarrier);
  const int offset = block.shared_offset("an mbarrier", word, 8, 8);
  const uint64 number = *word - first_mbarrier;
  if (number >= block.copies.mbarriers.size() || block.copies.mbarriers[number].offset != offset) {
    fault("uses an mbarrier at byte ", offset, " of shared memory that was never initialised, or was overwritten.");
  }
  return block.copies.mbarriers[number];
}

void end_phase(Mbarrier& barrier) {
  for (const BoxImage& box : barrier.boxes) land(box.offset, box.data);
  for (const auto [thread, copies] : barrier.promises) {
    current_block->copies.small[thread].finish_first(copies, land_small);
  }
  barrier.boxes.clear();
  barrier.promises.clear();
  barrier.arrived = 0;
  barrier.announced_bytes = barrier.started_bytes = 0;
  barrier.parity ^= 1;
}

void advance(Mbarrier& barrier) {
  if (barrier.arrived == barrier.arrivals && barrier.started_bytes > barrier.announced_bytes) {
    fault("finds ", barrier.started_bytes, " bytes of copies on the mbarrier at byte ", barrier.offset,
          ", whose phase expects ", barrier.announced_bytes, ".");
  }
  if (!barrier.is_ripe()) return;
  if (barrier.boxes.empty() && barrier.promises.empty()) end_phase(barrier);
  if (barrier.waiting.empty()) return;

  Scheduler& scheduler = current_block->scheduler;
  for (const int thread : barrier.waiting) scheduler.wake(thread);
  const int first = barrier.waiting.front();
  barrier.waiting.clear();
  scheduler.perhaps_yield_to(first);
}

void arrive(Mbarrier& barrier) {
  if (barrier.arrived == barrier.arrivals) {
    fault("is one arrival too many at the mbarrier at byte ", barrier.offset, ", whose copies are still in flight.");
  }
  ++barrier.arrived;
  advance(barrier);
}

void start_small(const char* user, void* shared, const void* source, int bytes) {
  current_block->access_shared(Access::store, user, shared, bytes);
  SmallCopy& copy = current_block->copies.small[running.thread].start();
  copy.offset = static_cast<int>(static_cast<char*>(shared) - running.shared);
  copy.bytes = bytes;
  if (source != nullptr) std::memcpy(copy.data.data(), source, bytes);
  std::memset(shared, poison, bytes);
}

}  // namespace

void AsyncCopies::reset(int threads) {
  if (std::ssize(small) < threads) {
    small.resize(threads);
  }
  for (auto& queue : small) queue.clear();
  mbarriers.clear();
}

bool AsyncCopies::engine_is_busy() const {
  return std::ranges::any_of(mbarriers, [](const Mbarrier& barrier) { return !barrier.boxes.empty(); });
}

void copy_async(void* shared, const void* source, int bytes) {
  current_block->use(Family::cp_async);
  start_small("a cp.async", shared, source, bytes);
}

void load_into_lds(void* first, const void* source) {
  constexpr int bytes = 16;
  Block& block = *current_block;
  block.use(Family::lds_load);
  block.check_uniform(block.shared_offset("a load into the LDS", first, bytes, bytes));
  start_small("a load into the LDS", static_cast<char*>(first) + running.thread % 64 * bytes, source, bytes);
}

void await_direct_loads() {
  auto& queue = current_block->copies.small[running.thread];
  queue.finish_first(queue.started(), land_small);
}

void commit_copies() {
  current_block->require(find_instruction(Family::cp_async));
  current_block->copies.small[running.thread].commit();
}

void await_copies(int pending) {
  current_block->require(find_instruction(Family::cp_async));
  current_block->copies.small[running.thread].finish_all_groups_but(pending, land_small);
}

void mbarrier_init(uint64* barrier, int arrivals) {
  Block& block = *current_block;
  block.use(Family::mbarrier);
  const int offset = block.shared_offset("an mbarrier", barrier, 8, 8);
  if (arrivals < 1 || arrivals >= 1 << 20) fault("makes an mbarrier for ", arrivals, " arrivals.");
  *barrier = first_mbarrier + block.copies.mbarriers.size();
  Mbarrier& state = block.copies.mbarriers.emplace_back();
  state.offset = offset;
  state.arrivals = arrivals;
}

void mbarrier_arrive(uint64* barrier, int bytes) {
  Mbarrier& state = find_mbarrier(barrier);
  state.announced_bytes += bytes;
  arrive(state);
}

void mbarrier_arrive_after_copies(uint64* barrier) {
  Mbarrier& state = find_mbarrier(barrier);
  state.promises.push_back({running.thread, current_block->copies.small[running.thread].started()});
  arrive(state);
}

void mbarrier_wait(uint64* barrier, int parity) {
  Mbarrier& state = find_mbarrier(barrier);
  if (parity != 0 && parity != 1) fault("waits for a phase of parity ", parity, ".");
  while (state.parity == parity) {
    if (state.is_ripe()) {
      end_phase(state);
    } else {
      state.waiting.push_back(running.thread);
      current_block->scheduler.suspend("mbarrier_wait");
    }
  }
}

void start_box_load(uint64* barrier, BoxImage box) {
  Mbarrier& state = find_mbarrier(barrier);
  std::memset(running.shared + box.offset, poison, box.data.size());
  state.started_bytes += std::ssize(box.data);
  state.boxes.push_back(std::move(box));
  advance(state);
}

void fence_async_proxy() {
  current_block->use(Family::proxy_fence);
  current_block->note_fence();
}

}  // namespace pleat::detail::emulation
