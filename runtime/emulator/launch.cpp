// Scopes, and the spreading of a grid's blocks over host threads.
#include <algorithm>
#include <atomic>
#include <bit>
#include <mutex>
#include <pleat/utility/arch/host/emulator.hpp>
#include <thread>

#include "block.hpp"

namespace pleat {
namespace emulator {
namespace {

constinit thread_local Scope* innermost = nullptr;

}  // namespace

Scope::Scope(const Options& options) : options_(options), outer_(innermost) {
  options_.target = detail::emulation::find_target(options.target).name;  // The caller's string may not last.
  if (options.multiprocessors < 1 || options.host_threads < 0) {
    throw Error(Error::Kind::invalid_argument, "The emulator needs at least one multiprocessor and one host thread.");
  }
  innermost = this;
}

Scope::~Scope() { innermost = outer_; }

const Scope* Scope::current() { return innermost; }

int64 Statistics::count(std::string_view prefix) const {
  int64 total = 0;
  for (const auto& [name, times] : instructions) total += name.starts_with(prefix) ? times : 0;
  return total;
}

struct Recorder {
  // Adds a block's counts to `scope` and those around it.
  static void record(Scope* scope, const detail::emulation::Block& block) {
    for (; scope != nullptr; scope = scope->outer_) {
      Statistics& statistics = scope->statistics_;
      for (std::size_t i = 0; i < block.counts.size(); ++i) {
        if (block.counts[i] > 0) statistics.instructions[detail::emulation::instructions[i].name] += block.counts[i];
      }
      statistics.shared_accesses += block.banks.accesses;
      statistics.bank_conflicts += block.banks.conflicts;
    }
  }
};

}  // namespace emulator

namespace detail::emulation {
namespace {

emulator::Options current_options() {
  return emulator::innermost != nullptr ? emulator::innermost->options() : emulator::Options{};
}

// Mapping a block's stacks costs more than running most blocks, so they are kept between launches.
class BlockPool {
 public:
  std::unique_ptr<Block> take() {
    const std::scoped_lock lock(mutex_);
    if (idle_.empty()) return std::make_unique<Block>();
    auto block = std::move(idle_.back());
    idle_.pop_back();
    return block;
  }

  void give_back(std::unique_ptr<Block> block) {
    const std::scoped_lock lock(mutex_);
    idle_.push_back(std::move(block));
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<Block>> idle_;
};

BlockPool& block_pool() {
  static BlockPool pool;
  return pool;
}

std::string kernel_name(const Grid& grid) {
  constexpr std::string_view lead = "Kernel = ";
  constexpr std::size_t longest = 400;
  std::string_view name = grid.name;
  if (const std::size_t at = name.find(lead); at != std::string_view::npos && name.ends_with(']')) {
    name = name.substr(at + lead.size());
    name.remove_suffix(1);
  }
  return sentence(name.substr(0, longest), name.size() > longest ? "..." : "");
}

void check_limits(const Grid& grid, const Target& target) {
  if (grid.blocks < 0 || grid.threads < 1 || grid.threads > max_threads) {
    fault("Kernel ", kernel_name(grid), " cannot run as ", grid.blocks, " blocks of ", grid.threads, " threads.");
  }
  if (grid.shared_bytes > target.shared_kib * 1024) {
    fault("Kernel ", kernel_name(grid), " needs ", grid.shared_bytes,
          " bytes of shared memory, but a block has at most ", target.shared_kib * 1024, ".");
  }
}

class Launch {
 public:
  Launch(const Grid& grid, const Target& target, const emulator::Options& options)
      : grid_(grid), target_(target), options_(options), first_block_(Random(options.seed).below(grid.blocks)) {}

  // Runs blocks until none is left, or one has failed.
  void work() noexcept {
    try {
      auto block = block_pool().take();
      block->prepare(grid_, target_, options_.count_bank_conflicts);
      for (int64 turn = next_turn_++; turn < grid_.blocks; turn = next_turn_++) run_block(*block, turn);
      const std::scoped_lock lock(mutex_);
      emulator::Recorder::record(scope_, *block);
      block_pool().give_back(std::move(block));
    } catch (...) {
      next_turn_ = grid_.blocks;
      const std::scoped_lock lock(mutex_);
      if (!failure_) failure_ = std::current_exception();
    }
  }

  void rethrow_failure() const {
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  void run_block(Block& block, int64 turn) const {
    const int64 step = options_.seed % 2 == 0 ? turn : grid_.blocks - turn;
    const int index = static_cast<int>((first_block_ + step) % grid_.blocks);
    try {
      block.run(index, std::rotl(options_.seed, 32) + index);
    } catch (const Error& error) {
      throw Error(error.kind(),
                  sentence("Kernel ", kernel_name(grid_), " failed in block ", index, ". ", error.what()));
    }
  }

  const Grid& grid_;
  const Target& target_;
  const emulator::Options& options_;
  emulator::Scope* scope_ = emulator::innermost;
  int first_block_;
  std::atomic<int64> next_turn_ = 0;
  std::mutex mutex_;
  std::exception_ptr failure_;
};

}  // namespace

int multiprocessor_count() { return current_options().multiprocessors; }

void run(const Grid& grid) {
  const emulator::Options options = current_options();
  const Target& target = find_target(options.target);
  check_limits(grid, target);
  if (grid.blocks == 0) return;

  // Each stack takes two of the 65,530 mappings that Linux allows a process.
  static const int cores = std::clamp(static_cast<int>(std::thread::hardware_concurrency()), 1, 16);
  const int workers = std::min(options.host_threads > 0 ? options.host_threads : cores, grid.blocks);
  Launch launch(grid, target, options);
  {
    std::vector<std::jthread> others;
    for (int worker = 1; worker < workers; ++worker) others.emplace_back([&] { launch.work(); });
    launch.work();
  }
  launch.rethrow_failure();
}

}  // namespace detail::emulation
}  // namespace pleat
