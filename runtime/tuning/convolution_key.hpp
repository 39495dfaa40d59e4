// The keys of a convolution's records.
#pragma once

#include <pleat/runtime/plan.hpp>
#include <vector>

#include "key.hpp"

namespace pleat::detail {

// The plan's own key. If it has a fusion or a prepared filter, the plain plan's follows, to fall back on.
std::vector<Key> convolution_keys(const Convolution& problem, const PlanOptions& options);

}  // namespace pleat::detail
