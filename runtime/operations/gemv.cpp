#include <utility>

#include "arguments.hpp"
#include "gemv_planner.hpp"
#include "tuning.hpp"

namespace pleat {

struct GemvPlan::State {
  detail::Steps steps;
  int element_bytes;
  bool reads;  // A and x.

  template <class Choice>
  static std::shared_ptr<const State> of(const MatrixVectorProduct& product, const Device& device,
                                         const GemvOptions& options, const Choice& choice) {
    const detail::OperationGeometry tensors = detail::tensors_of(product);
    detail::GemvPlanner planner(product, tensors, device, options);
    return std::make_shared<State>(
        State{planner.plan(choice), tensors.result.element_bytes, product.k > 0 && product.alpha != 0});
  }
};

GemvPlan::GemvPlan(std::shared_ptr<const State> state) : state_(std::move(state)) {}

GemvPlan::GemvPlan(const MatrixVectorProduct& product, const Device& device, const GemvOptions& options)
    : state_(State::of(product, device, options, options.kernel)) {}

const std::string& GemvPlan::kernel() const { return state_->steps.configuration.kernel; }
std::size_t GemvPlan::workspace_bytes() const { return state_->steps.workspace_bytes; }
const Provenance& GemvPlan::provenance() const { return state_->steps.provenance; }

void GemvPlan::run(const GemvOperands& operands, void* stream) const {
  const auto& [steps, element_bytes, reads] = *state_;
  if (steps.list.empty()) return;
  if (reads) detail::check_pointer(operands.a, element_bytes, "matrix A");
  if (reads) detail::check_pointer(operands.x, element_bytes, "vector x");
  detail::check_pointer(operands.y, element_bytes, "vector y");
  detail::check_workspace(operands.workspace, operands.workspace_bytes, steps.workspace_bytes);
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
