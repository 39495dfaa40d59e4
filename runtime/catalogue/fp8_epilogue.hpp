// The compiled library's epilogue for fp8 operands, in convolutions and GEMMs.
#pragma once

#include "any_result.hpp"
#include "epilogue.hpp"

namespace pleat::detail {

// A Fusion with its scales. It also rounds, since only it knows the result's type. The tensors that it does without
// have no data.
template <class Bias, class Factors>
struct Fp8Epilogue {
  static constexpr int tensors = 4;
  Fusion fusion;
  DataType result_type;
  const AnyResult* residual;
  ScaleOperands whole;  // The scales that are one for a tensor.
  Bias bias;
  Factors filter_scale;
  Factors scale;
  Factors shift;

  PLEAT_CALLS_ITS_CALLER
  template <class Builder>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto seen_through(const Builder& builder) const {
    return Fp8Epilogue<decltype(builder(bias)), decltype(builder(scale))>{
        fusion, result_type, residual, whole, builder(bias), builder(filter_scale), builder(scale), builder(shift)};
  }

  PLEAT_HOST_DEVICE void bind(const Pointers& pointers) {
    const Scales& scales = fusion.scales;
    if (scales.input == Scale::tensor) whole.input = pointers.input_scale;
    if (scales.filter == Scale::tensor) whole.filter = pointers.filter_scale;
    if (scales.filter == Scale::channel) filter_scale.data = pointers.filter_scale;
    if (scales.result == Scale::tensor) whole.result = pointers.result_scale;
    if (fusion.beta != 0) residual = static_cast<const AnyResult*>(pointers.residual);
    if (fusion.bias) bias.data = static_cast<const AnyResult*>(pointers.bias);
    if (!fusion.scale_and_shift) return;
    scale.data = pointers.scale;
    shift.data = pointers.shift;
  }

  [[nodiscard]] PLEAT_HOST_DEVICE static constexpr bool is_identity() { return false; }

  template <int N, class Reader>
  PLEAT_DEVICE void apply(Array<float, N>& sums, const Reader& reader) const {
    // One test passes over all the others.
    if (changes_sums()) change(sums, reader);
    encode(sums, result_type);
  }

  // The same in two steps, for a ColumnCache. `column` has the bias, the filter's scale, the scale and the shift.
  [[nodiscard]] PLEAT_DEVICE MultiplyAdd fold(const Array<float, tensors>& column) const
    requires(repeats_down_the_rows<typename Bias::View>())
  {
    Array<float, 1> own_bias{column[0]};
    decode(own_bias, bias_type());
    return {
        factor() * (fusion.scales.filter == Scale::channel ? column[1] : 1) * (fusion.scale_and_shift ? column[2] : 1),
        own_bias[0] + column[3]};
  }

  template <int N, class Reader, class Round>
  PLEAT_DEVICE void finish(Array<float, N>& sums, const Reader& reader, const Round& round) const {
    if (residual != nullptr || fusion.activation != Activation::none || whole.result != nullptr) end(sums, reader);
    encode(sums, result_type);
    round(sums);
  }

 private:
  [[nodiscard]] PLEAT_DEVICE bool changes_sums() const {
    const Scales& scales = fusion.scales;
    return fusion.alpha != 1 || residual != nullptr || fusion.bias || fusion.scale_and_shift ||
           fusion.activation != Activation::none || scales.input != Scale::none || scales.filter != Scale::none ||
           scales.result != Scale::none;
  }

  template <int N, class Reader>
  PLEAT_DEVICE void change(Array<float, N>& sums, const Reader& reader) const {
    const float first = factor();
    each_sum(sums, [&](float sum, int) { return sum * first; });
    if (fusion.scales.filter == Scale::channel) multiply(sums, reader.read(filter_scale));
    if (fusion.scale_and_shift) {
      multiply(sums, reader.read(scale));
      const auto shifts = reader.read(shift);
      each_sum(sums, [&](float sum, int i) { return sum + shifts[i]; });
    }
    if (fusion.bias) add(sums, reader.read(bias), bias_type(), 1);
    end(sums, reader);
  }

  template <int N, class Reader>
  PLEAT_DEVICE void end(Array<float, N>& sums, const Reader& reader) const {
    if (residual != nullptr) add(sums, reader.read_like_output(residual), result_type, fusion.beta);
    activate(sums, fusion);
    if (whole.result == nullptr) return;
    const float last = value_or_one(whole.result);
    each_sum(sums, [&](float sum, int) { return sum * last; });
  }

  [[nodiscard]] PLEAT_DEVICE DataType bias_type() const {
    return result_type == DataType::bf16 ? DataType::bf16 : DataType::fp16;
  }
  [[nodiscard]] PLEAT_DEVICE float factor() const {
    return fusion.alpha * value_or_one(whole.input) * value_or_one(whole.filter);
  }

  PLEAT_DEVICE static float value_or_one(const float* value) {
    return value == nullptr ? 1 : global_load<1>(Buffer<const float>{value, 1}, 0, true)[0];
  }

  template <int N, class Values>
  PLEAT_DEVICE static void multiply(Array<float, N>& sums, const Values& factors) {
    each_sum(sums, [&](float sum, int i) { return sum * factors[i]; });
  }

  template <int N, class Values>
  PLEAT_DEVICE static void add(Array<float, N>& sums, const Values& encoded, DataType type, float factor) {
    Array<float, N> values;
    PLEAT_UNROLL
    for (int i = 0; i < N; ++i) values[i] = convert<float>(encoded[i]);
    decode(values, type);
    each_sum(sums, [&](float sum, int i) { return values[i] * factor + sum; });
  }
};

// `channels` is the view of a tensor that has one element for each channel.
template <class View>
constexpr auto fp8_epilogue(const Fusion& fusion, DataType result_type, const View& channels) {
  const Tensor<const float, View> factors{nullptr, channels};
  return Fp8Epilogue<Tensor<const AnyResult, View>, Tensor<const float, View>>{
      fusion, result_type, nullptr, {}, {nullptr, channels}, factors, factors, factors};
}

}  // namespace pleat::detail
