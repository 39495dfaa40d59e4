// The recipes of the direct kernels, and of those that pack their filters and add their shares.
#pragma once

#include <pleat/tensor_operation/kernel/direct_correlation.hpp>
#include <pleat/tensor_operation/kernel/direct_weight_gradient.hpp>

#include "../launch/recipe.hpp"
#include "views.hpp"

namespace pleat::detail {

struct RecipeOfWork {
  using Work = detail::Work;

  template <class Kernel>
  PLEAT_HOST_DEVICE static constexpr LaunchShape shape(const Work& /*work*/, const Kernel& kernel) {
    return {kernel.blocks(), Kernel::threads};
  }
};

// With vectors, a correlation reads a packed filter.
template <class T, GemmConfig Tiling, Variant V, bool Depthwise>
struct DirectRecipe : RecipeOfWork {
  static constexpr DirectConfig config = direct_config(Tiling, V, Depthwise);
  static constexpr int width = V.reading == Reading::channels ? V.vector_bytes / sizeof(T) : 1;

  PLEAT_HOST_DEVICE static constexpr auto kernel(const Work& work) {
    const Task task = in_strips(work.task);
    const DirectSchedule schedule = direct_schedule(work.schedule);
    if constexpr (V.role == Role::weight_gradient) {
      const auto shares =
          gradient_shares<Depthwise, width>(nullptr, filter_lengths(task), schedule.workers * schedule.splits);
      return direct_weight_gradient<config>(direct_problem_of<width, T, const T>(task, shares), schedule);
    } else {
      const auto channels = packed(dim<"c">(static_cast<int>(task.groups * task.filters)));
      return direct_correlation<config>(direct_problem_of<width, T, T>(task, filter(task)),
                                        library_epilogue<T>(work.fusion, channels), schedule);
    }
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Work& /*work*/, const Pointers& pointers) {
    auto& problem = kernel.problem;
    problem.source.data = static_cast<const T*>(pointers.source);
    if constexpr (V.role == Role::weight_gradient) {
      problem.target.data = static_cast<const T*>(pointers.filter);
      problem.filter.data = static_cast<float*>(pointers.partial_sums);
    } else {
      problem.filter.data = static_cast<const T*>(pointers.filter);
      problem.target.data = static_cast<T*>(pointers.result);
      kernel.epilogue.bind(pointers);
    }
  }

 private:
  PLEAT_HOST_DEVICE static constexpr auto filter(const Task& task) {
    if constexpr (V.any_filter) {
      return direct_filter<const T>(task);
    } else {
      return packed_filter<Depthwise, width>(static_cast<const T*>(nullptr), filter_lengths(task), 1_c);
    }
  }
};

template <class T, GemmConfig Tiling, Variant V>
struct DepthwiseRecipe : DirectRecipe<T, Tiling, V, true> {};

template <class T, GemmConfig Tiling, Variant V>
struct GroupedRecipe : DirectRecipe<T, Tiling, V, false> {};

template <class T>
struct PackColumnsRecipe : RecipeOfWork {
  PLEAT_HOST_DEVICE static constexpr auto kernel(const Work& work) {
    const auto from = columns_last(direct_filter<const T>(in_strips(work.task)));
    return copy_elements(from, tensor(static_cast<T*>(nullptr), packed(dim<"element">(from.view.lengths()[0]))));
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Work& /*work*/, const Pointers& pointers) {
    kernel.from.data = static_cast<const T*>(pointers.filter);
    kernel.to.data = static_cast<T*>(pointers.result);
  }
};

template <class T>
struct AddSharesRecipe : RecipeOfWork {
  PLEAT_HOST_DEVICE static constexpr auto kernel(const Work& work) {
    const auto totals = columns_last(direct_filter<T>(in_strips(work.task)));
    const DirectSchedule schedule = direct_schedule(work.schedule);
    const bool vectors = work.schedule.block_size > 1;
    return add_shares(share_matrix(nullptr, vectors, totals.view.lengths()[0], schedule.workers * schedule.splits),
                      totals);
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Work& /*work*/, const Pointers& pointers) {
    kernel.shares.data = static_cast<const float*>(pointers.partial_sums);
    kernel.totals.data = static_cast<T*>(pointers.result);
  }
};

}  // namespace pleat::detail
