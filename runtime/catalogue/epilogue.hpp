// The compiled library's epilogues.
#pragma once

#include <pleat/runtime/types.hpp>
#include <pleat/tensor_operation/algorithm/algorithm.hpp>
#include <pleat/tensor_operation/epilogue/activations.hpp>
#include <pleat/tensor_operation/epilogue/column_cache.hpp>
#include <pleat/utility/divisor.hpp>

namespace pleat::detail {

// AMD's compiler would not inline this as a lambda, and the sums would then go to scratch memory.
template <class Sum, int N, class Change>
PLEAT_DEVICE void each_sum(Array<Sum, N>& sums, const Change& change) {
  PLEAT_UNROLL
  for (int i = 0; i < N; ++i) sums[i] = change(sums[i], i);
}

// These are long or rare, and every kernel has them. So a loop takes the sums a quarter at a time, each in its turn as
// the first.
template <bool WithGates, int N>
PLEAT_DEVICE void activate_in_turns(Array<float, N>& sums, const Fusion& fusion) {
  using namespace activations;
  const Activation activation = fusion.activation;
  constexpr int count = N % 4 == 0 && N >= 16 ? N / 4 : N;
  PLEAT_NO_UNROLL
  for (int turn = 0; turn < N / count; ++turn) {
    Array<float, count> some{};
    each_sum(some, [&](float /*unset*/, int i) { return sums[i]; });
    if (activation == Activation::gelu) each_sum(some, [](float x, int) { return gelu(x); });
    if (activation == Activation::sigmoid) each_sum(some, [](float x, int) { return sigmoid(x); });
    if (WithGates && activation == Activation::mish) each_sum(some, [](float x, int) { return mish(x); });
    if (activation == Activation::tanh_gelu) each_sum(some, [](float x, int) { return tanh_gelu(x); });
    if (activation == Activation::clamp)
      each_sum(some, [&](float x, int) { return clamp(x, fusion.lowest, fusion.highest); });
    each_sum(sums, [&](float /*old*/, int i) {
      return i + count < N ? sums[(i + count) % N] : some[(i + count) % N % count];
    });
  }
}

// The gates are SiLU and Mish.
template <bool WithGates = true, class Sum, int N>
PLEAT_DEVICE void activate(Array<Sum, N>& sums, const Fusion& fusion) {
  using namespace activations;
  const Activation activation = fusion.activation;
  if (activation == Activation::none) return;
  if (activation == Activation::relu) {
    each_sum(sums, [](Sum sum, int) { return sum <= 0 ? 0 : sum; });  // Keeps a NaN.
  } else if constexpr (same<Sum, float>) {
    if (WithGates && activation == Activation::silu) {
      each_sum(sums, [](float x, int) { return silu(x); });
    } else if (activation == Activation::leaky_relu) {
      each_sum(sums, [&](float x, int) { return leaky_relu(x, fusion.slope); });
    } else if (activation == Activation::relu6) {
      each_sum(sums, [](float x, int) { return clamp(x, 0, 6); });
    } else if (activation == Activation::hardswish) {
      each_sum(sums, [](float x, int) { return hardswish(x); });
    } else {
      activate_in_turns<WithGates>(sums, fusion);
    }
  }
}

// As activations::mish(), but four sums share one reciprocal, which takes NVIDIA as long as eight multiplications. That
// adds a few roundings, which a 16-bit result does not show. SiLU would gain nothing by it.
template <int N>
PLEAT_DEVICE void mish_in_fours(Array<float, N>& sums) {
  PLEAT_UNROLL
  for (int first = 0; first < N; first += 4) {
    Array<float, 4> above;
    Array<float, 4> below;
    PLEAT_UNROLL
    for (int i = 0; i < 4; ++i) {
      const float e = fast_exp2(sums[first + i] * log2_of_e);
      // The bound keeps the product of four finite, and a NaN from its neighbours.
      above[i] = e * (e + 2) < 0x1p30F ? e * (e + 2) : 0x1p30F;
      below[i] = above[i] + 2;
    }
    const Array<float, 2> pairs{below[0] * below[1], below[2] * below[3]};
    const float of_all = fast_reciprocal(pairs[0] * pairs[1]);
    PLEAT_UNROLL
    for (int i = 0; i < 4; ++i) sums[first + i] *= above[i] * (below[i ^ 1] * (pairs[1 - i / 2] * of_all));
  }
}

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
    if (fusion.alpha != 1) each_sum(sums, [&](Sum sum, int) { return scaled(sum, static_cast<Sum>(fusion.alpha), 0); });
    if constexpr (same<Sum, float>) {
      if (fusion.scale_and_shift) {
        const auto factors = reader.read(scale);
        each_sum(sums, [&](float sum, int i) { return sum * factors[i]; });
        add(sums, reader.read(shift), 1);
      }
    }
    if (fusion.bias) add(sums, reader.read(bias), 1);
    add_residual(sums, reader);
    activate(sums, fusion);
  }

  // The same in two steps, for a ColumnCache. `column` has the bias, the scale and the shift.
  [[nodiscard]] PLEAT_DEVICE MultiplyAdd fold(const Array<float, tensors>& column) const
    requires(repeats_down_the_rows<typename Bias::View>())
  {
    return {fusion.scale_and_shift ? fusion.alpha * column[1] : fusion.alpha, column[0] + column[2]};
  }

  template <int N, class Reader, class Round>
  PLEAT_DEVICE void finish(Array<float, N>& sums, const Reader& reader, const Round& round) const {
    add_residual(sums, reader);
    // With no branch between them, a ReLU becomes part of the instruction that rounds.
    if (fusion.activation == Activation::relu) {
      activate(sums, fusion);
      return round(sums);
    }
    if (fusion.activation == Activation::silu) {
      activate(sums, fusion);
      return round(sums);
    }
    if (fusion.activation == Activation::mish) {
      mish_in_fours(sums);
    } else {
      activate<false>(sums, fusion);
    }
    round(sums);
  }

  template <int N, class Reader>
  PLEAT_DEVICE void add_residual(Array<Sum, N>& sums, const Reader& reader) const {
    if (residual != nullptr) add(sums, reader.read_like_output(residual), static_cast<Sum>(fusion.beta));
  }

 private:
  template <int N, class Values>
  PLEAT_DEVICE static void add(Array<Sum, N>& sums, const Values& values, Sum factor) {
    each_sum(sums, [&](Sum sum, int i) { return scaled(convert<Sum>(values[i]), factor, sum); });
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
