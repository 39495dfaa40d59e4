#include "planner.hpp"

#include <algorithm>
#include <pleat/tensor_operation/kernel/block_size.hpp>

#include "device/scope.hpp"
#include "refusal.hpp"

namespace pleat::detail {

OperationPlanner::OperationPlanner(const Device& device, DataType type, const char* operation, bool specialize,
                                   std::string db)
    : device_(device),
      instances_(operation_instances(device, type)),
      element_bytes_(type == DataType::fp32 ? 4 : 2),
      key_{.operation = operation, .type = type_name(type), .specialized = specialize},
      db_(std::move(db)) {}

int OperationPlanner::widest_bytes(const std::string& kernel, int most) const {
  if (!uses_vectors(kernel)) return objection(kernel, 1).empty() ? element_bytes_ : 0;
  const int least = key_.specialized ? 2 * element_bytes_ : built_in_vector_bytes;
  for (int bytes = built_in_vector_bytes; bytes >= least; bytes /= 2) {
    if (bytes <= most && objection(kernel, bytes / element_bytes_).empty()) return bytes;
  }
  return 0;
}

std::vector<KernelVerdict> OperationPlanner::verdicts() const {
  std::vector<KernelVerdict> all;
  for (const std::string& kernel : kernels()) {
    const int width = uses_vectors(kernel) ? built_in_vector_bytes / element_bytes_ : 1;
    all.push_back({kernel, widest_bytes(kernel, built_in_vector_bytes) != 0 ? "" : objection(kernel, width)});
  }
  std::ranges::stable_partition(all, [](const KernelVerdict& verdict) { return verdict.objection.empty(); });
  return all;
}

Configuration OperationPlanner::completed(const Configuration& defaults, const std::string& kernel) const {
  const int most = kernel.empty() ? defaults.vector_bytes : built_in_vector_bytes;
  const int threads = is_block_size(defaults.threads) ? defaults.threads : most_block_size;
  std::string names;
  for (const auto& [name, why_not] : verdicts()) {
    names += (names.empty() ? "" : ", ") + name;
    if (!kernel.empty() && name != kernel) continue;
    if (!why_not.empty()) reject("The kernel ", name, " cannot run this problem: ", why_not);
    const int bytes = widest_bytes(name, most);
    if (bytes != 0) return completions({.kernel = name, .threads = threads, .vector_bytes = bytes}).front();
  }
  reject("The kernel is \"", kernel, "\", but must be one of ", names, ".");
}

Suitability OperationPlanner::judge(const Configuration& configuration) const {
  const int bytes = configuration.vector_bytes;
  const bool sound = std::ranges::count(kernels(), configuration.kernel) == 1 && is_block_size(configuration.threads) &&
                     bytes > 0 && widest_bytes(configuration.kernel, bytes) == bytes;
  return sound ? judge_rest(configuration) : Suitability::stale;
}

Configuration OperationPlanner::choose(const std::string& kernel, Provenance& provenance) const {
  if (kernel.empty()) {
    const auto judge_record = [&](const Configuration& record, const Key& /*key*/) { return judge(record); };
    if (const auto record = find_record(device_, {&key_, 1}, db_, judge_record, provenance)) return *record;
  }
  const Configuration defaults = default_configuration(device_, key_.operation, provenance);
  if (!kernel.empty()) {
    provenance.level = TuningLevel::forced;
    provenance.measured = false;
  }
  return completed(defaults, kernel);
}

std::vector<Configuration> OperationPlanner::candidates() const {
  Provenance ignored;
  std::vector<Configuration> all{completed(default_configuration(device_, key_.operation, ignored), "")};
  for (const std::string& kernel : kernels()) {
    for (int bytes = widest_bytes(kernel, built_in_vector_bytes); bytes != 0;
         bytes = uses_vectors(kernel) ? widest_bytes(kernel, bytes / 2) : 0) {
      for (const int threads : {256, 128, 512, 64}) {
        for (const Configuration& each : completions({.kernel = kernel, .threads = threads, .vector_bytes = bytes})) {
          if (std::ranges::count(all, each) == 0) all.push_back(each);
        }
      }
    }
  }
  return all;
}

OwnedLauncher OperationPlanner::specialized(Source source, Steps& steps) const {
  if (!steps.provenance.why_not_specialized.empty()) return nullptr;
  source.min_blocks = steps.configuration.min_blocks;
  Specialized result = specialize(device_, source, db_);
  result.note_in(steps.provenance);
  return std::move(result.launcher);
}

Steps OperationPlanner::steps_for(const Configuration& configuration, const Provenance& provenance) const {
  const DeviceScope scope(device_);
  Steps steps{device_, configuration, provenance};
  add_steps(steps);
  return steps;
}

Steps OperationPlanner::plan(const std::string& kernel) {
  Provenance provenance;
  const Configuration configuration = choose(kernel, provenance);
  Steps steps = steps_for(configuration, provenance);
  if (steps.provenance.why_not_specialized.empty()) return steps;

  // The built-in kernels have fewer widths, so choose again.
  key_.specialized = false;
  Steps built_in = plan(kernel);
  built_in.provenance.why_not_specialized = steps.provenance.why_not_specialized;
  built_in.provenance.warnings = steps.provenance.warnings;
  return built_in;
}

Steps OperationPlanner::plan(const Configuration& configuration) const {
  if (judge(configuration) != Suitability::usable) {
    reject("The kernel ", configuration.kernel, " cannot run this problem with ", configuration.threads,
           " threads and vectors of ", configuration.vector_bytes, " bytes.");
  }
  Provenance provenance;
  provenance.level = TuningLevel::forced;
  Steps steps = steps_for(configuration, provenance);
  if (!steps.provenance.why_not_specialized.empty()) reject(steps.provenance.why_not_specialized);
  return steps;
}

}  // namespace pleat::detail
