// Validates the problems, and works out where their tensors' elements lie.
#pragma once

#include <pleat/runtime/elementwise.hpp>
#include <pleat/runtime/gemv.hpp>

#include "../operand_rules.hpp"

namespace pleat::detail {

// Of the two inputs and the result, without their offsets. A matrix is (m, k), however it is stored.
struct OperationGeometry {
  TensorGeometry first, second, result;
};

// Each throws invalid_argument, naming the value and the rule, unless the problem is valid.
OperationGeometry tensors_of(const Elementwise& problem);
OperationGeometry tensors_of(const MatrixVectorProduct& product);

OperandRules rules_of(const Elementwise& problem, const OperationGeometry& tensors);
OperandRules rules_of(const MatrixVectorProduct& product, const OperationGeometry& tensors,
                      std::size_t workspace_bytes);

// The lengths of pieces so small that no tensor spans 2 GiB in one. The tensors have the same lengths.
Shape piece_lengths(const std::vector<TensorGeometry>& tensors);

}  // namespace pleat::detail
