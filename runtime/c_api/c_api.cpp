// Translates C's structs to the C++ library's, and its exceptions to statuses.
#include <pleat/runtime/c_api.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <new>
#include <pleat/runtime/plan.hpp>
#include <tuple>

#include "../refusal.hpp"

struct pleat_plan : pleat::Plan {
  using Plan::Plan;
};

namespace pleat {
namespace {

using detail::reject;

// Not a string, so that reporting a lack of memory needs none.
thread_local char last_error[2048];

pleat_status fail(pleat_status status, const char* sentence) {
  std::snprintf(last_error, sizeof(last_error), "%s", sentence);
  return status;
}

pleat_status status_of(Error::Kind kind) {
  switch (kind) {
    case Error::Kind::invalid_argument:
      return PLEAT_INVALID_ARGUMENT;
    case Error::Kind::no_device:
      return PLEAT_NO_DEVICE;
    case Error::Kind::out_of_memory:
      return PLEAT_OUT_OF_MEMORY;
    case Error::Kind::device_fault:
      return PLEAT_DEVICE_FAULT;
  }
  return PLEAT_INTERNAL_ERROR;
}

template <class Work>
pleat_status guarded(const Work& work) noexcept {
  try {
    work();
    return PLEAT_OK;
  } catch (const Error& error) {
    return fail(status_of(error.kind()), error.what());
  } catch (const std::bad_alloc&) {
    return fail(PLEAT_OUT_OF_MEMORY, "The host is out of memory.");
  } catch (const std::exception& error) {
    return fail(PLEAT_INTERNAL_ERROR, error.what());
  }
}

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) reject("The argument '", name, "' is a null pointer, but must not be.");
  return pointer;
}

// Reads a struct from any version of the header. `least` is its size in the first, and fields that the caller's version
// lacks keep their defaults.
template <class Struct>
Struct read(const Struct* given, Struct defaults, std::size_t least, const char* name) {
  constexpr std::size_t most = 4096;
  const std::size_t size = required(given, name)->size;
  if (size < least || size > most) {
    reject("The size of '", name, "' is ", size, ", but must be from ", least, " to ", most, ". Use its _INIT macro.");
  }
  const std::size_t known = std::min(size, sizeof(Struct));
  const auto* bytes = reinterpret_cast<const char*>(given);
  if (std::any_of(bytes + known, bytes + size, [](char byte) { return byte != 0; })) {
    reject("The argument '", name, "' sets a field past byte ", known,
           ", which Pleat " PLEAT_VERSION " does not have.");
  }
  std::memcpy(&defaults, given, known);
  return defaults;
}

// C's numbers are fixed for ever, so they are places in these lists and not the enumerators' values.
constexpr DataType types[] = {DataType::fp32, DataType::fp16, DataType::bf16,     DataType::int8,
                              DataType::e4m3, DataType::e5m2, DataType::e4m3fnuz, DataType::e5m2fnuz};
constexpr Scale scales[] = {Scale::none, Scale::tensor, Scale::channel};
constexpr Per pers[] = {Per::none, Per::batch, Per::image};
constexpr Math maths[] = {Math::fp32, Math::tf32, Math::tf32x3};
constexpr Direction directions[] = {Direction::forward, Direction::data_gradient, Direction::weight_gradient,
                                    Direction::bias_gradient};
constexpr Activation all_activations[] = {Activation::none,      Activation::relu,    Activation::gelu,
                                          Activation::silu,      Activation::relu6,   Activation::leaky_relu,
                                          Activation::hardswish, Activation::sigmoid, Activation::mish,
                                          Activation::tanh_gelu, Activation::clamp};
constexpr PaddingMode padding_modes[] = {PaddingMode::zeros, PaddingMode::reflect, PaddingMode::replicate,
                                         PaddingMode::circular};

template <class Enum, int Count>
Enum pick(const Enum (&choices)[Count], int number, const char* name) {
  if (number < 0 || number >= Count) reject("The ", name, " is ", number, ", but must be from 0 to ", Count - 1, ".");
  return choices[number];
}

Format format_from(const std::int64_t* strides, std::size_t rank) {
  return strides == nullptr ? Format() : Format(Shape(strides, strides + rank + 2));
}

Convolution problem_from(const pleat_convolution* pointer) {
  const auto given =
      read(pointer, PLEAT_CONVOLUTION_INIT, offsetof(pleat_convolution, output_strides) + sizeof(void*), "problem");
  if (given.rank < 1 || given.rank > 3) reject("The rank is ", given.rank, ", but must be 1, 2 or 3.");
  const auto format = [&](const std::int64_t* strides) { return format_from(strides, given.rank); };
  Convolution problem{.batch = given.batch,
                      .in_channels = given.in_channels,
                      .out_channels = given.out_channels,
                      .groups = given.groups,
                      .transposed = given.transposed != 0,
                      .type = pick(types, given.type, "type"),
                      .math = pick(maths, given.math, "math"),
                      .input = format(given.input_strides),
                      .filter = format(given.filter_strides),
                      .output = format(given.output_strides)};
  problem.padding_mode = pick(padding_modes, given.padding_mode, "padding mode");
  if (given.result_type != 0) problem.result_type = pick(types, given.result_type, "result's type");
  for (int a = 0; a < given.rank; ++a) {
    const pleat_axis& axis = required(given.axes, "axes")[a];
    problem.axes.push_back({axis.input, axis.filter, axis.stride, axis.dilation, axis.pad_left, axis.pad_right,
                            axis.output_pad, given.upsample == nullptr ? 1 : given.upsample[a]});
  }
  return problem;
}

