// From a task to its kernels, for convolution and GEMM alike: the look-up, the cost model and the run-time compiler.
#pragma once

#include <optional>
#include <pleat/runtime/plan.hpp>

#include "../execution.hpp"
#include "key.hpp"

namespace pleat::detail {

struct Request {
  const Device& device;
  Task task;
  std::vector<Key> keys;  // The plan's own first, which says whether to specialise.
  Fusion fusion{};
  std::size_t workspace_limit = 0;
  bool prepared_filter = false;
  std::string kernel{};  // A name overrides the records.
  std::string db{};
};

Planner planner_of(const Request& request);

std::vector<KernelVerdict> verdicts(const Request& request);

struct Planned {
  Strategy strategy;
  Execution execution;
  Provenance provenance;
};

// Throws invalid_argument if no kernel, or not the named one, can run the task.
Planned plan(const Request& request);
// For the tuner. It falls back on nothing: it throws if the configuration cannot run, or be specialised, as asked.
Planned plan(const Request& request, const Configuration& configuration);

}  // namespace pleat::detail
