// The operation that convolutions and GEMMs are: a task, and the catalogue's kernels for it.
#pragma once

#include "../catalogue/kernel.hpp"
#include "../planner.hpp"
#include "sections.hpp"

namespace pleat::detail {

struct Strategy {
  std::shared_ptr<const Kernel> kernel{};  // Null only with an objection.
  const Kernel* namesake = kernel.get();   // The built-in kernel that it is, or is a variation of.
  Outlook outlook{};
  bool relaxed_bounds = false;
};

class Product : public Operation {
 public:
  // Of the options, it takes all but the direction.
  Product(const Task& whole, const Device& device, std::vector<Key> keys, const PlanOptions& options);

  [[nodiscard]] std::vector<KernelVerdict> verdicts() const override;
  [[nodiscard]] std::vector<Configuration> candidates() const override;
  [[nodiscard]] Suitability judge(const Configuration& configuration, const Key& key) const override;

  // The estimate for the named kernel, or else the quickest. It is infinite if that cannot run.
  [[nodiscard]] double cycles() const;
  [[nodiscard]] bool takes_any_pointers() const;
  [[nodiscard]] const Machine& machine() const { return budget_.machine; }
  // One for each kernel of the task's type and role: the fastest first, and those with an objection last.
  [[nodiscard]] std::vector<Strategy> ranked() const { return ranked(kernels_.all); }
  // It has an objection if the configuration does not suit this build, the task or the limit.
  [[nodiscard]] Strategy following(const Configuration& configuration) const {
    return following(configuration, key().specialized, budget_);
  }
  // What a strategy's kernel is given: the largest slice, and the budget that leads to that very proposal.
  [[nodiscard]] Task task_for(const Kernel& kernel) const { return task_for(kernel, task_); }
  [[nodiscard]] int64 sections() const { return sections_.count(); }
  [[nodiscard]] Budget budget_for(const Strategy& strategy) const {
    return fixing(budget_, strategy.outlook.splits, strategy.outlook.tile_rows);
  }

 protected:
  // `filter_bytes` is the filter's span, which a prepared filter copies for a kernel that does not pack it.
  void add_routes(Planned& planned, int64 filter_bytes = 0) const;

 private:
  void choose_staging();
  void add_routes_of_a_section(Planned& planned, int64 filter_bytes) const;
  [[nodiscard]] std::optional<Configuration> guess(const std::string& kernel, Provenance& provenance) const override;

  static Budget fixing(Budget budget, int splits, int tile_rows);
  [[nodiscard]] Task task_for(const Kernel& kernel, const Task& slice) const;
  [[nodiscard]] bool is_staged(const Kernel& kernel) const { return slices_.staging() && !kernel.promise.wide; }
  [[nodiscard]] bool serves(const Kernel& kernel) const;
  [[nodiscard]] Outlook outlook_of(const Kernel& kernel, const Task& slice, const Budget& budget) const;
  [[nodiscard]] std::vector<Strategy> ranked(const KernelList& kernels) const;
  // Of the kernels with this name, or of the preferred ones.
  [[nodiscard]] Strategy quickest(const Task& slice, const Budget& budget, const std::string& name = {}) const;
  [[nodiscard]] Strategy following(const Configuration& configuration, bool specialized, const Budget& budget) const;
  // `budget` is the one that the strategy was proposed under.
  [[nodiscard]] Route route_of(const Strategy& strategy, const Task& slice, const Budget& budget,
                               const Compile& compile, Place packed, std::vector<Step>& preparation) const;

  const DeviceKernels& kernels_;
  PlanOptions options_;
  Sections sections_;
  int64 workspace_limit_;  // Of a section.
  Slices slices_;
  const Task& task_;  // The largest slice of the first section.
  Budget budget_;
};

}  // namespace pleat::detail
