// Holds means and variances against those of the result that was stored, in float64.
#pragma once

#include <pleat/runtime/plan.hpp>
#include <string>

#include "guarded_tensor.hpp"

namespace pleat::driver {

// Of the means, and of the variances: (image, set).
TensorGeometry moments_geometry(const Shape& result, const MomentOptions& options);

// A sentence about the first that is wrong, or none. Of a big result's, it takes a sample.
std::string find_wrong_moment(const GuardedTensor& result, const Shape& lengths, const MomentOptions& options,
                              const GuardedTensor& means, const GuardedTensor& variances);

// Likewise, of the means of a norm's gradient.
std::string find_wrong_norm_mean(const GuardedTensor& result, const Shape& lengths, Per per,
                                 const reference::Source& input, const GuardedTensor& means);

}  // namespace pleat::driver
