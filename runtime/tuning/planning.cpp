#include "planning.hpp"

#include <algorithm>
#include <limits>

#include "../jit/specialize.hpp"
#include "../refusal.hpp"
#include "../spelling.hpp"
#include "lookup.hpp"

namespace pleat::detail {
namespace {

Strategy by_estimate_or_name(const Request& request, const Planner& planner) {
  const std::vector<Strategy> ranked = planner.ranked();
  const std::string& name = request.kernel;
  const std::string& device = request.device.spelling();
  if (ranked.empty()) {
    const bool cuda = request.device.kind() == Device::Kind::cuda;
    reject("This build has no kernels of this type for the device ", device, ".",
           cuda ? " Build with " + request.device.architecture() + "'s number in PLEAT_CUDA_ARCHITECTURES." : "");
  }
  const auto found =
      std::ranges::find_if(ranked, [&](const Strategy& s) { return name.empty() || s.kernel->name == name; });
  if (found == ranked.end())
    reject("The device ", device, " has no kernel named '", name, "' for this type and direction.");
  if (found->objection == nullptr) return *found;
  if (!name.empty()) reject("The kernel ", name, " cannot run this problem. ", found->objection);
  const auto widest = std::ranges::find_if(ranked, [](const Strategy& s) { return s.kernel->variant.wide; });
  reject("No kernel can run this problem. ", (widest != ranked.end() ? widest : found)->objection);
}

// Whether it could not run even the plan that it was tuned for.
bool is_stale(const Request& request, const Configuration& configuration, const Key& key) {
  Request tuned = request;
  tuned.workspace_limit = std::numeric_limits<std::size_t>::max();
  if (key.problem != request.keys.front().problem) tuned.prepared_filter = false;
  return planner_of(tuned).following(configuration, key.specialized).objection != nullptr;
}

Strategy choose(const Request& request, std::span<const Key> keys, const Planner& planner, Provenance& provenance) {
  if (!request.kernel.empty()) {
    provenance.level = TuningLevel::forced;
    return by_estimate_or_name(request, planner);
  }
  Strategy recorded;
  const auto judge = [&](const Configuration& configuration, const Key& key) {
    recorded = planner.following(configuration, key.specialized);
    if (recorded.objection == nullptr) return Suitability::usable;
    return is_stale(request, configuration, key) ? Suitability::stale : Suitability::unsuited;
  };
  if (find_record(request.device, keys, request.db, std::ref(judge), provenance)) return recorded;
  cost_model(request.device, provenance);
  return by_estimate_or_name(request, planner);
}

OwnedLauncher compile(const Request& request, const Planner& planner, const Strategy& strategy,
                      Provenance& provenance) {
  const Kernel& kernel = *strategy.kernel;
  Specialized compiled;
  if (request.task.batch == 0) {
    compiled.why_not = "The problem is empty.";
  } else if (kernel.recipe.header == nullptr) {
    compiled.why_not = "The kernel " + kernel.name + " has no specialised form.";
  } else {
    // With dynamic numbers, a whole row's addresses would not fit the registers.
    GemmConfig config = kernel.config;
    config.gathers_whole_rows = kernel.variant.tap_columns;
    compiled = specialize(request.device,
                          {.header = kernel.recipe.header,
                           .recipe = spelled_recipe(kernel, config),
                           .work = spelled(work_of(strategy, planner, request.fusion)),
                           .min_blocks = strategy.relaxed_bounds ? 0 : kernel.config.min_blocks},
                          request.db);
  }
  compiled.note_in(provenance);
  return std::move(compiled.launcher);
}

}  // namespace

Planner planner_of(const Request& request) {
  return {request.task, request.device, cost_model(request.device), request.workspace_limit, request.prepared_filter};
}

std::vector<KernelVerdict> verdicts(const Request& request) {
  std::vector<KernelVerdict> all;
  for (const Strategy& strategy : planner_of(request).ranked()) {
    all.push_back({strategy.kernel->name, strategy.objection == nullptr ? "" : strategy.objection});
  }
  return all;
}

Planned plan(const Request& request) {
  const Planner planner = planner_of(request);
  Provenance provenance;
  Strategy strategy = choose(request, request.keys, planner, provenance);
  OwnedLauncher launcher;
  if (request.keys.front().specialized) {
    launcher = compile(request, planner, strategy, provenance);
    if (launcher == nullptr) {
      // A specialised record may have no built-in kernel, and says nothing of one's speed.
      std::vector<Key> built_in = request.keys;
      for (Key& key : built_in) key.specialized = false;
      strategy = choose(request, built_in, planner, provenance);
    }
  }
  return {strategy, {strategy, planner, request.fusion, std::move(launcher)}, std::move(provenance)};
}

Planned plan(const Request& request, const Configuration& configuration) {
  const Planner planner = planner_of(request);
  const bool specialized = request.keys.front().specialized;
  const Strategy strategy = planner.following(configuration, specialized);
  if (strategy.objection != nullptr) reject(strategy.objection);
  Provenance provenance;
  provenance.level = TuningLevel::forced;
  OwnedLauncher launcher = specialized ? compile(request, planner, strategy, provenance) : nullptr;
  if (specialized && launcher == nullptr) reject(provenance.why_not_specialized);
  return {strategy, {strategy, planner, request.fusion, std::move(launcher)}, std::move(provenance)};
}

}  // namespace pleat::detail
