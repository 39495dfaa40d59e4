#include <utility>

#include "elementwise_planner.hpp"
#include "tuning.hpp"

namespace pleat {

struct ElementwisePlan::State {
  detail::Steps steps;
  detail::OperandRules rules;
  bool binary;
  bool swapped;

  template <class Choice>
  static std::shared_ptr<const State> of(const Elementwise& problem, const Device& device,
                                         const ElementwiseOptions& options, const Choice& choice) {
    const detail::OperationGeometry tensors = detail::tensors_of(problem);
    detail::ElementwisePlanner planner(problem, tensors, device, options);
    return std::make_shared<State>(State{planner.plan(choice), detail::rules_of(problem, tensors),
                                         detail::is_binary(problem.function), planner.swapped()});
  }
};

ElementwisePlan::ElementwisePlan(std::shared_ptr<const State> state) : state_(std::move(state)) {}

ElementwisePlan::ElementwisePlan(const Elementwise& problem, const Device& device, const ElementwiseOptions& options)
    : state_(State::of(problem, device, options, options.kernel)) {}

const std::string& ElementwisePlan::kernel() const { return state_->steps.configuration.kernel; }
const Provenance& ElementwisePlan::provenance() const { return state_->steps.provenance; }

void ElementwisePlan::run(const ElementwiseOperands& operands, void* stream) const {
  const auto& [steps, rules, binary, swapped] = *state_;
  if (steps.list.empty()) return;
  rules.check(operands.result, {operands.a, operands.b});
  const void* b = binary ? operands.b : nullptr;
  steps.run(swapped ? b : operands.a, swapped ? operands.a : b, operands.result, nullptr, stream);
}

std::vector<KernelVerdict> consider_kernels(const Elementwise& problem, const Device& device,
                                            const ElementwiseOptions& options) {
  return detail::ElementwisePlanner(problem, detail::tensors_of(problem), device, options).verdicts();
}

namespace detail {

Key ElementwiseTuning::key(const Elementwise& problem, const Device& device, const ElementwiseOptions& options) {
  return ElementwisePlanner(problem, tensors_of(problem), device, options).key();
}

std::vector<Configuration> ElementwiseTuning::candidates(const Elementwise& problem, const Device& device,
                                                         const ElementwiseOptions& options) {
  return ElementwisePlanner(problem, tensors_of(problem), device, options).candidates();
}

ElementwisePlan ElementwiseTuning::plan(const Elementwise& problem, const Device& device,
                                        const ElementwiseOptions& options, const Configuration& configuration) {
  return ElementwisePlan(ElementwisePlan::State::of(problem, device, options, configuration));
}

}  // namespace detail
}  // namespace pleat
