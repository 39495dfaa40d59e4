// The rules on a convolution's options and operands. A check throws invalid_argument at the first that is broken.
#pragma once

#include <pleat/runtime/plan.hpp>

#include "../operand_rules.hpp"

namespace pleat::detail {

void check_options(const Convolution& problem, const Geometry& geometry, const PlanOptions& options);

// The inputs are those of Operands, in its order.
OperandRules run_rules(const Convolution& problem, const Geometry& geometry, const PlanOptions& options,
                       std::size_t prepared_filter_bytes, std::size_t workspace_bytes);
// The result is the prepared filter, and the one input is the filter.
OperandRules preparation_rules(const Geometry& geometry, std::size_t prepared_filter_bytes);

}  // namespace pleat::detail
