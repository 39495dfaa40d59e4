// The bias gradient: each channel's sum over the batch and the spatial axes, in fp32 and in a fixed order.
#pragma once

#include <cstddef>
#include <pleat/runtime/convolution.hpp>
#include <pleat/runtime/device.hpp>
#include <string>

#include "pass.hpp"

namespace pleat::detail {

struct ChannelSums {
  // The tensor and its sums have one floating-point type. Any workspace limit will do, zero too.
  ChannelSums(const Device& device, DataType type, const TensorGeometry& tensor, std::size_t workspace_limit);

  std::string name;
  std::size_t workspace_bytes = 0;
  std::vector<Step> steps;
};

}  // namespace pleat::detail
