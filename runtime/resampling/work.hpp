// One launch that resamples a tensor (g, n, c, d, h, w) along its last three axes.
#pragma once

#include <pleat/runtime/convolution.hpp>
#include <pleat/tensor_operation/plan/steps.hpp>

namespace pleat::detail::resampling {

enum class Purpose {
  enlarge,     // Maps each element, repeats it, and pads.
  shrink,      // The adjoint of that: adds up all that an element became.
  add_taps,    // Turns a filter round, and adds the taps that meet one repeated element.
  merge_taps,  // Adds those where the stride skips whole elements, so that they are the same for each output.
};

struct AxisWork {
  int length = 1;  // Before it is enlarged.
  int factor = 1;
  int left = 0;  // Its padding, or the repeats before a merged filter's first tap.
  int right = 0;
};

struct Work {
  Purpose purpose = Purpose::enlarge;
  PaddingMode mode = PaddingMode::zeros;
  DataType type = DataType::fp32;
  Array<int, 3> outer{};
  Array<AxisWork, 3> axes{};
  Array<int64, 6> from{};  // Strides.
  Array<int64, 6> to{};
  bool wide = false;   // Either spans 2 GiB.
  Fusion map{};        // Its scale, shift and activation are those of what is enlarged.
  int norm_pitch = 0;  // From one image's scales and shifts to the next's.
  int64 first_norm = 0;
};

// A build has the emulator's, a GPU's, or both.
OwnedLauncher launcher_on_emulator(const Work& work);
OwnedLauncher launcher_on_gpu(const Work& work);

}  // namespace pleat::detail::resampling
