// The compiled library's epilogue for the kernels that take a norm's sums.
#pragma once

#include <pleat/tensor_operation/epilogue/norm_sums.hpp>

#include "epilogue.hpp"

namespace pleat::detail {

// Takes a gradient back through a norm's activation.
struct LibraryGate {
  Activation activation = Activation::none;
  float slope = 0;

  // Each is a loop of its own in a kernel.
  static constexpr bool has(Activation activation) {
    return activation == Activation::none || activation == Activation::relu || activation == Activation::leaky_relu ||
           activation == Activation::silu;
  }

  template <class T, class Use>
  PLEAT_DEVICE void settled(const Use& use) const {
    if (activation == Activation::relu) return use([](float gradient, float x) { return x <= 0 ? 0 : gradient; });
    if (activation == Activation::silu)
      return use([](float gradient, float x) { return rounded<T>(gradient * activations::derivative_of_silu(x)); });
    const float factor = activation == Activation::none ? 1 : slope;
    use([factor](float gradient, float x) { return x > 0 ? gradient : rounded<T>(gradient * factor); });
  }

  template <class T>
  PLEAT_DEVICE static float rounded(float x) {
    return convert<float>(convert<T>(x));
  }

  template <class T>
  [[nodiscard]] constexpr Norm<T, LibraryGate> norm(int64 images, int64 channels) const {
    return {*this, {nullptr, Norm<T, LibraryGate>::view_of(images, channels)}};
  }
};

// A LibraryEpilogue whose own activation is none.
template <class T, class Linear>
struct NormEpilogue : Linear {
  Norm<T, LibraryGate> norm;

  PLEAT_CALLS_ITS_CALLER
  template <class Builder>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto seen_through(const Builder& builder) const {
    return NormEpilogue<T, decltype(Linear::seen_through(builder))>{Linear::seen_through(builder), norm};
  }

  PLEAT_HOST_DEVICE void bind(const Pointers& pointers) {
    Linear::bind(pointers);
    norm.bind(pointers);
  }

  template <int N, class Reader, class Round>
  PLEAT_DEVICE void finish(Array<float, N>& sums, const Reader& reader, const Round& round) const {
    this->add_residual(sums, reader);
    round(sums);
  }
};

}  // namespace pleat::detail
