// The compiled library's epilogues.
#pragma once

#include <pleat/runtime/types.hpp>
#include <pleat/tensor_operation/epilogue/functor.hpp>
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
  float alpha;
  float beta;
  const T* residual;

  template <class Builder>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Scaling seen_through(const Builder& /*builder*/) const {
    return *this;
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

// activation(alpha * sum + beta * residual + bias). The bias has no data, or the residual is null, where there is none.
template <class T, class Bias>
struct LibraryEpilogue {
  using Sum = Accumulator<T>;
  Sum alpha;
  Sum beta;
  const T* residual;
  Bias bias;
  Activation activation;

  template <class Builder>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto seen_through(const Builder& builder) const {
    return LibraryEpilogue<T, decltype(builder(bias))>{alpha, beta, residual, builder(bias), activation};
  }

  [[nodiscard]] PLEAT_HOST_DEVICE bool is_identity() const {
    return alpha == 1 && residual == nullptr && bias.data == nullptr && activation == Activation::none;
  }

  template <int N, class Reader>
  PLEAT_DEVICE void apply(Array<Sum, N>& sums, const Reader& reader) const {
    const auto each = [&](auto change) {
      PLEAT_UNROLL
      for (int i = 0; i < N; ++i) sums[i] = change(sums[i], i);
    };
    each([&](Sum sum, int) { return scaled(sum, alpha, 0); });
    if (residual != nullptr) {
      const auto values = reader.read_like_output(residual);
      each([&](Sum sum, int i) { return scaled(convert<Sum>(values[i]), beta, sum); });
    }
    if (bias.data != nullptr) {
      const auto values = reader.read(bias);
      each([&](Sum sum, int i) { return scaled(convert<Sum>(values[i]), 1, sum); });
    }
    if (activation == Activation::relu) each([](Sum sum, int) { return sum < 0 ? 0 : sum; });  // Keeps a NaN.
    if constexpr (same<Sum, float>) {
      if (activation == Activation::relu6) each([](float sum, int) { return sum < 0 ? 0 : sum > 6 ? 6 : sum; });
      if (activation == Activation::gelu) each([](float sum, int) { return gelu(sum); });
      if (activation == Activation::silu) each([](float sum, int) { return silu(sum); });
    }
  }

 private:
  PLEAT_DEVICE static Sum scaled(Sum x, Sum factor, Sum addend) {
    if constexpr (same<Sum, int32>) {
      return multiply_add(addend, x, factor);
    } else {
      return x * factor + addend;
    }
  }
};

}  // namespace pleat::detail
