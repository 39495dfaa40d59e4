#include "arguments.hpp"

#include <algorithm>
#include <cmath>

#include "../catalogue/norm_epilogue.hpp"
#include "../moments/measuring.hpp"
#include "../refusal.hpp"
#include "fp8_rules.hpp"

namespace pleat::detail {
namespace {

Placement result_of(const Geometry& geometry, const PlanOptions& options) {
  const Direction direction = options.direction;
  if (options.fp32_gradient) {
    TensorGeometry gradient = geometry.filter;
    gradient.element_bytes = sizeof(float);
    return placement_of("result", gradient);
  }
  if (direction == Direction::forward) return placement_of("result", geometry.output);
  if (direction == Direction::data_gradient) return placement_of("result", geometry.input);
  if (direction == Direction::weight_gradient) return placement_of("result", geometry.filter);
  return packed_placement("result", geometry.output.lengths[1], geometry.output.element_bytes);
}

Placement read_if(bool read, const Placement& operand) { return read ? operand : Placement{}; }

void check_integer_fusion(const Fusion& fusion) {
  for (const float factor : {fusion.alpha, fusion.beta}) {
    if (factor != std::trunc(factor) || std::abs(factor) >= 0x1p31F) {
      reject("A factor of the fusion is ", factor, ", but with int8 it must be a whole number of 32 bits.");
    }
  }
  if (fusion.activation != Activation::none && fusion.activation != Activation::relu) {
    reject("With int8, the activation must be none or relu.");
  }
  if (fusion.scale_and_shift) reject("With int8, the fusion must have no scale and shift.");
}

void check_prologue(const Convolution& problem, const Prologue& prologue, Direction direction) {
  if (!prologue.exists()) return;
  if (direction != Direction::forward && direction != Direction::weight_gradient)
    reject("A prologue is asked for, but this direction reads no input.");
  if (prologue.maps() && facts_of(problem.type).bytes == 1)
    reject("The type is ", facts_of(problem.type).name, ", whose prologue can only join two inputs.");
  if (prologue.activation == Activation::clamp) reject("The prologue's activation is clamp, which it does not have.");
  if (std::isnan(prologue.slope)) reject("The prologue's slope is ", prologue.slope, ", but must be a number.");
}

void check_moments(const Convolution& problem, const TensorGeometry& output, const PlanOptions& options) {
  const auto [per, sets] = options.moments;
  if (per == Per::none) return;
  if (options.direction != Direction::forward)
    reject("The direction is a gradient, but only the forward pass has moments.");
  if (problem.type == DataType::int8 || output.element_bytes == 1)
    reject("Moments are asked for, but the result is not fp32, fp16 or bf16.");
  if (sets < 0 || (sets > 0 && problem.out_channels % sets != 0))
    reject("The moments have ", sets, " sets, but those must divide the ", problem.out_channels, " output channels.");
}

void check_norm_gradient(const Convolution& problem, const PlanOptions& options) {
  const auto [per, activation, slope] = options.norm_gradient;
  if (per == Per::none) return;
  if (options.direction != Direction::forward && options.direction != Direction::data_gradient)
    reject("A norm's gradient is asked for, but the direction is not the data gradient or the forward pass.");
  if (facts_of(problem.type).bytes != 2)
    reject("A norm's gradient is asked for, but the type is ", facts_of(problem.type).name, " and not fp16 or bf16.");
  if (options.moments.per != Per::none)
    reject("A norm's gradient and moments are asked for, but a plan gives only one.");
  if (!LibraryGate::has(activation)) reject("The norm's activation must be none, relu, leaky_relu or silu.");
  if (std::isnan(slope)) reject("The norm's slope is ", slope, ", but must be a number.");
}

void check_fp32_gradient(const TensorGeometry& filter, const PlanOptions& options) {
  if (!options.fp32_gradient) return;
  if (options.direction != Direction::weight_gradient)
    reject("A gradient in fp32 is asked for, but the direction is not the weight gradient.");
  if (filter.span > Task::most_bytes / 4)
    reject("A gradient in fp32 must be under 2 GiB, but has ", filter.span, " elements.");
}

}  // namespace

void check_options(const Convolution& problem, const Geometry& geometry, const PlanOptions& options) {
  const Fusion& fusion = options.fusion;
  const Direction direction = options.direction;
  if (problem.type == DataType::int8) {
    if (direction != Direction::forward) reject("The type is int8, which has a forward pass but no gradients.");
    check_integer_fusion(fusion);
  }
  if (is_fp8(problem.type) && direction != Direction::forward)
    reject("The type is ", facts_of(problem.type).name, ", which has a forward pass but no gradients.");
  check_scales(problem.type, fusion.scales);
  if (std::isnan(fusion.slope) || !(fusion.lowest <= fusion.highest)) {
    reject("The fusion's slope is ", fusion.slope, ", and its bounds ", fusion.lowest, " and ", fusion.highest,
           ", but they must be numbers, and the bounds in order.");
  }
  if (fusion != Fusion{} && direction != Direction::forward)
    reject("The direction is a gradient, but only the forward pass has a fusion.");
  if (options.prepared_filter && direction != Direction::forward && direction != Direction::data_gradient) {
    reject("A prepared filter is asked for, but this direction reads no filter.");
  }
  check_prologue(problem, options.prologue, direction);
  check_moments(problem, geometry.output, options);
  check_norm_gradient(problem, options);
  check_fp32_gradient(geometry.filter, options);
  if (direction == Direction::forward) check_writable(placement_of("output", geometry.output));
  if (direction == Direction::data_gradient) check_writable(placement_of("input's gradient", geometry.input));
  if (direction == Direction::weight_gradient) check_writable(placement_of("filter's gradient", geometry.filter));
}

OperandRules run_rules(const Convolution& problem, const Geometry& geometry, const PlanOptions& options,
                       std::size_t prepared_filter_bytes, std::size_t workspace_bytes) {
  const Direction direction = options.direction;
  const TensorGeometry& output = geometry.output;
  const bool forward = direction == Direction::forward;
  const Placement filter = options.prepared_filter ? scratch_placement("filter", prepared_filter_bytes)
                                                   : placement_of("filter", geometry.filter);
  Placement residual = placement_of("residual", output);
  residual.may_be_result = true;
  const int64 channels = output.lengths[1];
  const Fusion& fusion = options.fusion;
  const auto scales = placements_of(fusion.scales, channels);
  const Prologue& prologue = options.prologue;
  const auto [input, joined] =
      prologue.joined_channels == 0 ? std::pair{geometry.input, TensorGeometry{}} : input_parts(problem, prologue);
  const auto norm = [&](const char* name) {
    const int64 images = prologue.scale_and_shift == Per::image || problem.batch == 0 ? problem.batch : 1;
    return read_if(prologue.scale_and_shift != Per::none,
                   packed_placement(name, images * problem.in_channels, sizeof(float)));
  };
  const Measuring measuring(problem, geometry, options);
  const auto written = [](bool is_written, const char* name, int64 count) {
    Placement placement = packed_placement(name, is_written ? count : 0, sizeof(float));
    placement.is_written = is_written;
    return placement;
  };
  const bool has_moments = options.moments.per != Per::none;
  const bool has_norm = options.norm_gradient.per != Per::none;
  const auto of_norm = [&](const char* name) {
    return read_if(has_norm, packed_placement(name, measuring.means() / 2, sizeof(float)));
  };
  return {result_of(geometry, options),
          {read_if(forward || direction == Direction::weight_gradient, placement_of("input", input)),
           read_if(forward || direction == Direction::data_gradient, filter),
           read_if(!forward, placement_of("output's gradient", output)),
           read_if(fusion.bias, packed_placement("bias", channels, std::max(output.element_bytes, 2))),
           read_if(fusion.beta != 0, residual),
           read_if(fusion.scale_and_shift, packed_placement("scale", channels, sizeof(float))),
           read_if(fusion.scale_and_shift, packed_placement("shift", channels, sizeof(float))), scales[0], scales[1],
           scales[2], read_if(joined.span > 0, placement_of("joined input", joined)), norm("prologue's scale"),
           norm("prologue's shift"), written(has_moments || has_norm, "array of means", measuring.means()),
           written(has_moments, "array of variances", measuring.means()),
           read_if(has_norm, placement_of("norm's input", forward ? output : geometry.input)), of_norm("norm's scale"),
           of_norm("norm's shift")},
          output.span == 0 ? 0 : workspace_bytes};
}

OperandRules preparation_rules(const Geometry& geometry, std::size_t prepared_filter_bytes) {
  return {scratch_placement("prepared filter", prepared_filter_bytes), {placement_of("filter", geometry.filter)}};
}

}  // namespace pleat::detail
