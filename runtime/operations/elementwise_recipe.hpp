// The library's elementwise kernels. The function is a switch at run time, which costs nothing beside the memory.
#pragma once

#include <pleat/tensor_operation/algorithm/map/kernel.hpp>
#include <pleat/tensor_operation/plan/recipe.hpp>

#include "../catalogue/epilogue.hpp"
#include "work.hpp"

namespace pleat::detail {

struct BuiltInFunction {
  Function function;
  bool swapped;

  template <template <class> class Output, class A, class B>
  [[nodiscard]] PLEAT_DEVICE Output<float> apply(const A& as, const B& bs) const {
    const auto each = [&](auto of) {
      Output<float> results{};
      PLEAT_UNROLL
      for (int i = 0; i < results.vector_count; ++i) results.set(i, of(convert<float>(as[i]), convert<float>(bs[i])));
      return results;
    };
    switch (function) {
      case Function::copy:
        break;
      case Function::negate:
        return each([](float a, float) { return -a; });
      case Function::absolute:
        return each([](float a, float) { return bit_cast<float>(bit_cast<uint32>(a) & 0x7fffffffU); });
      case Function::relu:
        return each([](float a, float) { return a < 0 ? 0 : a; });
      case Function::gelu:
        return each([](float a, float) { return activations::gelu(a); });
      case Function::silu:
        return each([](float a, float) { return activations::silu(a); });
      case Function::add:
        return each([](float a, float b) { return a + b; });
      case Function::subtract:
        return each([&](float a, float b) { return swapped ? b - a : a - b; });
      case Function::multiply:
        return each([](float a, float b) { return a * b; });
      case Function::divide:
        return each([&](float a, float b) { return (swapped ? b : a) / (swapped ? a : b); });
      case Function::minimum:
        return each([](float a, float b) { return a < b || a != a ? a : b; });
      case Function::maximum:
        return each([](float a, float b) { return a > b || a != a ? a : b; });
    }
    return each([](float a, float) { return a; });
  }
};

// Contiguous tensors have vectors of Width elements.
template <class T, Contiguous Layout, int Width>
struct ElementwiseRecipe {
  using Work = ElementwiseWork;

  PLEAT_HOST_DEVICE static constexpr auto kernel(const Work& work) {
    constexpr int last = Layout == Contiguous::none ? -1 : 4;
    const auto result = described<T, last>(work.lengths, work.result);
    if constexpr (Layout == Contiguous::transposed) {
      return kernel_of(work, Unchanged{}, result, described<const T, 3>(work.lengths, work.a));
    } else {
      // An empty b reads as zeros, and touches no memory.
      Array<int, Work::rank> b_lengths = work.lengths;
      if (!is_binary(work.function)) b_lengths[0] = 0;
      return kernel_of(work, BuiltInFunction{work.function, work.swapped}, result,
                       described<const T, last>(work.lengths, work.a),
                       described<const T, (Layout == Contiguous::all ? last : -1)>(b_lengths, work.b));
    }
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
    auto& inputs = kernel.problem.inputs;
    auto a = get<0>(inputs);
    a.data = static_cast<const T*>(pointers.source);
    if constexpr (Layout == Contiguous::transposed) {
      inputs = tuple(a);
    } else {
      auto b = get<1>(inputs);
      b.data = static_cast<const T*>(pointers.filter);
      inputs = tuple(a, b);
    }
    kernel.problem.result.data = static_cast<T*>(pointers.result);
  }

 private:
  template <class Map, class Result, class... Inputs>
  PLEAT_HOST_DEVICE static constexpr auto kernel_of(const Work& work, const Map& map, const Result& result,
                                                    const Inputs&... inputs) {
    return MapElements<Mapping<Map, Result, Inputs...>>({map, result, tuple(inputs...)}, work.threads);
  }

  // Along is the contiguous dimension, or -1.
  template <class Element, int Along>
  PLEAT_HOST_DEVICE static constexpr auto described(const Array<int, Work::rank>& lengths,
                                                    const Array<int, Work::rank>& strides) {
    const auto view = strided(term_at<Along, 0>(lengths, strides), term_at<Along, 1>(lengths, strides),
                              term_at<Along, 2>(lengths, strides), term_at<Along, 3>(lengths, strides),
                              term_at<Along, 4>(lengths, strides));
    return Tensor<Element, Plain<decltype(view)>>{nullptr, view};
  }

  template <int Along, int P>
  PLEAT_HOST_DEVICE static constexpr auto term_at(const Array<int, Work::rank>& lengths,
                                                  [[maybe_unused]] const Array<int, Work::rank>& strides) {
    constexpr int factor = Along < 0 ? 1 : Width;
    if constexpr (P == Along) {
      return term<Label<'a' + P>::name>(with_factor<factor>(lengths[P]), 1_c);
    } else {
      return term<Label<'a' + P>::name>(lengths[P], with_factor<factor>(strides[P]));
    }
  }
};

}  // namespace pleat::detail
