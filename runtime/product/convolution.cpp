#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <pleat/tensor_operation/problem/vectors.hpp>
#include <set>

#include "../catalogue/prologue.hpp"
#include "../device/on_device.hpp"
#include "../moments/measuring.hpp"
#include "../reduction/channel_sums.hpp"
#include "../refusal.hpp"
#include "../resampling/resampling.hpp"
#include "../tuning/convolution_key.hpp"
#include "arguments.hpp"
#include "fp8_rules.hpp"
#include "product.hpp"
#include "tasks.hpp"

namespace pleat {
namespace detail {
namespace {

// The places of Operands among a run's inputs.
enum Input { input, filter, output_gradient };

// A prologue or a padding mode that is `fused` is left to the kernel. With `copied`, an upsampled input is written out.
enum class Way { usual, fused, copied };

// The user's problem, and the plain one that its resamplings leave. Kernels and tuning records are the latter's.
struct Simplified {
  Simplified(const Convolution& users, Geometry lying, const PlanOptions& asked, Way way = Way::usual)
      : problem(users), geometry(std::move(lying)), options(asked), measuring(users, geometry, asked) {
    while (way != Way::fused && Resampling::is_needed(plain(), plain_options())) {
      Resampling next(plain(), plain_options(), way == Way::copied);
      resamplings.push_back(std::move(next));
    }
    plain_geometry = resamplings.empty() ? geometry : geometry_of(plain());
  }

  [[nodiscard]] const Convolution& plain() const { return resamplings.empty() ? problem : resamplings.back().plain(); }
  [[nodiscard]] const PlanOptions& plain_options() const {
    return resamplings.empty() ? options : resamplings.back().options();
  }

  [[nodiscard]] bool joins() const { return plain_options().prologue.joined_channels > 0; }

  [[nodiscard]] Task task() const {
    if (joins()) return measuring.asking(joined_task_of(problem, geometry, options.prologue, options.direction));
    Task task = task_of(plain(), plain_geometry, options.direction);
    if (plain_options().prologue.maps()) {
      task = analysed(task);
      task.source.strided = false;
      task.source.parts = 3;
      task.source.mapped_by_channel = true;
    }
    if (Resampling::only_pads(plain(), plain_options())) task.padding_mode = plain().padding_mode;
    return measuring.asking(task);
  }

  Convolution problem;
  Geometry geometry;
  PlanOptions options;
  Measuring measuring;
  std::vector<Resampling> resamplings;
  Geometry plain_geometry;
};

class ConvolutionProduct final : public Product {
 public:
  ConvolutionProduct(Simplified own, const Device& device)
      : Product(own.task(), device, convolution_keys(own.plain(), own.plain_options()), own.plain_options()),
        own_(std::move(own)) {}

  [[nodiscard]] double cycles_with_resamplings() const {
    double all = cycles();
    for (const Resampling& each : own_.resamplings) all += each.cycles(machine());
    return all;
  }

 private:
  void lay_out(Planned& planned) const override {
    const PlanOptions& options = own_.options;
    add_routes(planned, own_.plain_geometry.filter.span * own_.plain_geometry.filter.element_bytes);
    for (auto each = own_.resamplings.rbegin(); each != own_.resamplings.rend(); ++each) each->surround(planned);
    own_.measuring.finish(planned);
    if (own_.joins()) {
      PlanOptions built_in = options;
      built_in.kernel.clear();
      built_in.specialize = false;
      planned.fall_back_on(*ConvolutionProduct({own_.problem, own_.geometry, built_in}, device_).plan());
    }

    planned.rules =
        run_rules(own_.problem, own_.geometry, options, planned.prepared_filter_bytes, planned.workspace_bytes);
    if (options.prepared_filter)
      planned.preparation_rules = preparation_rules(own_.geometry, planned.prepared_filter_bytes);
    const bool transposed = own_.plain().transposed;
    if (options.direction == Direction::data_gradient) planned.reads = {output_gradient, filter};
    if (options.direction == Direction::weight_gradient)
      planned.reads = {transposed ? output_gradient : input, transposed ? input : output_gradient};
  }

