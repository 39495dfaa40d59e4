#include "arguments.hpp"

#include <cmath>

#include "../refusal.hpp"

namespace pleat::detail {
namespace {

Placement result_of(const Geometry& geometry, Direction direction) {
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

}  // namespace

void check_options(const Convolution& problem, const Geometry& geometry, const PlanOptions& options) {
  const Fusion& fusion = options.fusion;
  const Direction direction = options.direction;
  if (problem.type == DataType::int8) {
    if (direction != Direction::forward) reject("The type is int8, which has a forward pass but no gradients.");
    check_integer_fusion(fusion);
  }
  if (fusion != Fusion{} && direction != Direction::forward)
    reject("The direction is a gradient, but only the forward pass has a fusion.");
  if (options.prepared_filter && direction != Direction::forward && direction != Direction::data_gradient) {
    reject("A prepared filter is asked for, but this direction reads no filter.");
  }
  if (direction == Direction::forward) check_writable(placement_of("output", geometry.output));
  if (direction == Direction::data_gradient) check_writable(placement_of("input's gradient", geometry.input));
  if (direction == Direction::weight_gradient) check_writable(placement_of("filter's gradient", geometry.filter));
}

OperandRules run_rules(const Geometry& geometry, const PlanOptions& options, std::size_t prepared_filter_bytes,
                       std::size_t workspace_bytes) {
  const Direction direction = options.direction;
  const TensorGeometry& output = geometry.output;
  const bool forward = direction == Direction::forward;
  const Placement filter = options.prepared_filter ? scratch_placement("filter", prepared_filter_bytes)
                                                   : placement_of("filter", geometry.filter);
  Placement residual = placement_of("residual", output);
  residual.may_be_result = true;
  const int64 channels = output.lengths[1];
  const Fusion& fusion = options.fusion;
  return {result_of(geometry, direction),
          {read_if(forward || direction == Direction::weight_gradient, placement_of("input", geometry.input)),
           read_if(forward || direction == Direction::data_gradient, filter),
           read_if(!forward, placement_of("output's gradient", output)),
           read_if(fusion.bias, packed_placement("bias", channels, output.element_bytes)),
           read_if(fusion.beta != 0, residual),
           read_if(fusion.scale_and_shift, packed_placement("scale", channels, sizeof(float))),
           read_if(fusion.scale_and_shift, packed_placement("shift", channels, sizeof(float)))},
          output.span == 0 ? 0 : workspace_bytes};
}

OperandRules preparation_rules(const Geometry& geometry, std::size_t prepared_filter_bytes) {
  return {scratch_placement("prepared filter", prepared_filter_bytes), {placement_of("filter", geometry.filter)}};
}

}  // namespace pleat::detail
