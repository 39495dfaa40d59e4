#include "trial.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "convolution_setup.hpp"
#include "guarded_tensor.hpp"
#include "moment_check.hpp"
#include "reference/check.hpp"
#include "runtime/device/scope.hpp"
#include "text.hpp"
#include "timing.hpp"

namespace pleat::driver {
namespace {

using reference::Pattern;
using reference::Source;
using reference::Sources;

// Poisoned, and read as floats, it holds NaNs.
GuardedTensor scratch(bool on_gpu, std::size_t bytes, bool misaligned) {
  const auto length = static_cast<std::int64_t>(bytes);
  GuardedTensor tensor(on_gpu, {{length}, {1}, length, 1}, reference::Number::fp32, misaligned ? 16 : 0);
  tensor.poison();
  return tensor;
}

std::string coordinates(const Shape& shape, std::int64_t index) {
  Shape place(shape.size());
  for (std::size_t i = shape.size(); i-- > 0; index /= shape[i]) place[i] = index % shape[i];
  return joined(place);
}

std::string describe(const reference::Mismatch& wrong, const Shape& shape, std::size_t compared) {
  const auto& [value, lowest, highest] = wrong.expected;
  return text("Element ({}) is {:.9g}, but should be {:.9g}{}. {} of {} compared elements are wrong.",
              coordinates(shape, wrong.index), wrong.found, value,
              lowest < highest ? text(" ({:.9g} to {:.9g})", lowest, highest) : "", wrong.count, compared);
}

std::string describe_stray_write(const char* name, const GuardedTensor& tensor, std::optional<std::int64_t> byte) {
  if (!byte) return {};
  return text("Byte {} of the {} was written, which is no part of it. It spans {} bytes.", *byte, name,
              tensor.span_bytes());
}

}  // namespace

class Trial::State {
  // A tensor that the direction reads, and its name in each of the structs that list operands.
  struct Input {
    const char* name;
    std::function<void(Operands&, const void*)> point;
    Source Sources::* source;
    std::size_t OperandBytes::* bytes;  // Null if it is small, so that timing needs no copies.
    GuardedTensor tensor;
  };

 public:
  State(TrialSetup setup, const Device& device, TrialData data)
      : setup_(std::move(setup)),
        device_(device),
        misalignment_(data.misalignment),
        result_(allocate(setup_.result, setup_.fp32_result
                                            ? reference::Number::fp32
                                            : reference::output_number(setup_.type, setup_.result_type))),
        own_{reference::generated(data.pattern, setup_.type, setup_.result_type), {}},
        exact_{reference::generated(Pattern::exact, setup_.type, setup_.result_type), {}} {
    // Everything is allocated before anything is filled, so that a problem that does not fit fails at once.
    allocate_inputs();
    for (int i = 0; i < 2 && setup_.moments.per != Per::none; ++i) {
      const TensorGeometry geometry = moments_geometry(setup_.result.geometry.lengths, setup_.moments);
      moments_.push_back(allocate({"moments", geometry}, reference::Number::fp32));
    }
    if (const Per per = setup_.norm_means; per != Per::none) {
      const Shape& lengths = setup_.result.geometry.lengths;
      moments_.push_back(
          allocate({"means", moments_geometry(lengths, {per, 2 * lengths[1]})}, reference::Number::fp32));
    }
    use_stored(&Sources::input, std::move(data.input));
    use_stored(&Sources::filter, std::move(data.filter));
    use_stored(&Sources::output_gradient, std::move(data.output_gradient));
    use_stored(&Sources::bias, std::move(data.bias));
    load(own_);
    scales_ = {load_scale(setup_.scales.input, own_.sources.input_scale),
               load_scale(setup_.scales.filter, own_.sources.filter_scale),
               load_scale(setup_.scales.result, own_.sources.result_scale)};
  }

  [[nodiscard]] const Device& device() const { return device_; }

  [[nodiscard]] Candidate candidate(const Plan& plan) const {
    if (!setup_.prepared_filter) {
      return {[plan](const Operands& operands, void* stream) { plan.run(operands, stream); }, plan.workspace_bytes()};
    }
    // Prepared at the first call, and again whenever the trial has changed the filter.
    const auto prepared =
        std::make_shared<GuardedTensor>(scratch(is_gpu(device_), plan.prepared_filter_bytes(), misalignment_ != 0));
    const auto run = [this, plan, prepared, loads_seen = 0](Operands operands, void* stream) mutable {
      if (std::exchange(loads_seen, loads_) != loads_) {
        plan.prepare_filter(operands.filter, prepared->data(), stream);
        const std::string fault = describe_stray_write("prepared filter", *prepared, prepared->find_write_outside());
        if (!fault.empty()) throw Error(Error::Kind::device_fault, fault);
      }
      operands.filter = prepared->data();
      plan.run(operands, stream);
    };
    return {run, plan.workspace_bytes()};
  }

  Verdict verify(const Candidate& candidate) {
    Verdict verdict = verify_on(own_, candidate);
    if (verdict.passed() && check_of(own_).may_miss_a_tile()) {
      load(exact_);
      verdict = verify_on(exact_, candidate);
      if (!verdict.passed()) verdict.fault += " That is on the exact pattern, which long sums are also checked with.";
      load(own_);
    }
    return verdict;
  }

