#include "channel_sums.hpp"

#include <algorithm>
#include <vector>

#include "../device/back_ends.hpp"

namespace pleat::detail {
namespace {

using reduction::block_threads;
using reduction::Extent;
using reduction::Pass;

// The order of a sum is free, so this takes the axes as they lie in memory, and joins those that leave no gap.
Array<Extent, 4> pixel_extents(const TensorGeometry& tensor) {
  std::vector<Extent> axes;
  for (std::size_t i = 0; i < tensor.lengths.size(); ++i) {
    if (i != 1 && tensor.lengths[i] != 1) axes.push_back({tensor.lengths[i], tensor.strides[i]});
  }
  std::ranges::stable_sort(axes, {}, &Extent::stride);

  Array<Extent, 4> joined{};
  int outermost = joined.size;
  for (const Extent axis : axes) {
    if (outermost < joined.size && axis.stride == joined[outermost].length * joined[outermost].stride) {
      joined[outermost].length *= axis.length;
    } else {
      joined[--outermost] = axis;
    }
  }
  return joined;
}

bool allows_vectors(const Pass& pass, int width) {
  const Extent& along = pass.along_channels ? pass.channel : pass.pixel[3];
  const auto aligned = [&](const Extent& other) {
    return &other == &along || other.length == 1 || other.stride % width == 0;
  };
  return along.stride == 1 && along.length % width == 0 && aligned(pass.channel) &&
         std::ranges::all_of(pass.pixel, aligned);
}

// Enough to fill the device, as long as each thread has work that is worth a second pass.
int64 useful_slices(const Pass& pass, int width, int multiprocessors) {
  constexpr int threads_per_multiprocessor = 512;
  constexpr int least_loads_per_thread = 16;
  int64 loads = 1;
  for (const Extent axis : pass.pixel) loads *= axis.length;
  const int64 threads = int64{multiprocessors} * threads_per_multiprocessor;
  if (pass.along_channels) return std::min(loads / least_loads_per_thread, threads * width / pass.channel.length);
  return std::min(loads / width / block_threads / least_loads_per_thread,
                  ceil_div(threads / block_threads, pass.channel.length));
}

// With room for the steps that threads take past the end.
bool needs_wide_indices(const Pass& pass, int64 span_bytes) {
  int64 pixels = 1;
  for (const Extent axis : pass.pixel) pixels *= axis.length;
  const int64 threads = pass.channel.length * pass.slices * (pass.along_channels ? 1 : block_threads);
  return span_bytes >> 31 != 0 || pixels >> 30 != 0 || threads >> 24 != 0;
}

Pass plan_first_pass(DataType type, const TensorGeometry& tensor, int multiprocessors, std::size_t workspace_limit) {
  Pass pass{.source_type = type, .channel = {tensor.lengths[1], tensor.strides[1]}, .pixel = pixel_extents(tensor)};
  if (tensor.span == 0) pass.pixel = {Extent{0, 0}};  // The other sizes need not fit any index.
  if (tensor.span == 0 || pass.channel.length == 1) pass.channel.stride = 0;
  const int width = 16 / tensor.element_bytes;
  const auto most_slices = static_cast<int64>(workspace_limit / sizeof(float) / pass.channel.length);
  const auto arrange = [&](bool along_channels) {
    pass.along_channels = along_channels;
    pass.vectors = allows_vectors(pass, width);
    return std::max<int64>(useful_slices(pass, pass.vectors ? width : 1, multiprocessors), 1);
  };

  // Threads that sum alone need all their slices. Short of those, a block for each channel has more threads at work.
  const bool channels_inside = pass.channel.length > 1 && pass.channel.stride < pass.pixel[3].stride;
  pass.slices = arrange(channels_inside);
  if (channels_inside && pass.slices > std::max<int64>(most_slices, 1)) pass.slices = arrange(false);
  pass.slices = std::clamp<int64>(most_slices, 1, pass.slices);
  pass.target_type = pass.slices > 1 ? DataType::fp32 : type;
  pass.wide = needs_wide_indices(pass, tensor.span * tensor.element_bytes);
  return pass;
}

}  // namespace

ChannelSums::ChannelSums(const Device& device, DataType type, const TensorGeometry& tensor,
                         std::size_t workspace_limit) {
  if (type == DataType::int8)
    throw Error(Error::Kind::invalid_argument, "The type is int8, but a bias gradient needs a floating-point type.");
  const Pass first = plan_first_pass(type, tensor, device.multiprocessors(), workspace_limit);
  name = first.along_channels ? "sum_by_threads" : "sum_by_blocks";
  steps = {{PLEAT_ON_BACK_END(device, reduction::pass, first)}};
  if (first.slices == 1) return;

  workspace_bytes = first.channel.length * first.slices * sizeof(float);
  Pass second{.target_type = type, .channel = {first.channel.length, first.slices}};
  second.pixel[3] = {first.slices, 1};
  second.wide = needs_wide_indices(second, static_cast<int64>(workspace_bytes));
  steps[0].result = {Place::workspace};
  steps.push_back({.launcher = PLEAT_ON_BACK_END(device, reduction::pass, second), .source = {Place::workspace}});
}

}  // namespace pleat::detail
