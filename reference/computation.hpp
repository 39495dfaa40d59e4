// A result by its definition, element by element, in float64.
#pragma once

#include <cstdint>
#include <functional>
#include <pleat/runtime/convolution.hpp>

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

  [[nodiscard]] double value() const { return scale * sum.value + residual + bias; }
};

double activate(Activation activation, double x);

// All that a check needs to know of an operation. Indices count in logical order.
struct Computation {
  Shape shape;                    // Of the result.
  std::int64_t reduction_length;  // No element sums more terms than this.
  DataType type;
  Math math;
  Activation activation;
  Sources sources;
  std::function<Element(std::int64_t index)> element;
};

}  // namespace pleat::reference
