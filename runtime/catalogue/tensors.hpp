// The compiled library's tensors: strides describe them all, and a Fusion describes the epilogue.
#pragma once

#include <pleat/tensor_operation/plan/recipe.hpp>

#include "fp8_epilogue.hpp"
#include "norm_epilogue.hpp"
#include "prologue.hpp"

namespace pleat::detail {

template <class T>
struct LibraryTensors {
  Fusion fusion;
  LibraryMap map{};
  LibraryGate gate{};

  template <Promise P>
  [[nodiscard]] constexpr auto problem([[maybe_unused]] const Task& task) const {
    using Result = ResultOf<T>;
    const auto with = [&](const auto& epilogue) {
      return problem_of<P>(task, source<P>(task), Strided<T>{}, Strided<Result>{}, epilogue);
    };
    if constexpr (P.role == Role::correlation) {
      const auto epilogue = library_epilogue<Result>(
          fusion, packed(dim<"c">(number<Choose<P.wide, int64, int>>(task.groups * task.filters))));
      if constexpr (P.norm) {
        return with(
            NormEpilogue<T, Plain<decltype(epilogue)>>{epilogue, gate.norm<T>(task.tallied_images, task.filters)});
      } else {
        return with(epilogue);
      }
    } else if constexpr (P.role == Role::product) {
      return with(Scaling<Result>{fusion.alpha, fusion.beta, nullptr});
    } else {
      return with(NoEpilogue{});
    }
  }

  template <Promise P>
  [[nodiscard]] constexpr auto source([[maybe_unused]] const Task& task) const {
    if constexpr (P.maps) {
      return map.applied_to(
          unbound<const T>(activations_view<int, Promised<>>(task, Side::source(), LastAxes<P.rank>{})), task);
    } else {
      return Strided<T>{};
    }
  }
};

template <Float8 T>
struct LibraryTensors<T> {
  Fusion fusion;
  LibraryMap map{};  // No kernel of theirs has these two.
  LibraryGate gate{};

  template <Promise P>
  [[nodiscard]] constexpr auto problem(const Task& task) const {
    using Index = Choose<P.wide, int64, int>;
    const auto with = [&](const auto& result, const auto& channels) {
      return problem_of<P>(task, Strided<T>{}, Strided<T>{},
                           AnyResultTensor<Plain<decltype(result)>>{{nullptr, result}, task.result_bytes == 1},
                           fp8_epilogue(fusion, task.result_type, channels));
    };
    if constexpr (P.role == Role::product) {
      return with(Matrices::c(task).view<Index>(), packed(dim<"column">(number<Index>(task.filters)))
                                                       .template broadcast<"row">(number<Index>(task.batch))
                                                       .template broadcast<"batch">(number<Index>(task.groups))
                                                       .template reorder<"batch", "row", "column">());
    } else {
      return with(activations_view<Index, Promised<>>(task, Side::target(), LastAxes<P.rank>{}),
                  packed(dim<"c">(number<Index>(task.groups * task.filters))));
    }
  }
};

}  // namespace pleat::detail
