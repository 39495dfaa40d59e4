// The compiled library's tensors: strides describe them all, and a Fusion describes the epilogue.
#pragma once

#include <pleat/tensor_operation/plan/recipe.hpp>

#include "epilogue.hpp"

namespace pleat::detail {

template <class T>
struct LibraryTensors {
  Fusion fusion;

  template <Promise P>
  [[nodiscard]] constexpr auto problem([[maybe_unused]] const Task& task) const {
    using Result = ResultOf<T>;
    const auto with = [&](const auto& epilogue) {
      return problem_of<P>(task, Strided<T>{}, Strided<T>{}, Strided<Result>{}, epilogue);
    };
    if constexpr (P.role == Role::correlation) {
      return with(library_epilogue<Result>(
          fusion, packed(dim<"c">(number<Choose<P.wide, int64, int>>(task.groups * task.filters)))));
    } else if constexpr (P.role == Role::product) {
      return with(Scaling<Result>{fusion.alpha, fusion.beta, nullptr});
    } else {
      return with(NoEpilogue{});
    }
  }
};

}  // namespace pleat::detail
