// The device's side of a specialised kernel. Only run-time compilers read it. `Fixed` names a Recipe, and has a
// constexpr work().
#pragma once

#include <pleat/utility/arch/kernel_traits.hpp>

#include "launch_facts.hpp"

namespace pleat::detail {

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
inline constexpr bool can_await_previous_kernel = true;
#else
inline constexpr bool can_await_previous_kernel = false;
#endif

template <class Fixed>
PLEAT_HOST_DEVICE constexpr LaunchFacts launch_facts() {
  using Recipe = typename Fixed::Recipe;
  using Kernel = KernelOf<Recipe>;
  const auto work = Fixed::work();
  return {.shape = launch_shape(Recipe::kernel(work), work),
          .shared_bytes = shared_bytes_of<Kernel>,
          .starts_early = starts_early<Kernel> && can_await_previous_kernel,
          .takes_maps = takes_maps<Kernel>};
}

template <class Fixed>
inline constexpr int threads_of = launch_facts<Fixed>().shape.threads;

// A kernel that takes no maps is not sent their bytes.
template <class Fixed, bool = launch_facts<Fixed>().takes_maps>
struct MapsArgument {};
template <class Fixed>
struct MapsArgument<Fixed, true> {
  TensorMaps maps;
};

template <class Fixed>
PLEAT_DEVICE void run_fixed(const Pointers& pointers, [[maybe_unused]] const MapsArgument<Fixed>& argument) {
  using Recipe = typename Fixed::Recipe;
  constexpr auto work = Fixed::work();
  constexpr auto unbound = Recipe::kernel(work);
  using Kernel = Plain<decltype(unbound)>;  // HIP would take KernelOf for a call to the host.
  Kernel kernel = unbound;
  Recipe::bind(kernel, pointers);
#if defined(PLEAT_HIP)
  constexpr int blocks = launch_shape(unbound, work).blocks;
  if (folded_grid(blocks).rows > 1 && block_index() >= blocks) return;
  // Static, so that the compiler knows the occupancy that it allows.
  __attribute__((shared, aligned(1024))) char shared[shared_bytes_of<Kernel> > 0 ? shared_bytes_of<Kernel> : 1];
#else
  extern __shared__ __align__(1024) char shared[];
#endif
  if constexpr (takes_maps<Kernel>) {
    kernel(shared, argument.maps);
  } else {
    kernel(shared);
  }
}

#if defined(PLEAT_HIP)
#define PLEAT_RELAXED_BOUNDS(threads) __attribute__((amdgpu_flat_work_group_size(threads, threads)))
#define PLEAT_FIXED_BOUNDS(threads, blocks) \
  PLEAT_RELAXED_BOUNDS(threads) __attribute__((amdgpu_waves_per_eu(waves_on_a_simd((threads) * (blocks)))))
#define PLEAT_GLOBAL __attribute__((global))
#define PLEAT_KEPT __attribute__((device, used))
#define PLEAT_IN_PLACE
#else
#define PLEAT_RELAXED_BOUNDS(threads) __launch_bounds__(threads)
#define PLEAT_FIXED_BOUNDS(threads, blocks) __launch_bounds__(threads, blocks)
#define PLEAT_GLOBAL __global__
#define PLEAT_KEPT __device__
#define PLEAT_IN_PLACE __grid_constant__
#endif

#define PLEAT_DEFINE_ENTRY(Fixed, BOUNDS)                                                         \
  extern "C" {                                                                                    \
  PLEAT_KEPT LaunchFacts pleat_launch_facts = launch_facts<Fixed>();                              \
  PLEAT_GLOBAL void BOUNDS pleat_specialized(const Pointers pointers,                             \
                                             const PLEAT_IN_PLACE MapsArgument<Fixed> argument) { \
    run_fixed<Fixed>(pointers, argument);                                                         \
  }                                                                                               \
  }

}  // namespace pleat::detail
