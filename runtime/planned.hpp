// A plan: all its steps, made beforehand.
#pragma once

#include <pleat/runtime/plan.hpp>
#include <pleat/tensor_operation/plan/steps.hpp>

#include "operand_rules.hpp"
#include "tuning/configuration.hpp"

namespace pleat::detail {

// The steps for pointers that are aligned as they need.
struct Route {
  Alignments needs;
  std::vector<Step> steps{};
  TallyLayout tallies{};  // Those that its kernel takes.
};

struct Planned {
  Device device;
  Configuration configuration;
  Provenance provenance;
  std::string kernel = configuration.kernel;
  std::size_t workspace_bytes = 0;
  std::vector<Route> routes{};  // The best first. The last takes any pointers.

  OperandRules rules{};
  Array<int, 2> reads{0, 1};  // Which of the rules' inputs are the steps' source and second operand.
  Array<int64, 3> offsets{};  // From the pointers to the first bytes of those two, and of the result.

  std::size_t prepared_filter_bytes = 0;
  std::vector<Step> preparation{};
  OperandRules preparation_rules{};

  // Leaves the pointers that its own routes refuse to another plan of the same problem.
  void fall_back_on(Planned other);

  // `given` has the result, the workspace as its partial sums, and what the epilogue reads.
  void run(std::initializer_list<const void*> inputs, Pointers given, std::size_t given_bytes, void* stream) const;
};

}  // namespace pleat::detail
