#include <utility>

#include "gemv_planner.hpp"
#include "tuning.hpp"

namespace pleat {

struct GemvPlan::State {
  detail::Steps steps;
  detail::OperandRules rules;

  template <class Choice>
  static std::shared_ptr<const State> of(const MatrixVectorProduct& product, const Device& device,
                                         const GemvOptions& options, const Choice& choice) {
    const detail::OperationGeometry tensors = detail::tensors_of(product);
    detail::GemvPlanner planner(product, tensors, device, options);
    detail::Steps steps = planner.plan(choice);
    detail::OperandRules rules = detail::rules_of(product, tensors, steps.workspace_bytes);
    return std::make_shared<State>(State{std::move(steps), std::move(rules)});
  }
};

GemvPlan::GemvPlan(std::shared_ptr<const State> state) : state_(std::move(state)) {}

GemvPlan::GemvPlan(const MatrixVectorProduct& product, const Device& device, const GemvOptions& options)
    : state_(State::of(product, device, options, options.kernel)) {}

const std::string& GemvPlan::kernel() const { return state_->steps.configuration.kernel; }
std::size_t GemvPlan::workspace_bytes() const { return state_->steps.workspace_bytes; }
const Provenance& GemvPlan::provenance() const { return state_->steps.provenance; }

void GemvPlan::run(const GemvOperands& operands, void* stream) const {
  const auto& [steps, rules] = *state_;
  if (steps.list.empty()) return;
  rules.check(operands.y, {operands.a, operands.x}, operands.workspace, operands.workspace_bytes);
  steps.run(operands.a, operands.x, operands.y, operands.workspace, stream);
}

std::vector<KernelVerdict> consider_kernels(const MatrixVectorProduct& product, const Device& device,
                                            const GemvOptions& options) {
  return detail::GemvPlanner(product, detail::tensors_of(product), device, options).verdicts();
}

namespace detail {

Key GemvTuning::key(const MatrixVectorProduct& product, const Device& device, const GemvOptions& options) {
  return GemvPlanner(product, tensors_of(product), device, options).key();
}

std::vector<Configuration> GemvTuning::candidates(const MatrixVectorProduct& product, const Device& device,
                                                  const GemvOptions& options) {
  return GemvPlanner(product, tensors_of(product), device, options).candidates();
}

GemvPlan GemvTuning::plan(const MatrixVectorProduct& product, const Device& device, const GemvOptions& options,
                          const Configuration& configuration) {
  return GemvPlan(GemvPlan::State::of(product, device, options, configuration));
}

}  // namespace detail
}  // namespace pleat
