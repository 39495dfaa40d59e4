#include "arguments.hpp"

#include <cmath>
#include <cstdint>

#include "refusal.hpp"

namespace pleat::detail {
namespace {

// Finds the overlaps that counting shows. Finding every one is a knapsack problem.
void check_room(const TensorGeometry& tensor, const char* name) {
  std::int64_t count = 1;
  for (std::size_t d = 0; d < tensor.lengths.size(); ++d) {
    count *= tensor.lengths[d];
    for (std::size_t other = 0; other <= d && tensor.span > 0; ++other) {
      const bool moves = tensor.lengths[d] > 1 && tensor.lengths[other] > 1;
      if (moves && tensor.strides[d] == (other == d ? 0 : tensor.strides[other])) {
        reject("The ", name, " is written, so it must not overlap itself, as its stride of ", tensor.strides[d],
               " makes it.");
      }
    }
  }
  if (count > tensor.span) {
    reject("The ", name, " is written, so it must not overlap itself, but its strides put ", count, " elements in ",
           tensor.span, " places.");
  }
}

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
  if (direction == Direction::forward) check_room(geometry.output, "output");
  if (direction == Direction::data_gradient) check_room(geometry.input, "input's gradient");
  if (direction == Direction::weight_gradient) check_room(geometry.filter, "filter's gradient");
}

void check_pointer(const void* pointer, int alignment, const char* name) {
  if (pointer == nullptr) reject("The ", name, " is a null pointer, but this plan needs it.");
  const auto rest = reinterpret_cast<std::uintptr_t>(pointer) % alignment;
  if (rest != 0)
    reject("The ", name, " starts ", rest, " bytes past a multiple of ", alignment, ", but must be aligned to that.");
}

void check_workspace(const void* workspace, std::size_t bytes, std::size_t needed) {
  if (bytes < needed) reject("The workspace has ", bytes, " bytes, but this plan needs ", needed, ".");
  if (needed > 0) check_pointer(workspace, 16, "workspace");
}

void check_operands(const Operands& operands, const Geometry& geometry, const PlanOptions& options,
                    std::size_t workspace_bytes) {
  const Direction direction = options.direction;
  const int operand = geometry.input.element_bytes;
  const int result = geometry.output.element_bytes;
  const bool writes_activations = direction == Direction::forward || direction == Direction::data_gradient;
  // An empty batch has no activations to point at.
  const bool empty = geometry.input.span == 0;
  if (!empty || !writes_activations) check_pointer(operands.result, result, "result");
  if (empty) return;

  if (direction == Direction::forward || direction == Direction::weight_gradient)
    check_pointer(operands.input, operand, "input");
  if (direction != Direction::forward) check_pointer(operands.output_gradient, result, "output's gradient");
  if (writes_activations) check_pointer(operands.filter, options.prepared_filter ? 16 : operand, "filter");
  if (options.fusion.bias) check_pointer(operands.bias, result, "bias");
  if (options.fusion.scale_and_shift) {
    check_pointer(operands.scale, sizeof(float), "scale");
    check_pointer(operands.shift, sizeof(float), "shift");
  }
  if (options.fusion.beta != 0) check_pointer(operands.residual, result, "residual");
  check_workspace(operands.workspace, operands.workspace_bytes, workspace_bytes);
}

}  // namespace pleat::detail
