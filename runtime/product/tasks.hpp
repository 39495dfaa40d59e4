// The library's problems as tasks.
#pragma once

#include <pleat/runtime/gemm.hpp>
#include <pleat/runtime/plan.hpp>
#include <pleat/tensor_operation/problem/task.hpp>

#include "../operand_rules.hpp"

namespace pleat::detail {

Task task_of(const Convolution& problem, const Geometry& geometry, Direction direction);
// Of one group, whose source is the input and the prologue's joined input.
Task joined_task_of(const Convolution& problem, Geometry geometry, const Prologue& prologue, Direction direction);

struct ProductTask {
  Task task;
  bool swapped = false;  // The task is the transpose of the product, so B is its source.
};

// Throws invalid_argument, naming the value and the rule, unless the product is valid.
ProductTask task_of(const MatrixProduct& product);

// Of a valid product. The inputs are A, B and the three scales.
OperandRules rules_of(const MatrixProduct& product, std::size_t workspace_bytes);

}  // namespace pleat::detail