  // Returns the workspace, whose guards may be looked at.
  GuardedTensor run(const Candidate& candidate) {
    GuardedTensor workspace = scratch(is_gpu(device_), candidate.workspace_bytes, misalignment_ != 0);
    setup_.reads_result ? result_.fill(loaded_->sources.residual) : result_.poison();
    for (GuardedTensor& each : moments_) each.poison();
    Operands all = operands();
    all.workspace = workspace.data();
    all.workspace_bytes = candidate.workspace_bytes;
    candidate.run(all, nullptr);
    if (is_gpu(device_)) detail::gpu::synchronize();
    return workspace;
  }

  [[nodiscard]] const GuardedTensor& result() const { return result_; }

  [[nodiscard]] OperandBytes bytes() const {
    OperandBytes all{.result = static_cast<std::size_t>(result_.span_bytes())};
    for (const Input& input : inputs_) {
      if (input.bytes != nullptr) all.*input.bytes = input.tensor.span_bytes();
    }
    if (setup_.reads_result) all.residual = all.result;
    return all;
  }

  GpuTimer& gpu_timer() { return gpu_timer_ ? *gpu_timer_ : gpu_timer_.emplace(operands(), bytes()); }

 private:
  struct DataSet {
    Sources sources;
    std::optional<reference::Check> check;
  };

  [[nodiscard]] GuardedTensor allocate(const TrialSetup::Tensor& tensor, reference::Number number) const {
    return {is_gpu(device_), tensor.geometry, number, misalignment_ + tensor.offset};
  }

  void allocate_inputs() {
    const auto add = [&]<class T>(const auto& tensor, const T* Operands::* pointer, auto source, auto bytes,
                                  reference::Number number) {
      const auto point = [pointer](Operands& all, const void* data) { all.*pointer = static_cast<const T*>(data); };
      if (tensor) inputs_.push_back({tensor->name, point, source, bytes, allocate(*tensor, number)});
    };
    const auto operand = reference::operand_number(setup_.type);
    const auto output = reference::output_number(setup_.type, setup_.result_type);
    add(setup_.input, &Operands::input, &Sources::input, &OperandBytes::input, operand);
    add(setup_.filter, &Operands::filter, &Sources::filter, &OperandBytes::filter, operand);
    add(setup_.output_gradient, &Operands::output_gradient, &Sources::output_gradient, &OperandBytes::output_gradient,
        output);
    add(setup_.bias, &Operands::bias, &Sources::bias, &OperandBytes::bias,
        reference::bias_number(setup_.type, setup_.result_type));
    add(setup_.residual, &Operands::residual, &Sources::residual, &OperandBytes::residual, output);
    add(setup_.joined_input, &Operands::joined_input, &Sources::joined_input, &OperandBytes::joined_input, operand);
    add(setup_.prologue_norm, &Operands::prologue_scale, &Sources::prologue_scale, nullptr, reference::Number::fp32);
    add(setup_.prologue_norm, &Operands::prologue_shift, &Sources::prologue_shift, nullptr, reference::Number::fp32);
    add(setup_.norm_input, &Operands::norm_input, &Sources::norm_input, &OperandBytes::norm_input, output);
    add(setup_.norm_numbers, &Operands::norm_scale, &Sources::norm_scale, nullptr, reference::Number::fp32);
    add(setup_.norm_numbers, &Operands::norm_shift, &Sources::norm_shift, nullptr, reference::Number::fp32);
  }

  // Every pattern has the same scales.
  const float* load_scale(Scale scale, const Source& source) {
    if (scale == Scale::none) return nullptr;
    const std::int64_t count = scale == Scale::channel ? setup_.channels : 1;
    GuardedTensor& tensor =
        scale_tensors_.emplace_back(allocate({"scale", {{count}, {1}, count, 4}}, reference::Number::fp32));
    tensor.fill(source);
    return static_cast<const float*>(tensor.data());
  }

  void use_stored(Source Sources::* source, std::vector<double> values) {
    if (values.empty() || std::ranges::count(inputs_, source, &Input::source) == 0) return;
    own_.sources.*source = Source(std::move(values));
    nan_is_possible_ = true;
  }

  void load(DataSet& data) {
    for (Input& input : inputs_) {
      Source& source = data.sources.*input.source;
      if (source.stored() != nullptr && std::ssize(*source.stored()) != input.tensor.size()) {
        refuse("The {} has {} elements, but {} were given.", input.name, input.tensor.size(), source.stored()->size());
      }
      input.tensor.fill(source);
      // Elements that share a place hold whichever value came last.
      if (input.tensor.may_overlap()) source = Source(input.tensor.read());
    }
    loaded_ = &data;
    ++loads_;
  }

  [[nodiscard]] Operands operands() const {
    Operands all{
        .residual = setup_.reads_result ? result_.data() : nullptr, .result = result_.data(), .scales = scales_};
    for (const Input& input : inputs_) input.point(all, input.tensor.data());
    if (!moments_.empty()) all.means = static_cast<float*>(moments_[0].data());
    if (moments_.size() > 1) all.variances = static_cast<float*>(moments_[1].data());
    return all;
  }

