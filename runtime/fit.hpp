// Whether a kernel can take a task, and how.
#pragma once

#include <optional>

#include "kernel.hpp"

namespace pleat::detail {

// Why the kernel's types do not describe the tensors of its `own` task, once that is recast. Null if they do.
const char* objection_to(const Kernel& kernel, const Task& own);

// The part of that which is about its activations' vectors and runs.
const char* objection_to_readings(const Variant& variant, const Task& task);

// With one split, and no filter rows yet.
Schedule schedule_for(const Kernel& kernel, const Task& own);

// The filter's own rows, if it already lies as the schedule reads it.
std::optional<FilterRows> rows_in_place(const Kernel& kernel, const Task& task, const Schedule& schedule);

FilterRows packed_rows(const Task& task, const Schedule& schedule);

}  // namespace pleat::detail
