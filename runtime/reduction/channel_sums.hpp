// The bias gradient: each channel's sum over the batch and the spatial axes, in fp32 and in a fixed order.
#pragma once

#include <cstddef>
#include <pleat/runtime/convolution.hpp>
#include <pleat/runtime/device.hpp>
#include <string>

#include "pass.hpp"

namespace pleat::detail {

class ChannelSums {
 public:
  // The tensor and its sums have one floating-point type. Any workspace limit will do, zero too.
  ChannelSums(const Device& device, DataType type, const TensorGeometry& tensor, std::size_t workspace_limit);

  [[nodiscard]] std::string name() const;
  [[nodiscard]] std::size_t workspace_bytes() const;

  // Queues the work on the current device. It neither allocates nor synchronises.
  void run(const void* tensor, void* sums, void* workspace, void* stream) const;

 private:
  reduction::Pass first_;
  reduction::Launcher* launch_;
};

}  // namespace pleat::detail