  const reference::Check& check_of(DataSet& data) {
    if (data.check) return *data.check;
    const reference::Computation computation = setup_.definition(data.sources);
    const Shape& lengths = setup_.result.geometry.lengths;
    if (computation.shape != lengths) {
      throw Error(Error::Kind::device_fault, text("The result's shape is ({}), but the reference's is ({}).",
                                                  joined(lengths), joined(computation.shape)));
    }
    return data.check.emplace(computation);
  }

  Verdict verify_on(DataSet& data, const Candidate& candidate) {
    const GuardedTensor workspace = run(candidate);
    const reference::Check& check = check_of(data);
    std::string fault = find_wrong_element(check);
    const Shape& lengths = setup_.result.geometry.lengths;
    if (fault.empty() && setup_.moments.per != Per::none)
      fault = find_wrong_moment(result_, lengths, setup_.moments, moments_[0], moments_[1]);
    if (fault.empty() && setup_.norm_means != Per::none)
      fault = find_wrong_norm_mean(result_, lengths, setup_.norm_means, data.sources.norm_input, moments_[0]);
    if (fault.empty()) fault = find_stray_write(workspace);
    return {fault, std::ssize(check.indices()), result_.size()};
  }

  [[nodiscard]] std::string find_wrong_element(const reference::Check& check) const {
    const Shape& shape = setup_.result.geometry.lengths;
    if (const auto wrong = check.compare(result_.read(check.indices()))) {
      return describe(*wrong, shape, check.indices().size());
    }
    const auto poisoned = result_.find_poisoned_element();
    if (!poisoned || (nan_is_possible_ && is_nan_in_reference(*poisoned))) return {};
    return text("Element ({}) was not written, or was computed from memory outside the operands.",
                coordinates(shape, *poisoned));
  }

  [[nodiscard]] bool is_nan_in_reference(std::int64_t index) const {
    return std::isnan(setup_.definition(loaded_->sources).element(index).value());
  }

  std::string find_stray_write(const GuardedTensor& workspace) {
    for (const Input& input : inputs_) {
      if (const auto byte = input.tensor.find_write_outside())
        return describe_stray_write(input.name, input.tensor, byte);
    }
    for (const GuardedTensor& each : moments_) {
      if (const auto byte = each.find_write_outside()) return describe_stray_write("moments", each, byte);
    }
    if (const auto byte = workspace.find_write_outside()) return describe_stray_write("workspace", workspace, byte);
    const auto outside = result_.find_write_outside();
    return describe_stray_write("result", result_, outside ? outside : result_.find_write_between_elements());
  }

  TrialSetup setup_;
  Device device_;
  int misalignment_;
  bool nan_is_possible_ = false;
  GuardedTensor result_;
  std::vector<Input> inputs_;
  std::vector<GuardedTensor> scale_tensors_;
  std::vector<GuardedTensor> moments_;  // The means and then the variances, where there are any.
  ScaleOperands scales_;
  DataSet own_;
  DataSet exact_;
  const DataSet* loaded_ = nullptr;
  int loads_ = 0;
  std::optional<GpuTimer> gpu_timer_;
};

Trial::Trial(const Convolution& problem, const Device& device, const PlanOptions& options, TrialData data) {
  TrialSetup setup = setup_of(problem, options, data.residual_in_place);
  const detail::DeviceScope scope(device);
  state_ = std::make_unique<State>(std::move(setup), device, std::move(data));
}

Trial::Trial(TrialSetup setup, const Device& device, TrialData data) {
  const detail::DeviceScope scope(device);
  state_ = std::make_unique<State>(std::move(setup), device, std::move(data));
}

Trial::~Trial() = default;

Candidate Trial::candidate(const Plan& plan) const {
  const detail::DeviceScope scope(state_->device());
  return state_->candidate(plan);
}

Verdict Trial::verify(const Candidate& candidate) {
  const detail::DeviceScope scope(state_->device());
  return state_->verify(candidate);
}

Verdict Trial::judge(const Candidate& candidate) {
  try {
    return verify(candidate);
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::device_fault || is_gpu(state_->device())) throw;
    return {error.what()};
  }
}

void Trial::run(const Candidate& candidate) {
  const detail::DeviceScope scope(state_->device());
  state_->run(candidate);
}

std::vector<double> Trial::result(const Candidate& candidate) {
  const detail::DeviceScope scope(state_->device());
  state_->run(candidate);
  return state_->result().read();
}

double Trial::time(const Candidate& candidate, std::optional<int> launches) {
  const detail::DeviceScope scope(state_->device());
  return is_gpu(state_->device()) ? state_->gpu_timer().time(candidate, launches) : estimate_time(candidate);
}

double Trial::estimate_time(const Candidate& candidate) {
  const detail::DeviceScope scope(state_->device());
  if (is_gpu(state_->device())) return state_->gpu_timer().estimate(candidate);
  const auto start = std::chrono::steady_clock::now();
  state_->run(candidate);
  return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace pleat::driver
