// The problem that a variant's kernel takes: made with null pointers, and given them later.
#pragma once

#include <pleat/tensor_operation/epilogue/partial_sums.hpp>

#include "../launch/recipe.hpp"
#include "operand.hpp"
#include "product_views.hpp"
#include "views.hpp"

namespace pleat::detail {

// With a Depth, the copy engine reads the filter's rows in steps of so many elements.
template <class T, Variant V, int Depth = 0>
PLEAT_HOST_DEVICE constexpr auto problem_of(const Work& work) {
  if constexpr (V.role == Role::product) {
    return product_of<T, V>(work);
  } else if constexpr (V.role == Role::weight_gradient) {
    return WorkViews<T, V>(work).weight_gradient();
  } else {
    return WorkViews<T, V>(work).template correlation<Depth>();
  }
}

template <class Sum, class Problem>
PLEAT_HOST_DEVICE constexpr Splitting<Sum> splitting_of(const Problem& problem, const Schedule& schedule) {
  if (!schedule.partial_sums) return {};
  const auto part = problem.part(0);
  return {schedule.splits,
          {nullptr, partial_sums_view(schedule.splits, problem.parts(), static_cast<int>(part.m()),
                                      static_cast<int>(part.n()), schedule.bundle)}};
}

template <class T, class Void>
PLEAT_HOST_DEVICE void point(T*& pointer, Void* memory) {
  pointer = static_cast<T*>(memory);
}

// What the work does without stays null, which a run-time compiler then knows.
template <Role R, class Kernel>
PLEAT_HOST_DEVICE void bind_kernel(Kernel& kernel, const Work& work, const Pointers& pointers) {
  auto& problem = kernel.problem;
  if (work.schedule.partial_sums) point(kernel.partials.data, pointers.partial_sums);
  if constexpr (R == Role::weight_gradient) {
    point(problem.source.data, pointers.source);
    point(problem.output_gradient.data, pointers.filter);
    point(problem.gradient.data, pointers.result);
  } else {
    if constexpr (requires { problem.epilogue.residual; }) problem.epilogue.bind(pointers);
    if constexpr (R == Role::product) {
      point(problem.a.data, pointers.source);
      point(problem.b.data, pointers.filter);
      point(problem.c.data, pointers.result);
    } else {
      point(problem.source.data, pointers.source);
      point(problem.filter.data, pointers.filter);
      point(problem.target.data, pointers.result);
    }
  }
}

// What the recipes of GEMM kernels share.
template <Role R>
struct GemmRecipe {
  using Work = detail::Work;

  template <class Kernel>
  PLEAT_HOST_DEVICE static constexpr LaunchShape shape(const Work& /*work*/, const Kernel& kernel) {
    return {kernel.blocks(), Kernel::threads};
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Work& work, const Pointers& pointers) {
    bind_kernel<R>(kernel, work, pointers);
  }
};

// A convolution's result mostly lies as its source does. One that does not is stored in scalars.
PLEAT_HOST_DEVICE constexpr GemmConfig with_stores_for(GemmConfig config, Variant variant) {
  if (config.vector_stores == VectorStores::any && variant.reading != Reading::scalars &&
      variant.role != Role::product) {
    config.vector_stores = variant.reading == Reading::channels ? VectorStores::along_n : VectorStores::along_m;
  }
  return config;
}

}  // namespace pleat::detail
