#include <cstring>
#include <optional>
#include <pleat/runtime/plan.hpp>

#include "arguments.hpp"
#include "device/on_device.hpp"
#include "plan_access.hpp"
#include "reduction/channel_sums.hpp"
#include "refusal.hpp"
#include "tuning/convolution_key.hpp"
#include "tuning/planning.hpp"

namespace pleat {
namespace {

using detail::OnDevice;
using detail::reject;
using detail::Strategy;

Geometry checked_geometry(const Convolution& problem, const PlanOptions& options) {
  Geometry geometry = geometry_of(problem);
  detail::check_options(problem, geometry, options);
  return geometry;
}

detail::Request request_of(const Convolution& problem, const Geometry& geometry, const Device& device,
                           const PlanOptions& options) {
  return {.device = device,
          .task = detail::task_of(problem, geometry, options.direction),
          .keys = detail::convolution_keys(problem, options),
          .fusion = options.fusion,
          .workspace_limit = options.workspace_limit,
          .prepared_filter = options.prepared_filter,
          .kernel = options.kernel,
          .db = options.db};
}

detail::Planner planner_of(const Convolution& problem, const Device& device, const PlanOptions& options) {
  return detail::planner_of(request_of(problem, checked_geometry(problem, options), device, options));
}

detail::Pointers pointers_of(const Operands& operands, Direction direction, bool transposed) {
  if (direction == Direction::forward) {
    return {operands.input,  operands.filter, operands.bias,  operands.residual,
            operands.result, nullptr,         operands.scale, operands.shift};
  }
  if (direction == Direction::data_gradient)
    return {.source = operands.output_gradient, .filter = operands.filter, .result = operands.result};
  return {.source = transposed ? operands.output_gradient : operands.input,
          .filter = transposed ? operands.input : operands.output_gradient,
          .result = operands.result};
}

}  // namespace

struct Plan::State {
  State(const Convolution& problem, Device on, PlanOptions given, const detail::Configuration* configuration)
      : device(std::move(on)),
        options(std::move(given)),
        geometry(checked_geometry(problem, options)),
        transposed(problem.transposed) {
    if (options.direction == Direction::bias_gradient) {
      plan_bias_gradient(problem.type);
    } else {
      plan_product(problem, configuration);
    }
    run_rules = detail::run_rules(geometry, options, prepared_filter_bytes, workspace_bytes);
    preparation_rules = detail::preparation_rules(geometry, prepared_filter_bytes);
  }

  void plan_product(const Convolution& problem, const detail::Configuration* configuration) {
    const detail::Request request = request_of(problem, geometry, device, options);
    detail::Planned planned = configuration != nullptr ? detail::plan(request, *configuration) : detail::plan(request);
    strategy = std::move(planned.strategy);
    provenance = std::move(planned.provenance);
    kernel = execution.emplace(std::move(planned.execution)).name();
    workspace_bytes = execution->workspace_bytes();
    if (!options.prepared_filter) return;
    const std::size_t packed = execution->packed_filter_bytes();
    prepared_filter_bytes = packed > 0 ? packed : geometry.filter.span * geometry.filter.element_bytes;
  }

  void plan_bias_gradient(DataType type) {
    kernel = channel_sums.emplace(device, type, geometry.output, options.workspace_limit).name();
    workspace_bytes = channel_sums->workspace_bytes();
    if (!options.kernel.empty() && options.kernel != kernel) {
      reject("The kernel '", options.kernel, "' is asked for, but the bias gradient has only ", kernel, ".");
    }
    if (options.specialize) provenance.why_not_specialized = "The bias gradient has no specialised form.";
  }

  Device device;
  PlanOptions options;
  Geometry geometry;
  bool transposed;
  Strategy strategy;
  std::optional<detail::Execution> execution;
  std::optional<detail::ChannelSums> channel_sums;
  Provenance provenance;
  std::string kernel;
  std::size_t workspace_bytes = 0;
  std::size_t prepared_filter_bytes = 0;
  detail::OperandRules run_rules;
  detail::OperandRules preparation_rules;
};

Plan::Plan(const Convolution& problem, const Device& device, const PlanOptions& options)
    : state_(std::make_shared<const State>(problem, device, options, nullptr)) {}

const Provenance& Plan::provenance() const { return state_->provenance; }

const std::string& Plan::kernel() const { return state_->kernel; }

std::size_t Plan::workspace_bytes() const { return state_->workspace_bytes; }

void Plan::run(const Operands& operands, void* stream) const {
  const PlanOptions& options = state_->options;
  detail::check_operands(state_->run_rules, operands);
  const OnDevice on(state_->device);
  if (state_->channel_sums) {
    state_->channel_sums->run(operands.output_gradient, operands.result, operands.workspace, stream);
  } else {
    state_->execution->run(pointers_of(operands, options.direction, state_->transposed), operands.workspace, stream);
  }
}

std::size_t Plan::prepared_filter_bytes() const { return state_->prepared_filter_bytes; }

void Plan::prepare_filter(const void* filter, void* prepared, void* stream) const {
  if (!state_->options.prepared_filter)
    reject("This plan was made without prepared_filter, so it takes the filter as it is.");
  state_->preparation_rules.check(prepared, {filter});
  const OnDevice on(state_->device);
  if (state_->execution->packed_filter_bytes() > 0) {
    state_->execution->pack_filter(filter, prepared, stream);
  } else if (state_->device.kind() == Device::Kind::emulator) {
    std::memcpy(prepared, filter, prepared_filter_bytes());
  } else {
    detail::gpu::queue_copy(prepared, filter, prepared_filter_bytes(), stream);
  }
}

std::vector<KernelVerdict> consider_kernels(const Convolution& problem, const Device& device,
                                            const PlanOptions& options) {
  if (options.direction == Direction::bias_gradient) return {{Plan(problem, device, options).kernel(), ""}};
  return detail::verdicts(request_of(problem, checked_geometry(problem, options), device, options));
}

namespace detail {

std::vector<Configuration> PlanAccess::candidates(const Convolution& problem, const Device& device,
                                                  const PlanOptions& options) {
  return pleat::planner_of(problem, device, options).candidates(options.specialize);
}

const char* PlanAccess::objection(const Convolution& problem, const Device& device, const PlanOptions& options,
                                  const Configuration& configuration) {
  return pleat::planner_of(problem, device, options).following(configuration, options.specialize).objection;
}

Plan PlanAccess::following(const Convolution& problem, const Device& device, const PlanOptions& options,
                           const Configuration& configuration) {
  Plan plan;
  plan.state_ = std::make_shared<const Plan::State>(problem, device, options, &configuration);
  return plan;
}

const Strategy& PlanAccess::strategy(const Plan& plan) { return plan.state_->strategy; }

std::vector<Strategy> PlanAccess::ranked(const Convolution& problem, const Device& device, const PlanOptions& options) {
  return pleat::planner_of(problem, device, options).ranked();
}

}  // namespace detail

}  // namespace pleat
