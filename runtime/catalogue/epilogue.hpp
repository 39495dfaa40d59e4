// The compiled library's epilogues.
#pragma once

#include <pleat/runtime/types.hpp>
#include <pleat/tensor_operation/algorithm/algorithm.hpp>
#include <pleat/utility/arch/primitives.hpp>
#include <pleat/utility/divisor.hpp>

namespace pleat::detail {

// x times the normal distribution at x. The tail is Abramowitz and Stegun's 7.1.26, good to 1e-7.
PLEAT_DEVICE float gelu(float x) {
  const float t = fast_reciprocal(1 + 0.23164189F * (x < 0 ? -x : x));
  const float series =
      t * (0.127414796F + t * (-0.142248368F + t * (0.7107068705F + t * (-0.7265760135F + t * 0.5307027145F))));
  const float tail = series * fast_exp(-0.5F * x * x);
  return x * (x < 0 ? tail : 1 - tail);
}

PLEAT_DEVICE float silu(float x) { return x * fast_reciprocal(1 + fast_exp(-x)); }

// alpha * sum + beta * residual. The residual is null where there is none.
template <class T>
struct Scaling {
  static constexpr int tensors = 0;
  float alpha;
  float beta;
  const T* residual;

  template <class Builder>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Scaling seen_through(const Builder& /*builder*/) const {
    return *this;
  }

  // What the fusion does without stays null, which a run-time compiler then knows.
  PLEAT_HOST_DEVICE void bind(const Pointers& pointers) {
    if (beta != 0) residual = static_cast<const T*>(pointers.residual);
  }

  [[nodiscard]] PLEAT_HOST_DEVICE bool is_identity() const { return alpha == 1 && residual == nullptr; }

  template <int N, class Reader>
  PLEAT_DEVICE void apply(Array<float, N>& sums, const Reader& reader) const {
    PLEAT_UNROLL
    for (int i = 0; i < N; ++i) sums[i] *= alpha;
    if (residual == nullptr) return;
    const auto values = reader.read_like_output(residual);
    PLEAT_UNROLL
    for (int i = 0; i < N; ++i) sums[i] += beta * convert<float>(values[i]);
  }
};

// What a Fusion asks for. The tensors that it does without have no data.
template <class T, class Bias, class Norm>
struct LibraryEpilogue {
  using Sum = Accumulator<T>;
  static constexpr int tensors = 3;
  Fusion fusion;
  const T* residual;
  Bias bias;
  Norm scale;
  Norm shift;

  PLEAT_CALLS_ITS_CALLER
  template <class Builder>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto seen_through(const Builder& builder) const {
    return LibraryEpilogue<T, decltype(builder(bias)), decltype(builder(scale))>{fusion, residual, builder(bias),
                                                                                 builder(scale), builder(shift)};
  }

  PLEAT_HOST_DEVICE void bind(const Pointers& pointers) {
    if (fusion.beta != 0) residual = static_cast<const T*>(pointers.residual);
    if (fusion.bias) bias.data = static_cast<const T*>(pointers.bias);
    if (!fusion.scale_and_shift) return;
    scale.data = pointers.scale;
    shift.data = pointers.shift;
  }

  [[nodiscard]] PLEAT_HOST_DEVICE bool is_identity() const {
    return fusion.alpha == 1 && residual == nullptr && !fusion.bias && !fusion.scale_and_shift &&
           fusion.activation == Activation::none;
  }

  template <int N, class Reader>
  PLEAT_DEVICE void apply(Array<Sum, N>& sums, const Reader& reader) const {
    if (fusion.alpha != 1) each(sums, [&](Sum sum, int) { return scaled(sum, static_cast<Sum>(fusion.alpha), 0); });
    if constexpr (same<Sum, float>) {
      if (fusion.scale_and_shift) {
        const auto factors = reader.read(scale);
        each(sums, [&](float sum, int i) { return sum * factors[i]; });
        add(sums, reader.read(shift), 1);
      }
    }
    if (residual != nullptr) add(sums, reader.read_like_output(residual), static_cast<Sum>(fusion.beta));
    if (fusion.bias) add(sums, reader.read(bias), 1);

    const Activation activation = fusion.activation;
    if (activation == Activation::relu) each(sums, [](Sum sum, int) { return sum < 0 ? 0 : sum; });  // Keeps a NaN.
    if constexpr (same<Sum, float>) {
      if (activation == Activation::relu6) each(sums, [](float sum, int) { return sum < 0 ? 0 : sum > 6 ? 6 : sum; });
      if (activation == Activation::gelu) each(sums, [](float sum, int) { return gelu(sum); });
      if (activation == Activation::silu) each(sums, [](float sum, int) { return silu(sum); });
    }
  }

 private:
  // AMD's compiler would not inline these as lambdas, and the sums would then go to scratch memory.
  template <int N, class Change>
  PLEAT_DEVICE static void each(Array<Sum, N>& sums, const Change& change) {
    PLEAT_UNROLL
    for (int i = 0; i < N; ++i) sums[i] = change(sums[i], i);
  }

  template <int N, class Values>
  PLEAT_DEVICE static void add(Array<Sum, N>& sums, const Values& values, Sum factor) {
    each(sums, [&](Sum sum, int i) { return scaled(convert<Sum>(values[i]), factor, sum); });
  }

  PLEAT_DEVICE static Sum scaled(Sum x, Sum factor, Sum addend) {
    if constexpr (same<Sum, int32>) {
      return multiply_add(addend, x, factor);
    } else {
      return x * factor + addend;
    }
  }
};

// `channels` is a view with the one dimension "c".
template <class T, class View>
PLEAT_HOST_DEVICE constexpr auto library_epilogue(const Fusion& fusion, const View& channels) {
  return LibraryEpilogue<T, Tensor<const T, View>, Tensor<const float, View>>{
      fusion, nullptr, {nullptr, channels}, {nullptr, channels}, {nullptr, channels}};
}

}  // namespace pleat::detail
