#include "device/on_device.hpp"
#include "gemm_tuning.hpp"
#include "product_task.hpp"
#include "refusal.hpp"
#include "tuning/planning.hpp"

namespace pleat {
namespace {

using detail::sentence;

// Such as "m64 n64 k32 b8 lda40".
std::string problem_name(const MatrixProduct& product) {
  std::string name = sentence("m", product.m, " n", product.n, " k", product.k);
  if (product.batch != 1) name += sentence(" b", product.batch);
  for (const auto& [layout, letter] : {std::pair{product.a, "a"}, {product.b, "b"}, {product.c, "c"}}) {
    if (layout.leading != 0) name += sentence(" ld", letter, layout.leading);
    if (layout.batch_stride >= 0) name += sentence(" stride", letter, layout.batch_stride);
  }
  if (product.alpha == 0) name += " alpha0";
  return product.beta == 0 ? name : name + " beta";
}

detail::Key key_of(const MatrixProduct& product, bool specialized) {
  std::string layout{product.a.transposed ? 'T' : 'N', product.b.transposed ? 'T' : 'N'};
  if (product.c.transposed) layout += 'T';
  return {"gemm", detail::type_name(product.type, product.math), layout, problem_name(product), specialized};
}

detail::Request request_of(const MatrixProduct& product, const Device& device, const GemmOptions& options) {
  return {.device = device,
          .task = detail::task_of(product).task,
          .keys = {key_of(product, options.specialize)},
          .fusion = {.alpha = product.alpha, .beta = product.beta},
          .workspace_limit = options.workspace_limit,
          .kernel = options.kernel,
          .db = options.db};
}

}  // namespace

struct GemmPlan::State {
  MatrixProduct product;
  Device device;
  detail::Planned planned;
  bool swapped = detail::task_of(product).swapped;
  detail::OperandRules rules = detail::rules_of(product, planned.execution.workspace_bytes());
};

GemmPlan::GemmPlan(std::shared_ptr<const State> state) : state_(std::move(state)) {}

GemmPlan::GemmPlan(const MatrixProduct& product, const Device& device, const GemmOptions& options)
    : state_(new State{product, device, detail::plan(request_of(product, device, options))}) {}

const std::string& GemmPlan::kernel() const { return state_->planned.execution.name(); }

std::size_t GemmPlan::workspace_bytes() const { return state_->planned.execution.workspace_bytes(); }

const Provenance& GemmPlan::provenance() const { return state_->planned.provenance; }

void GemmPlan::run(const GemmOperands& operands, void* stream) const {
  const auto& [product, device, planned, swapped, rules] = *state_;
  const detail::Task& task = planned.strategy.task;
  if (task.batch == 0) return;
  rules.check(operands.c, {operands.a, operands.b}, operands.workspace, operands.workspace_bytes);

  const int bytes = detail::operand_bytes(product.type);
  detail::Pointers pointers;
  if (task.channels > 0) {
    pointers.source = detail::advanced(operands.a, product.a.offset * bytes);
    pointers.filter = detail::advanced(operands.b, product.b.offset * bytes);
    if (swapped) std::swap(pointers.source, pointers.filter);
  }
  pointers.residual = pointers.result = detail::advanced(operands.c, product.c.offset * bytes);
  const detail::OnDevice on(device);
  planned.execution.run(pointers, operands.workspace, stream);
}

std::vector<KernelVerdict> consider_kernels(const MatrixProduct& product, const Device& device,
                                            const GemmOptions& options) {
  return detail::verdicts(request_of(product, device, options));
}

namespace detail {

Key GemmTuning::key(const MatrixProduct& product, const Device& /*device*/, const GemmOptions& options) {
  return key_of(product, options.specialize);
}

std::vector<Configuration> GemmTuning::candidates(const MatrixProduct& product, const Device& device,
                                                  const GemmOptions& options) {
  return planner_of(request_of(product, device, options)).candidates(options.specialize);
}

GemmPlan GemmTuning::plan(const MatrixProduct& product, const Device& device, const GemmOptions& options,
                          const Configuration& configuration) {
  Planned planned = detail::plan(request_of(product, device, options), configuration);
  return GemmPlan(std::make_shared<const GemmPlan::State>(GemmPlan::State{product, device, std::move(planned)}));
}

}  // namespace detail
}  // namespace pleat
