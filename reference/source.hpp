// Where a tensor's values come from.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <utility>
#include <vector>

#include "generator.hpp"

namespace pleat::reference {

// A generator or a stored array, indexed in logical order. Copies share the array.
class Source {
 public:
  Source() = default;
  explicit Source(Generator generator) : generator_(generator) {}
  explicit Source(std::vector<double> values) : stored_(std::make_shared<std::vector<double>>(std::move(values))) {}

  double operator[](std::int64_t index) const {
    return computed_ ? computed_(index) : stored_ ? (*stored_)[index] : generator_(index);
  }

  // Its values are computed from this one's, and so count as being of the same pattern.
  [[nodiscard]] Source replaced_by(std::function<double(std::int64_t)> values) const {
    Source replaced = *this;
    replaced.computed_ = std::move(values);
    return replaced;
  }

  // Null if the values are generated.
  [[nodiscard]] const std::vector<double>* stored() const { return stored_.get(); }
  [[nodiscard]] const Generator& generator() const { return generator_; }

 private:
  Generator generator_;
  std::shared_ptr<const std::vector<double>> stored_;
  std::function<double(std::int64_t)> computed_;
};

// All that any direction reads.
struct Sources {
  Source input;
  Source filter;
  Source output_gradient;
  Source bias;
  Source residual;
  Source joined_input{};
  Source prologue_scale{};
  Source prologue_shift{};
  Source norm_input{};
  Source norm_scale{};
  Source norm_shift{};
  // fp8's. These are powers of two, which add no rounding.
  Source input_scale{std::vector{0.5}};
  Source filter_scale{Generator{Pattern::exact, Number::fp32, 9000017}};
  Source result_scale{std::vector{0.125}};

  // What they make of a sum of this channel, and then of its activation.
  [[nodiscard]] double scale_of_sum(const Scales& scales, std::int64_t channel) const {
    return (scales.input == Scale::none ? 1 : input_scale[0]) *
           (scales.filter == Scale::none ? 1 : filter_scale[scales.filter == Scale::channel ? channel : 0]);
  }
  [[nodiscard]] double scale_of_result(const Scales& scales) const {
    return scales.result == Scale::none ? 1 : result_scale[0];
  }
};

inline Sources generated(Pattern pattern, DataType type, std::optional<DataType> result_type = {}) {
  const Number operand = operand_number(type);
  const Number output = output_number(type, result_type);
  return {.input = Source(Generator{pattern, operand, 1000}),
          .filter = Source(Generator{pattern, operand, 2000003}),
          .output_gradient = Source(Generator{pattern, output, 4000037}),
          .bias = Source(Generator{pattern, bias_number(type, result_type), 6000011}),
          .residual = Source(Generator{pattern, output, 8000009}),
          .joined_input = Source(Generator{pattern, operand, 10000019}),
          .prologue_scale = Source(Generator{pattern, Number::fp32, 12000017}),
          .prologue_shift = Source(Generator{pattern, Number::fp32, 14000029}),
          .norm_input = Source(Generator{pattern, output, 16000057}),
          .norm_scale = Source(Generator{pattern, Number::fp32, 18000041}),
          .norm_shift = Source(Generator{pattern, Number::fp32, 20000003})};
}

}  // namespace pleat::reference