Fusion fusion_from(const pleat_plan_options& given) {
  Fusion fusion{
      .alpha = given.alpha,
      .beta = given.beta,
      .bias = given.bias != 0,
      .activation = pick(all_activations, given.activation, "activation"),
      .scale_and_shift = given.scale_and_shift != 0,
      .scales = {pick(scales, given.input_scale, "input's scale"), pick(scales, given.filter_scale, "filter's scale"),
                 pick(scales, given.result_scale, "result's scale")}};
  // A number that the activation does not read must not make a fusion of a plain convolution.
  if (fusion.activation == Activation::leaky_relu) fusion.slope = given.slope;
  if (fusion.activation == Activation::clamp)
    std::tie(fusion.lowest, fusion.highest) = std::pair(given.lowest, given.highest);
  return fusion;
}

PlanOptions options_from(const pleat_plan_options* pointer, std::size_t rank) {
  if (pointer == nullptr) return {};
  const auto given =
      read(pointer, PLEAT_PLAN_OPTIONS_INIT, offsetof(pleat_plan_options, db) + sizeof(char*), "options");
  for (const int reserved : {given.reserved, given.reserved_too, given.reserved_last, given.reserved_after_norm}) {
    if (reserved != 0) reject("The reserved field is ", reserved, ", but must be 0.");
  }
  return {.direction = pick(directions, given.direction, "direction"),
          .fusion = fusion_from(given),
          .workspace_limit = given.workspace_limit,
          .prepared_filter = given.prepared_filter != 0,
          .kernel = given.kernel == nullptr ? "" : given.kernel,
          .specialize = given.specialize != 0,
          .db = given.db == nullptr ? "" : given.db,
          .prologue = {given.joined_channels, format_from(given.joined_strides, rank),
                       pick(pers, given.prologue_scale_and_shift, "prologue's scale and shift"),
                       pick(all_activations, given.prologue_activation, "prologue's activation"), given.prologue_slope},
          .moments = {pick(pers, given.moments, "choice of moments"), given.moment_sets},
          .fp32_gradient = given.fp32_gradient != 0,
          .norm_gradient = {pick(pers, given.norm_gradient, "choice of a norm's gradient"),
                            pick(all_activations, given.norm_activation, "norm's activation"), given.norm_slope}};
}

Operands operands_from(const pleat_operands* pointer) {
  const auto given =
      read(pointer, PLEAT_OPERANDS_INIT, offsetof(pleat_operands, workspace_bytes) + sizeof(std::size_t), "operands");
  return {.input = given.input,
          .filter = given.filter,
          .output_gradient = given.output_gradient,
          .bias = given.bias,
          .residual = given.residual,
          .result = given.result,
          .workspace = given.workspace,
          .workspace_bytes = given.workspace_bytes,
          .scale = given.scale,
          .shift = given.shift,
          .scales = {given.input_scale, given.filter_scale, given.result_scale},
          .joined_input = given.joined_input,
          .prologue_scale = given.prologue_scale,
          .prologue_shift = given.prologue_shift,
          .means = given.means,
          .variances = given.variances,
          .norm_input = given.norm_input,
          .norm_scale = given.norm_scale,
          .norm_shift = given.norm_shift};
}

}  // namespace
}  // namespace pleat

using pleat::guarded;
using pleat::required;

const char* pleat_version() { return PLEAT_VERSION; }

const char* pleat_last_error() { return pleat::last_error; }

pleat_status pleat_plan_create(const pleat_convolution* problem, const char* device, const pleat_plan_options* options,
                               pleat_plan** plan) {
  return guarded([&] {
    *required(plan, "plan") = nullptr;
    const pleat::Convolution own = pleat::problem_from(problem);
    *plan =
        new pleat_plan(own, pleat::Device(required(device, "device")), pleat::options_from(options, own.axes.size()));
  });
}

void pleat_plan_destroy(pleat_plan* plan) { delete plan; }

const char* pleat_plan_kernel(const pleat_plan* plan) { return plan == nullptr ? "" : plan->kernel().c_str(); }

size_t pleat_plan_workspace_bytes(const pleat_plan* plan) { return plan == nullptr ? 0 : plan->workspace_bytes(); }

size_t pleat_plan_prepared_filter_bytes(const pleat_plan* plan) {
  return plan == nullptr ? 0 : plan->prepared_filter_bytes();
}

const char* pleat_plan_specialize_failure(const pleat_plan* plan) {
  return plan == nullptr ? "" : plan->provenance().why_not_specialized.c_str();
}

pleat_status pleat_plan_prepare_filter(const pleat_plan* plan, const void* filter, void* prepared, void* stream) {
  return guarded([&] { required(plan, "plan")->prepare_filter(filter, prepared, stream); });
}

pleat_status pleat_plan_run(const pleat_plan* plan, const pleat_operands* operands, void* stream) {
  return guarded([&] { required(plan, "plan")->run(pleat::operands_from(operands), stream); });
}
