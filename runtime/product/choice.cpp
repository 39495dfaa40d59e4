// Which of the catalogue's kernels can run a task, and which should.
#include <algorithm>
#include <pleat/tensor_operation/problem/vectors.hpp>

#include "product.hpp"

namespace pleat::detail {
namespace {

// The task for the fewest equal slices of the batch that 32-bit indices can take. The whole, if none can.
Task sliced(const Task& whole) {
  if (whole.narrow()) return whole;
  Task slice = whole;
  int64 fits = 0;
  for (int64 too_many = whole.batch; too_many - fits > 1;) {
    slice.batch = (fits + too_many) / 2;
    (slice.narrow() ? fits : too_many) = slice.batch;
  }
  if (fits == 0) return whole;
  slice.batch = ceil_div(whole.batch, ceil_div(whole.batch, fits));
  // A product's vectors may run along its rows, and so must not be cut.
  if (whole.form == Form::product && fits >= 16) slice.batch = std::min(round_up(slice.batch, 16), fits / 16 * 16);
  slice.slices = ceil_div(whole.batch, slice.batch);
  const int target = alignment_at(slice.batch * slice.target.n * slice.result_bytes);
  const bool gradient = whole.form == Form::weight_gradient;
  return with_alignments(slice, {alignment_at(slice.batch * slice.source.n * slice.bytes), gradient ? target : 16,
                                 gradient ? 16 : target});
}

std::pair<bool, double> standing(const Outlook& outlook) { return {outlook.objection != nullptr, outlook.cycles}; }

void sort_by_estimate(std::vector<Strategy>& strategies) {
  std::ranges::stable_sort(strategies, {}, [](const Strategy& s) { return standing(s.outlook); });
}

Configuration configuration_of(const Strategy& strategy) {
  const Tuning& tuning = strategy.kernel->tuning;
  return {.kernel = strategy.namesake->name,
          .tile = tuning.tile,
          .warps = tuning.warps,
          .stages = tuning.stages,
          .loader_groups = tuning.loader_groups,
          .splits = strategy.outlook.splits,
          .tile_rows = strategy.outlook.tile_rows,
          .vector_bytes = tuning.vector_bytes,
          .min_blocks = strategy.relaxed_bounds ? 0 : tuning.min_blocks};
}

}  // namespace

Product::Product(const Task& whole, const Device& device, std::vector<Key> keys, const PlanOptions& options)
    : Operation(device, std::move(keys), options.kernel, options.db),
      kernels_(kernels_of(device)),
      batch_(whole.batch),
      task_(sliced(analysed(whole))),
      budget_{.machine = {cost_model(device), device.multiprocessors()},
              .workspace_limit = static_cast<int64>(std::min<std::size_t>(options.workspace_limit, Task::most_bytes)),
              .prepared_filter = options.prepared_filter},
      fusion_(options.fusion) {}

Budget Product::fixing(Budget budget, int splits, int tile_rows) {
  budget.splits = splits;
  budget.tile_rows = tile_rows;
  return budget;
}

Task Product::task_for(const Kernel& kernel, const Task& slice) const {
  Task task = slice;
  if (!kernel.promise.wide) return task;
  task.batch = batch_;
  task.slices = 1;
  return task;
}

bool Product::serves(const Kernel& kernel) const {
  const bool precise_enough = kernel.element.math == task_.math || kernel.element.math == Math::fp32;
  return kernel.promise.role == task_.role() && kernel.element.type == task_.type && precise_enough;
}

Outlook Product::outlook_of(const Kernel& kernel, const Task& slice, const Budget& budget) const {
  if (slice.slices == 1) return kernel.propose(slice, budget);
  Task task = task_for(kernel, slice);
  const Outlook outlook = kernel.propose(task, budget);
  task.batch = batch_ - (task.slices - 1) * task.batch;
  const Outlook last = kernel.propose(task, fixing(budget, 0, 0));
  return outlook.objection == nullptr && last.objection != nullptr ? last : outlook;
}

std::vector<Strategy> Product::ranked() const {
  std::vector<Strategy> strategies;
  for (const auto& kernel : kernels_) {
    if (serves(*kernel)) strategies.push_back({.kernel = kernel, .outlook = outlook_of(*kernel, task_, budget_)});
  }
  sort_by_estimate(strategies);
  return strategies;
}

Strategy Product::quickest(const Task& slice, const Budget& budget, const std::string& name) const {
  Strategy best{.outlook = {"This build has no such kernel."}};
  for (const auto& kernel : kernels_) {
    // Most kernels load vectors, so the search for one that needs no alignment is short.
    if (!serves(*kernel) || kernel->tuning.vector_bytes > slice.alignments.source) continue;
    if (!name.empty() && kernel->name != name) continue;
    const Outlook outlook = outlook_of(*kernel, slice, budget);
    if (best.kernel == nullptr || standing(outlook) < standing(best.outlook))
      best = {.kernel = kernel, .outlook = outlook};
  }
  return best;
}

std::vector<KernelVerdict> Product::verdicts() const {
  std::vector<KernelVerdict> all;
  for (const Strategy& each : ranked())
    all.push_back({each.kernel->name, each.outlook.objection == nullptr ? "" : each.outlook.objection});
  return all;
}

std::optional<Configuration> Product::guess(const std::string& kernel, Provenance& provenance) const {
  cost_model(device_, provenance);
  const Strategy best = quickest(task_, budget_, kernel);
  if (best.outlook.objection != nullptr) return {};
  return configuration_of(best);
}

Strategy Product::following(const Configuration& configuration, bool specialized, const Budget& budget) const {
  const auto named = std::ranges::find_if(
      kernels_, [&](const auto& each) { return each->name == configuration.kernel && serves(*each); });
  if (named == kernels_.end()) return {.outlook = {"This build has no such kernel."}};
  const Tuning& own = (*named)->tuning;
  const bool relaxed = configuration.min_blocks == 0;
  const Tuning wanted{configuration.tile,   configuration.warps,
                      configuration.stages, own.loader_groups > 0 ? configuration.loader_groups : 0,
                      own.vector_bytes,     relaxed ? own.min_blocks : configuration.min_blocks};
  if (configuration.splits < 0 || configuration.tile_rows < 0 || (relaxed && own.loader_groups > 0))
    return {.outlook = {"The kernel cannot be launched in that way."}};

  // A record is a user's file, so only what the tuner could have written is followed.
  for (const auto& kernel : wanted == own || !specialized ? KernelList{*named} : (*named)->variations(task_)) {
    if (kernel->tuning != wanted) continue;
    return {kernel, named->get(),
            outlook_of(*kernel, task_, fixing(budget, configuration.splits, configuration.tile_rows)),
            specialized && relaxed};
  }
  return {.outlook = {"This build does not have the kernel in that configuration."}};
}

Suitability Product::judge(const Configuration& configuration, const Key& key) const {
  if (following(configuration, key.specialized, budget_).outlook.objection == nullptr) return Suitability::usable;
  // It is stale if it could not run even the plan that it was tuned for.
  const Budget tuned{.machine = budget_.machine,
                     .prepared_filter = budget_.prepared_filter && key.problem == keys_.front().problem};
  return following(configuration, key.specialized, tuned).outlook.objection == nullptr ? Suitability::unsuited
                                                                                       : Suitability::stale;
}

std::vector<Configuration> Product::candidates() const {
  // The model is rough, but not wrong by so much.
  constexpr double widest_miss = 2.5;

  std::vector<Strategy> all = ranked();
  const double least = all.empty() ? 0 : all.front().outlook.cycles;
  for (const Strategy& plain : std::vector(all)) {
    if (plain.outlook.objection != nullptr) continue;
    const auto offer = [&](const std::shared_ptr<const Kernel>& kernel, int splits = 0, int tile_rows = 0) {
      all.push_back({kernel, plain.namesake, outlook_of(*kernel, task_, fixing(budget_, splits, tile_rows))});
    };
    const int splits = plain.outlook.splits;
    for (const int other : {1, splits / 2, splits * 2, splits + 1, splits - 1}) offer(plain.kernel, other);
    offer(plain.kernel, splits, plain.outlook.most_tile_rows);
    if (!key().specialized) continue;
    for (const auto& variation : plain.kernel->variations(task_)) offer(variation);
    if (plain.kernel->tuning.loader_groups == 0) all.push_back({plain.kernel, plain.namesake, plain.outlook, true});
  }
  std::erase_if(
      all, [&](const Strategy& s) { return s.outlook.objection != nullptr || s.outlook.cycles > widest_miss * least; });
  sort_by_estimate(all);

  // Variations of two built-in kernels may be one kernel.
  std::vector<Configuration> configurations;
  std::vector<Configuration> seen;
  for (const Strategy& strategy : all) {
    Configuration under_its_own_name = configuration_of(strategy);
    under_its_own_name.kernel = strategy.kernel->name;
    if (std::ranges::count(seen, under_its_own_name) > 0) continue;
    seen.push_back(std::move(under_its_own_name));
    configurations.push_back(configuration_of(strategy));
  }
  return configurations;
}

}  // namespace pleat::detail
