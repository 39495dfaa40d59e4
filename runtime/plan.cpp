#include <algorithm>
#include <cstring>
#include <optional>
#include <pleat/runtime/plan.hpp>

#include "arguments.hpp"
#include "device/scope.hpp"
#include "execution.hpp"
#include "reduction/channel_sums.hpp"
#include "refusal.hpp"

#if defined(PLEAT_WITH_EMULATOR)
#include <pleat/utility/arch/host/emulator.hpp>
#endif

namespace pleat {
namespace {

using detail::reject;
using detail::Strategy;

// While it lives, this thread's launches go to the device.
class OnDevice {
 public:
  explicit OnDevice(const Device& device) : gpu_(device) {
#if defined(PLEAT_WITH_EMULATOR)
    if (device.kind() != Device::Kind::emulator) return;
    const emulator::Scope* outer = emulator::Scope::current();
    emulator::Options options = outer != nullptr ? outer->options() : emulator::Options{};
    options.target = device.architecture();
    emulator_.emplace(options);
#endif
  }

 private:
  detail::DeviceScope gpu_;
#if defined(PLEAT_WITH_EMULATOR)
  std::optional<emulator::Scope> emulator_;
#endif
};

const Strategy& choose(const std::vector<Strategy>& ranked, const Device& device, const std::string& name) {
  if (ranked.empty()) reject("This build has no kernels of this type for the device ", device.spelling(), ".");
  const auto found =
      std::ranges::find_if(ranked, [&](const Strategy& s) { return name.empty() || s.kernel->name == name; });
  if (found == ranked.end()) {
    reject("The device ", device.spelling(), " has no kernel named '", name, "' for this type and direction.");
  }
  if (name.empty() && found->objection != nullptr) {
    const auto widest = std::ranges::find_if(ranked, [](const Strategy& s) { return s.kernel->variant.wide; });
    reject("No kernel can run this problem. ", widest->objection);
  }
  if (found->objection != nullptr)
    reject("The kernel ", found->kernel->name, " cannot run this problem. ", found->objection);
  return *found;
}

detail::Planner planner_for(const Convolution& problem, const Geometry& geometry, const Device& device,
                            const PlanOptions& options) {
  return {detail::task_of(problem, geometry, options.direction),
          device,
          {3500, 900, 44, 16, 0.06, 0.15, 1200},
          options.workspace_limit,
          options.prepared_filter};
}

detail::Pointers pointers_of(const Operands& operands, Direction direction, bool transposed) {
  if (direction == Direction::forward)
    return {operands.input, operands.filter, operands.bias, operands.residual, operands.result};
  if (direction == Direction::data_gradient)
    return {.source = operands.output_gradient, .filter = operands.filter, .result = operands.result};
  return {.source = transposed ? operands.output_gradient : operands.input,
          .filter = transposed ? operands.input : operands.output_gradient,
          .result = operands.result};
}

}  // namespace

struct Plan::State {
  Device device;
  Geometry geometry;
  PlanOptions options;
  bool transposed;
  std::optional<detail::Execution> execution{};
  std::optional<detail::ChannelSums> channel_sums{};
  std::string kernel{};
  std::size_t workspace_bytes = 0;
};

Plan::Plan(const Convolution& problem, const Device& device, const PlanOptions& options) {
  State state{device, geometry_of(problem), options, problem.transposed};
  detail::check_options(problem, state.geometry, options);
  if (options.direction == Direction::bias_gradient) {
    const auto& sums = state.channel_sums.emplace(device, problem.type, state.geometry.output, options.workspace_limit);
    state.kernel = sums.name();
    state.workspace_bytes = sums.workspace_bytes();
    if (!options.kernel.empty() && options.kernel != state.kernel) {
      reject("The kernel '", options.kernel, "' is asked for, but the bias gradient has only ", state.kernel, ".");
    }
  } else {
    const detail::Planner planner = planner_for(problem, state.geometry, device, options);
    const auto ranked = planner.ranked();
    const auto& execution = state.execution.emplace(choose(ranked, device, options.kernel), planner, options.fusion);
    state.kernel = execution.name();
    state.workspace_bytes = execution.workspace_bytes();
  }
  state_ = std::make_shared<const State>(std::move(state));
}

const std::string& Plan::kernel() const { return state_->kernel; }

std::size_t Plan::workspace_bytes() const { return state_->workspace_bytes; }

void Plan::run(const Operands& operands, void* stream) const {
  const PlanOptions& options = state_->options;
  detail::check_operands(operands, state_->geometry, options, workspace_bytes());
  const OnDevice on(state_->device);
  if (state_->channel_sums) {
    state_->channel_sums->run(operands.output_gradient, operands.result, operands.workspace, stream);
  } else {
    state_->execution->run(pointers_of(operands, options.direction, state_->transposed), operands.workspace, stream);
  }
}

std::size_t Plan::prepared_filter_bytes() const {
  if (!state_->options.prepared_filter) return 0;
  const TensorGeometry& filter = state_->geometry.filter;
  const std::size_t packed = state_->execution->packed_filter_bytes();
  return packed > 0 ? packed : filter.span * filter.element_bytes;
}

void Plan::prepare_filter(const void* filter, void* prepared, void* stream) const {
  if (!state_->options.prepared_filter)
    reject("This plan was made without prepared_filter, so it takes the filter as it is.");
  detail::check_pointer(filter, state_->geometry.filter.element_bytes, "filter");
  detail::check_pointer(prepared, 16, "prepared filter");
  const OnDevice on(state_->device);
  if (state_->execution->packed_filter_bytes() > 0) {
    state_->execution->pack_filter(filter, prepared, stream);
  } else if (state_->device.kind() == Device::Kind::emulator) {
    std::memmove(prepared, filter, prepared_filter_bytes());
  } else {
    detail::gpu::queue_copy(prepared, filter, prepared_filter_bytes(), stream);
  }
}

std::vector<KernelVerdict> consider_kernels(const Convolution& problem, const Device& device,
                                            const PlanOptions& options) {
  if (options.direction == Direction::bias_gradient) return {{Plan(problem, device, options).kernel(), ""}};
  const Geometry geometry = geometry_of(problem);
  detail::check_options(problem, geometry, options);
  std::vector<KernelVerdict> verdicts;
  for (const Strategy& strategy : planner_for(problem, geometry, device, options).ranked()) {
    verdicts.push_back({strategy.kernel->name, strategy.objection == nullptr ? "" : strategy.objection});
  }
  return verdicts;
}

}  // namespace pleat
