// A result by its definition, element by element, in float64.
#pragma once

#include <cstdint>
#include <functional>
#include <pleat/runtime/convolution.hpp>
#include <vector>

#include "source.hpp"

namespace pleat::reference {

// A sum of products, with what is needed to say how far from it a kernel's may lie.
struct Sum {
  double value = 0;
  double squares = 0;
  std::int64_t terms = 0;

  void add(double term) {
    value += term;
    squares += term * term;
    ++terms;
  }
};

// One element of a result, before the activation: scale * sum + residual + bias.
struct Element {
  Sum sum;
  double scale = 1;
  double residual = 0;
  double bias = 0;
  // Of a gradient whose element was repeated: the sum's share from each repeat. Each may be rounded before it is added.
  std::vector<Sum> shares{};

  [[nodiscard]] double value() const { return scale * sum.value + residual + bias; }
};

double activate(const Fusion& fusion, double x);

// A factor for a result that is already rounded.
struct Derivative {
  double value = 1;
  double margin = 0;
  bool stops = false;  // The product is 0, even with a NaN.
};

// All that a check needs to know of an operation. Indices count in logical order.
struct Computation {
  Shape shape;                    // Of the result.
  std::int64_t reduction_length;  // No element sums more terms than this.
  DataType type;
  Math math;
  Fusion fusion;  // For its activation.
  Sources sources;
  std::function<Element(std::int64_t index)> element;
  std::optional<DataType> result_type{};
  double result_scale = 1;               // It follows the activation, and is positive.
  bool adds_taps = false;                // Taps that meet the same element may be added up, and rounded to the type.
  std::optional<Activation> prologue{};  // If the input was mapped in fp32 and rounded: the activation in that.
  bool fp32_result = false;
  std::function<Derivative(std::int64_t index)> gate{};

  [[nodiscard]] Number result_number() const { return fp32_result ? Number::fp32 : output_number(type, result_type); }
};

}  // namespace pleat::reference
