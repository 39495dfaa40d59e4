// Which of the catalogue's kernels can run a task, and which should.
#include <algorithm>
#include <array>
#include <pleat/tensor_operation/problem/vectors.hpp>

#include "../refusal.hpp"
#include "product.hpp"

namespace pleat::detail {
namespace {

// Outside fp32, a portable kernel takes a large problem only where no other can, and a wide one any problem.
int reluctance(const Kernel& kernel, const Task& task) {
  constexpr double many_products = 1e8;
  if (task.bytes == 4 && task.math == Math::fp32) return 0;
  if (kernel.promise.wide) return 2;
  const double products = real(task.pixels()) * real(task.groups * task.filters) * real(task.channels) *
                          real(task.all_taps()) * real(task.slices);
  return products >= many_products && kernel.name.ends_with("_portable") ? 1 : 0;
}

std::tuple<bool, int, double> standing(const Strategy& strategy, const Task& task) {
  const bool objects = strategy.outlook.objection != nullptr;
  return {objects, objects ? 0 : reluctance(*strategy.kernel, task), strategy.outlook.cycles};
}

void sort_by_estimate(std::vector<Strategy>& strategies, const Task& task) {
  std::ranges::stable_sort(strategies, {}, [&](const Strategy& s) { return standing(s, task); });
}

int64 limit_of(const PlanOptions& options) {
  return static_cast<int64>(std::min<std::size_t>(options.workspace_limit, Task::most_bytes));
}

bool is_smooth(Activation activation) {
  using enum Activation;
  return std::ranges::count(std::array{gelu, silu, sigmoid, mish, tanh_gelu}, activation) > 0;
}

// A thread maps eight pixels at a time, and does so twice if their images have different numbers.
double effort_of(const Prologue& prologue, const Task& task) {
  const bool straddles = prologue.scale_and_shift == Per::image && task.plane() % 8 != 0;
  return (is_smooth(prologue.activation) ? 2.3 : 1) * (straddles ? 1.5 : 1);
}

double effort_of(const PlanOptions& options) {
  const Fusion& fusion = options.fusion;
  return (fusion != Fusion{} ? 1 : 0) + (fusion.beta != 0 ? 1 : 0) + (is_smooth(fusion.activation) ? 2 : 0) +
         (options.moments.per != Per::none ? 1 : 0);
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
      options_(options),
      sections_(analysed(whole), limit_of(options) - whole.reserved_bytes),
      workspace_limit_(limit_of(options) - sections_.staged_bytes()),
      slices_(sections_.first(), workspace_limit_ - whole.reserved_bytes),
      task_(slices_.largest()),
      budget_{.machine = {cost_model(device), device.multiprocessors()},
              .workspace_limit = workspace_limit_ - slices_.staged_bytes(),
              .prepared_filter = options.prepared_filter && !sections_.exist(),
              .adds_last = options.fp32_gradient && whole.bytes < 4,
              .epilogue_effort = effort_of(options),
              .prologue_effort = effort_of(options.prologue, whole),
              .activation_cycles = options.fusion.activation == Activation::gelu ? 0.25 : 0} {
  if (budget_.adds_last && sections_.exist()) reject("The problem is too large for a gradient in fp32.");
  if (slices_.staging()) choose_staging();
}

// Most kernels want a staged copy's channels inside. Those for odd channels, or for tf32's weight gradient, may not.
void Product::choose_staging() {
  Slices other(sections_.first(), workspace_limit_ - task_.reserved_bytes, Staging::Inside::pixels);
  const auto standing_after_a_swap = [&] {
    std::swap(slices_, other);
    budget_.workspace_limit = workspace_limit_ - slices_.staged_bytes();
    return standing(quickest(task_, budget_), task_);
  };
  const auto with_channels = standing(quickest(task_, budget_), task_);
  if (standing_after_a_swap() >= with_channels) standing_after_a_swap();
}

Budget Product::fixing(Budget budget, int splits, int tile_rows) {
  budget.splits = splits;
  budget.tile_rows = tile_rows;
  return budget;
}

Task Product::task_for(const Kernel& kernel, const Task& slice) const {
  return kernel.promise.wide ? slices_.whole(slice) : slice;
}

bool Product::serves(const Kernel& kernel) const {
  const bool precise_enough = kernel.element.math == task_.math || kernel.element.math == Math::fp32;
  return kernel.promise.role == task_.role() && kernel.element.type == task_.type && precise_enough &&
         kernel.promise.maps == task_.source.mapped_by_channel &&
         kernel.promise.borders == (task_.padding_mode != PaddingMode::zeros) &&
         (!kernel.promise.norm || task_.tallies_for_a_norm);
}

Outlook Product::outlook_of(const Kernel& kernel, const Task& slice, const Budget& budget) const {
  if (slice.slices == 1 && !slices_.staging()) return kernel.propose(slice, budget);
  const Task task = task_for(kernel, slice);
  Outlook outlook = kernel.propose(task, budget);
  if (is_staged(kernel)) {
    outlook.cycles += 2 * budget.machine.cycles_to_repack(real(slices_.staged_bytes()) / 2) * real(task.slices);
    outlook.needs.source = task.alignments.source;
    outlook.needs.result = task.alignments.result;
    if (task.form == Form::weight_gradient) outlook.needs.second = task.alignments.second;
  }
  Task last = task;
  for (int64 number = 0; number < task.slices && task.slices > 1 && outlook.objection == nullptr; ++number) {
    const Task before = std::exchange(last, slices_.at(number, task).task);
    if (have_one_shape(before, last)) continue;
    const Outlook own = kernel.propose(last, fixing(budget, 0, 0));
    if (own.objection != nullptr) return own;
    if (own.cleared_bytes == 0 && outlook.cleared_bytes > 0) return {"Only some of its slices can be cleared at once."};
  }
  return outlook;
}

std::vector<Strategy> Product::ranked(const KernelList& kernels) const {
  std::vector<Strategy> strategies;
  for (const auto& kernel : kernels) {
    if (serves(*kernel)) strategies.push_back({.kernel = kernel, .outlook = outlook_of(*kernel, task_, budget_)});
  }
  sort_by_estimate(strategies, task_);
  return strategies;
}

Strategy Product::quickest(const Task& slice, const Budget& budget, const std::string& name) const {
  Strategy best{.outlook = {"This build has no such kernel."}};
  // Most kernels load vectors, if only from a copy. Leaving them out keeps the search for a stand-in short.
  const bool stands_in = slice.alignments.source < task_.alignments.source;
  for (const auto& kernel : name.empty() ? kernels_.preferred : kernels_.all) {
    if (!serves(*kernel) || (stands_in && kernel->tuning.vector_bytes > slice.alignments.source)) continue;
    if (!name.empty() && kernel->name != name) continue;
    Strategy own{.kernel = kernel, .outlook = outlook_of(*kernel, slice, budget)};
    if (best.kernel == nullptr || standing(own, task_) < standing(best, task_)) best = std::move(own);
  }
  return best;
}

double Product::cycles() const {
  const Outlook best = quickest(task_, budget_, options_.kernel).outlook;
  return best.objection == nullptr ? best.cycles : std::numeric_limits<double>::infinity();
}

bool Product::takes_any_pointers() const {
  const Task unaligned = with_alignments(task_, {task_.bytes, task_.bytes, task_.result_bytes});
  return quickest(unaligned, budget_).outlook.objection == nullptr;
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
      kernels_.all, [&](const auto& each) { return each->name == configuration.kernel && serves(*each); });
  if (named == kernels_.all.end()) return {.outlook = {"This build has no such kernel."}};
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

  std::vector<Strategy> all = ranked(kernels_.preferred);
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
  sort_by_estimate(all, task_);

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
