// The ways in which a device can run a task.
#pragma once

#include <memory>

#include "estimate.hpp"
#include "tuning/configuration.hpp"

namespace pleat::detail {

// A kernel with all that it needs around it. Scratch memory holds the packed filter, then the partial sums.
struct Strategy {
  const Kernel* kernel = nullptr;
  const Kernel* namesake = kernel;  // The built-in kernel that it is, or is a variation of.
  std::shared_ptr<const Kernel> variation{};
  bool relaxed_bounds = false;
  const char* objection = nullptr;  // With one, the kernel may be null.
  // For one slice of the batch. Slices keep the offsets of a big problem within 32 bits.
  Task task{};
  int64 slices = 1;
  int64 last_batch = 0;
  Schedule schedule{};
  int64 packed_filter_bytes = 0;  // 0 if the kernel reads the filter where it is.
  int64 partial_sums_bytes = 0;
  double cycles = 0;
};

Configuration configuration_of(const Strategy& strategy);

class Planner {
 public:
  Planner(const Task& whole, const Device& device, const CostModel& model, std::size_t workspace_limit,
          bool prepared_filter = false);

  // One for each kernel of the task's type and form: the fastest first, and those with an objection last.
  [[nodiscard]] std::vector<Strategy> ranked() const;
  // It has an objection if the configuration does not suit this build, the task or the limit.
  [[nodiscard]] Strategy following(const Configuration& configuration, bool specialized) const;
  // What is worth timing, the best guess first.
  [[nodiscard]] std::vector<Configuration> candidates(bool specialized) const;

  [[nodiscard]] const KernelList& kernels() const { return *kernels_; }
  [[nodiscard]] bool emulated() const { return emulated_; }
  [[nodiscard]] int multiprocessors() const { return machine_.multiprocessors; }
  [[nodiscard]] bool prepared_filter() const { return prepared_; }

 private:
  [[nodiscard]] bool serves(const Kernel& kernel) const;
  // It chooses the splits and the tile's rows where they are 0.
  [[nodiscard]] Strategy strategy_for(const Kernel& kernel, int splits = 0, int tile_rows = 0) const;
  [[nodiscard]] Strategy vary(const Kernel& namesake, const GemmConfig& config, int splits = 0,
                              int tile_rows = 0) const;
  void take_own_plan(Strategy& strategy, int splits) const;
  void arrange_filter(Strategy& strategy) const;
  void choose_splits(Strategy& strategy, int splits, int tile_rows) const;

  const KernelList* kernels_;
  bool emulated_;
  Task whole_;
  Task slice_;
  bool narrow_;
  Machine machine_;
  int64 limit_;
  bool prepared_;
};

}  // namespace pleat::detail