  Simplified own_;
};

// It has one kernel, and nothing to tune.
class BiasGradient final : public Operation {
 public:
  BiasGradient(const Convolution& problem, const Geometry& geometry, const Device& device, const PlanOptions& options)
      : Operation(device, convolution_keys(problem, options), options.kernel, options.db),
        sums_(device, problem.type, geometry.output, options.workspace_limit),
        rules_(run_rules(problem, geometry, options, 0, sums_.workspace_bytes)) {}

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

// Null unless some kernels might run the prologue or the padding mode themselves. Those take a whole batch that lies
// outside its pixels.
std::unique_ptr<Product> fusing_product(const Convolution& problem, const Geometry& geometry, const Device& device,
                                        const PlanOptions& options) {
  const bool forward = options.direction == Direction::forward;
  const bool maps = forward && Resampling::only_maps(problem, options) && LibraryMap::has(options.prologue.activation);
  const bool borders = forward && !problem.transposed && Resampling::only_pads(problem, options);
  const bool joins =
      (forward || !problem.transposed) && Resampling::only_joins(problem, options) && problem.groups == 1;
  if (!maps && !borders && !joins) return nullptr;
  Simplified own(problem, geometry, options, Way::fused);
  const Task task = own.task();
  const bool whole =
      task.narrow() && task.inner == 1 && (!maps || task.batch * problem.in_channels <= Task::most_index / 4);
  if (!whole) return nullptr;
  auto product = std::make_unique<ConvolutionProduct>(std::move(own), device);
  return joins || product->takes_any_pointers() ? std::move(product) : nullptr;
}

// The one to take comes first.
using Operations = std::vector<std::unique_ptr<Operation>>;

template <class... Each>
Operations in_order(std::unique_ptr<Each>... each) {
  Operations all;
  (all.push_back(std::move(each)), ...);
  return all;
}

// A prologue or a padding mode may be run by the kernel, or be a pass of its own.
Operations operations_of(const Convolution& problem, const Device& device, const PlanOptions& options) {
  const Geometry geometry = geometry_of(problem);
  check_options(problem, geometry, options);
  check_format(problem.type, device);
  if (options.direction == Direction::bias_gradient)
    return in_order(std::make_unique<BiasGradient>(problem, geometry, device, options));
  const auto plain_product = [&](Way way = Way::usual) {
    return std::make_unique<ConvolutionProduct>(Simplified(problem, geometry, options, way), device);
  };
  if (Resampling::may_choose(problem, options)) {
    // Adding up the taps of a large filter can take longer than all the products of a small image.
    auto small = plain_product();
    auto large = plain_product(Way::copied);
    const double saved = small->cycles_with_resamplings() - large->cycles_with_resamplings();
    return saved > 2 * small->machine().launch_cycles ? in_order(std::move(large), std::move(small))
                                                      : in_order(std::move(small), std::move(large));
  }
  std::unique_ptr<Product> fusing = fusing_product(problem, geometry, device, options);
  if (!fusing) return in_order(plain_product());

  const Shape& lengths = geometry.input.lengths;
  const int64 bytes =
      std::reduce(lengths.begin(), lengths.end(), int64{geometry.input.element_bytes}, std::multiplies{});
  const double fused = fusing->cycles();
  const bool named = std::ranges::any_of(std::array{"_mapped", "_bordered"}, [&](const char* word) {
    return options.kernel.find(word) != std::string::npos;
  });
  const bool has_no_room = std::cmp_less(options.workspace_limit, Room::most_taken_by(bytes));
  if (named || (std::isfinite(fused) && has_no_room)) return in_order(std::move(fusing));

  auto plain = plain_product();
  // With an exponential, the pass falls behind the memory.
  const double effort = options.prologue.activation == Activation::silu ? 1.4 : 1;
  if (std::isfinite(fused) && fused < plain->cycles() + plain->machine().cycles_to_copy(effort * real(bytes)))
    return in_order(std::move(fusing), std::move(plain));
  return in_order(std::move(plain), std::move(fusing));
}

}  // namespace

std::unique_ptr<Operation> operation_of(const Convolution& problem, const Device& device, const PlanOptions& options) {
  return std::move(operations_of(problem, device, options).front());
}

}  // namespace detail

Plan::Plan(const Convolution& problem, const Device& device, const PlanOptions& options)
    : AnyPlan(detail::operation_of(problem, device, options)->plan()) {}

void Plan::run(const Operands& operands, void* stream) const {
  const auto& [input, filter, output_gradient, bias, residual, result, workspace, workspace_bytes, scale, shift, scales,
               joined_input, prologue_scale, prologue_shift, means, variances, norm_input, norm_scale, norm_shift] =
      operands;
  planned_->run(
      {input, filter, output_gradient, bias, residual, scale, shift, scales.input, scales.filter, scales.result,
       joined_input, prologue_scale, prologue_shift, means, variances, norm_input, norm_scale, norm_shift},
      {.result = result,
       .partial_sums = workspace,
       .prologue_scale = prologue_scale,
       .prologue_shift = prologue_shift,
       .joined_source = joined_input,
       .means = means,
       .variances = variances,
       .bias = bias,
       .residual = residual,
       .scale = scale,
       .shift = shift,
       .input_scale = scales.input,
       .filter_scale = scales.filter,
       .result_scale = scales.result,
       .norm_input = norm_input,
       .norm_scale = norm_scale,
       .norm_shift = norm_shift},
      workspace_bytes, stream);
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
  std::vector<KernelVerdict> all;
  for (const auto& operation : detail::operations_of(problem, device, options))
    std::ranges::move(operation->verdicts(), std::back_inserter(all));
  std::ranges::stable_partition(all, [](const KernelVerdict& each) { return each.objection.empty(); });
  // A kernel that can join two inputs can also read their copy.
  std::set<std::string> seen;
  std::erase_if(all, [&](const KernelVerdict& each) { return !seen.insert(each.kernel).second; });
  return all;
}

}  // namespace pleat
