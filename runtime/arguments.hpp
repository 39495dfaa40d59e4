// The rules on a plan's options and operands. Each function throws invalid_argument at the first that is broken.
#pragma once

#include <pleat/runtime/plan.hpp>

namespace pleat::detail {

void check_options(const Convolution& problem, const Geometry& geometry, const PlanOptions& options);

void check_operands(const Operands& operands, const Geometry& geometry, const PlanOptions& options,
                    std::size_t workspace_bytes);

void check_pointer(const void* pointer, int alignment, const char* name);

void check_workspace(const void* workspace, std::size_t bytes, std::size_t needed);

}  // namespace pleat::detail
