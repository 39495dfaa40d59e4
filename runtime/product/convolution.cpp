#include "../device/on_device.hpp"
#include "../reduction/channel_sums.hpp"
#include "../refusal.hpp"
#include "../tuning/convolution_key.hpp"
#include "arguments.hpp"
#include "product.hpp"
#include "tasks.hpp"

namespace pleat {
namespace detail {
namespace {

// The places of Operands among a run's inputs.
enum Input { input, filter, output_gradient };

class ConvolutionProduct final : public Product {
 public:
  ConvolutionProduct(const Convolution& problem, Geometry geometry, const Device& device, const PlanOptions& options)
      : Product(task_of(problem, geometry, options.direction), device, convolution_keys(problem, options), options),
        geometry_(std::move(geometry)),
        options_(options),
        transposed_(problem.transposed) {}

 private:
  void lay_out(Planned& planned) const override {
    add_routes(planned, geometry_.filter.span * geometry_.filter.element_bytes);
    planned.rules = run_rules(geometry_, options_, planned.prepared_filter_bytes, planned.workspace_bytes);
    if (options_.prepared_filter)
      planned.preparation_rules = preparation_rules(geometry_, planned.prepared_filter_bytes);
    if (options_.direction == Direction::data_gradient) planned.reads = {output_gradient, filter};
    if (options_.direction == Direction::weight_gradient)
      planned.reads = {transposed_ ? output_gradient : input, transposed_ ? input : output_gradient};
  }

  Geometry geometry_;
  PlanOptions options_;
  bool transposed_;
};

// It has one kernel, and nothing to tune.
class BiasGradient final : public Operation {
 public:
  BiasGradient(const Convolution& problem, const Geometry& geometry, const Device& device, const PlanOptions& options)
      : Operation(device, convolution_keys(problem, options), options.kernel, options.db),
        sums_(device, problem.type, geometry.output, options.workspace_limit),
        rules_(run_rules(geometry, options, 0, sums_.workspace_bytes)) {}

  [[nodiscard]] std::vector<KernelVerdict> verdicts() const override { return {{sums_.name, ""}}; }
  [[nodiscard]] std::vector<Configuration> candidates() const override { return {}; }
  [[nodiscard]] Suitability judge(const Configuration& /*configuration*/, const Key& /*key*/) const override {
    return Suitability::stale;
  }

 private:
  [[nodiscard]] std::optional<Configuration> guess(const std::string& kernel,
                                                   Provenance& /*provenance*/) const override {
    if (!kernel.empty() && kernel != sums_.name) return {};
    return Configuration{sums_.name};
  }

  void lay_out(Planned& planned) const override {
    if (key().specialized) planned.provenance.why_not_specialized = "The bias gradient has no specialised form.";
    planned.workspace_bytes = sums_.workspace_bytes;
    planned.routes = {{{}, sums_.steps}};
    planned.rules = rules_;
    planned.reads = {output_gradient, output_gradient};
  }

  ChannelSums sums_;
  OperandRules rules_;
};

}  // namespace

std::unique_ptr<Operation> operation_of(const Convolution& problem, const Device& device, const PlanOptions& options) {
  Geometry geometry = geometry_of(problem);
  check_options(problem, geometry, options);
  if (options.direction == Direction::bias_gradient)
    return std::make_unique<BiasGradient>(problem, geometry, device, options);
  return std::make_unique<ConvolutionProduct>(problem, std::move(geometry), device, options);
}

}  // namespace detail

Plan::Plan(const Convolution& problem, const Device& device, const PlanOptions& options)
    : AnyPlan(detail::operation_of(problem, device, options)->plan()) {}

void Plan::run(const Operands& operands, void* stream) const {
  const auto& [input, filter, output_gradient, bias, residual, result, workspace, workspace_bytes, scale, shift] =
      operands;
  planned_->run({input, filter, output_gradient, bias, residual, scale, shift},
                {nullptr, nullptr, result, workspace, bias, residual, scale, shift}, workspace_bytes, stream);
}

std::size_t Plan::prepared_filter_bytes() const { return planned_->prepared_filter_bytes; }

void Plan::prepare_filter(const void* filter, void* prepared, void* stream) const {
  if (planned_->preparation.empty())
    detail::reject("This plan was made without prepared_filter, so it takes the filter as it is.");
  planned_->preparation_rules.check(prepared, {filter});
  const detail::OnDevice on(planned_->device);
  detail::run(planned_->preparation, {.filter = filter, .result = prepared}, stream);
}

std::vector<KernelVerdict> consider_kernels(const Convolution& problem, const Device& device,
                                            const PlanOptions& options) {
  return detail::operation_of(problem, device, options)->verdicts();
}

}  // namespace pleat
