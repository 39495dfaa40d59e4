// A recipe makes a kernel in two steps. All that depends on the shape is done once: by the host when a plan is made,
// or by a compiler, which then sees every length as a constant. Only the pointers come at each launch.
#pragma once

#include "../../utility/arch/kernel_traits.hpp"
#include "../../utility/arch/tensor_map.hpp"
#include "../algorithm/algorithm.hpp"

namespace pleat::detail {

// tensors.problem<P>(task) adds what a task does not say: the elements' types, the epilogue and any own descriptors.
template <class Tensors, class Schedule>
struct Work {
  Task task;
  Schedule schedule;
  Tensors tensors;
  int multiprocessors;
};

template <class Tensors, class Launch, typename Launch::Config Config, Promise P>
struct Recipe {
  using Work = detail::Work<Tensors, typename Launch::Schedule>;

  static constexpr auto kernel(const Work& work) {
    return Launch::template kernel<Config>(work.tensors.template problem<P>(work.task), work.schedule);
  }
  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
    Launch::bind(kernel, pointers);
  }
};

template <class AnyRecipe>
using KernelOf = decltype(AnyRecipe::kernel(some<typename AnyRecipe::Work>()));

// A kernel that reads through TMA is called as kernel(shared, maps).
template <class Kernel>
inline constexpr bool takes_maps = requires(Kernel kernel) { kernel.map_shapes(); };

struct LaunchShape {
  int blocks = 0;
  int threads = 0;
  TensorMapShapes maps{};  // One of rank 0 is not used.
};

// A kernel whose blocks take tile after tile needs to know the multiprocessors.
template <class Kernel, class AnyWork>
constexpr LaunchShape launch_shape(const Kernel& kernel, [[maybe_unused]] const AnyWork& work) {
  if constexpr (takes_maps<Kernel>) {
    return {kernel.blocks(work.multiprocessors), block_size_of(kernel), kernel.map_shapes()};
  } else {
    return {static_cast<int>(kernel.blocks()), block_size_of(kernel)};
  }
}

}  // namespace pleat::detail
