// One launch of a reduction: it sums a matrix (channel, pixel) to a packed matrix (channel, slice).
#pragma once

#include <pleat/runtime/convolution.hpp>
#include <pleat/tensor_operation/plan/steps.hpp>

namespace pleat::detail::reduction {

inline constexpr int block_threads = 256;

struct Extent {
  int64 length = 1;
  int64 stride = 0;
};

struct Pass {
  DataType source_type = DataType::fp32;
  DataType target_type = DataType::fp32;
  Extent channel{};
  Array<Extent, 4> pixel{};  // Outermost first.
  // Whether neighbouring threads take neighbouring channels, and sum alone. Else a block shares a channel's slice.
  bool along_channels = false;
  // Whether the shape allows 16 bytes at a time, in the direction of the threads.
  bool vectors = false;
  int64 slices = 1;
  bool wide = false;  // Whether it needs 64-bit indices.
};

// A build has the emulator's, a GPU's, or both.
OwnedLauncher pass_on_emulator(const Pass& pass);
OwnedLauncher pass_on_gpu(const Pass& pass);

}  // namespace pleat::detail::reduction
