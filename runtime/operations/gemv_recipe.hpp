// The library's GEMV kernels.
#pragma once

#include <pleat/tensor_operation/algorithm/gemv/kernel.hpp>
#include <pleat/tensor_operation/plan/recipe.hpp>

#include "work.hpp"

namespace pleat::detail {

// A has vectors of Width elements, and so has x unless A is transposed. With Summing, A is the partial sums of earlier
// launches, and there is no x.
template <class T, bool Transposed, int Width, bool Summing = false>
struct GemvRecipe {
  using Work = GemvWork;
  using Element = Choose<Summing, float, T>;

  PLEAT_HOST_DEVICE static constexpr auto kernel(const Work& work) {
    const auto y = unbound<T>(strided(term<"m">(work.m, work.y_increment)));
    const Gemv<decltype(a_of(work)), decltype(x_of(work)), Plain<decltype(y)>> product{a_of(work), x_of(work), y,
                                                                                       work.alpha, work.beta};
    return TiledGemv<Plain<decltype(product)>>(product, {work.threads, work.row_lanes, work.splits},
                                               {nullptr, packed(dim<"split">(work.splits), dim<"m">(work.m))});
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
    kernel.problem.a.data = static_cast<const Element*>(pointers.source);
    if constexpr (!Summing) kernel.problem.x.data = static_cast<const T*>(pointers.filter);
    kernel.problem.y.data = static_cast<T*>(pointers.result);
    kernel.partials.data = static_cast<float*>(pointers.partial_sums);
  }

 private:
  template <class Pointee = const Element, class View>
  PLEAT_HOST_DEVICE static constexpr Tensor<Pointee, View> unbound(const View& view) {
    return {nullptr, view};
  }

  PLEAT_HOST_DEVICE static constexpr auto a_of(const Work& work) {
    const auto leading = with_factor<Width>(work.leading);
    if constexpr (Transposed) {
      return unbound(strided(term<"m">(with_factor<Width>(work.m), 1_c), term<"k">(work.k, leading)));
    } else {
      return unbound(strided(term<"m">(work.m, leading), term<"k">(with_factor<Width>(work.k), 1_c)));
    }
  }

  PLEAT_HOST_DEVICE static constexpr auto x_of([[maybe_unused]] const Work& work) {
    if constexpr (Summing) {
      return Ones{};
    } else if constexpr (Transposed || Width == 1) {
      return unbound(strided(term<"k">(work.k, work.x_increment)));
    } else {
      return unbound(packed(dim<"k">(with_factor<Width>(work.k))));
    }
  }
};

}  // namespace pleat::detail
