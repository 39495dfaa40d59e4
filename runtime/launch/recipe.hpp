// A recipe makes a kernel in two steps. All that depends on the shape is done once: by the host when a plan is made,
// or by a run-time compiler, which then sees every length as a constant. Only the pointers come at each launch.
//
//   struct Recipe {
//     using Work = ...;                                    // the problem and its schedule, as a literal type
//     static constexpr auto kernel(const Work&);           // with null pointers
//     static constexpr LaunchShape shape(const Work&, const Kernel&);
//     static void bind(Kernel&, const Work&, const Pointers&);
//   };
//
// Each is PLEAT_HOST_DEVICE. A kernel that reads through Hopper's copy engine is called as kernel(shared, maps).
#pragma once

#include <pleat/utility/arch/tensor_map.hpp>

namespace pleat::detail {

struct Pointers {
  const void* source = nullptr;
  const void* filter = nullptr;  // Or whatever else is the second operand.
  const void* bias = nullptr;
  const void* residual = nullptr;
  void* result = nullptr;
  void* partial_sums = nullptr;
  const float* scale = nullptr;
  const float* shift = nullptr;
};

struct LaunchShape {
  int blocks = 0;
  int threads = 0;
  Array<TensorMapShape, 2> maps{};  // Over the source and the filter. One of rank 0 is not used.
};

template <class Recipe>
using KernelOf = decltype(Recipe::kernel(some<typename Recipe::Work>()));

template <class Kernel>
inline constexpr bool takes_maps = requires(Kernel kernel, char* shared, TensorMaps maps) { kernel(shared, maps); };

}  // namespace pleat::detail
