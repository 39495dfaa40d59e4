#include "operations.hpp"

#include <cmath>

namespace pleat::reference {
namespace {

using std::int64_t;

// The index in an input of the result's element.
int64_t broadcast_index(int64_t index, const Shape& result, const Shape& input) {
  int64_t found = 0;
  int64_t place = 1;
  for (std::size_t i = 1; i <= input.size(); ++i) {
    const int64_t length = result[result.size() - i];
    if (input[input.size() - i] != 1) found += index % length * place;
    place *= input[input.size() - i];
    index /= length;
  }
  return found;
}

double of_two(Function function, double a, double b) {
  if (function == Function::add) return a + b;
  if (function == Function::subtract) return a - b;
  if (function == Function::multiply) return a * b;
  if (function == Function::divide) return a / b;
  if (std::isnan(a) || std::isnan(b)) return std::nan("");
  return function == Function::minimum ? std::fmin(a, b) : std::fmax(a, b);
}

}  // namespace

Computation define(const MatrixProduct& product, const Sources& sources) {
  const auto element = [product, sources](int64_t index) {
    const int64_t column = index % product.n;
    const int64_t row = index / product.n % product.m;
    const int64_t matrix = index / product.n / product.m;
    const int64_t a = product.a.batch_stride == 0 ? 0 : matrix * product.m * product.k;
    const int64_t b = product.b.batch_stride == 0 ? 0 : matrix * product.k * product.n;
    Sum sum;
    for (int64_t i = 0; i < product.k; ++i) {
      sum.add(sources.input[a + row * product.k + i] * sources.filter[b + i * product.n + column]);
    }
    return Element{sum, product.alpha * sources.scale_of_sum(product.scales, column),
                   product.beta == 0 ? 0 : product.beta * sources.residual[index]};
  };
  return {{product.batch, product.m, product.n},
          product.k,
          product.type,
          product.math,
          {},
          sources,
          element,
          product.result_type,
          sources.scale_of_result(product.scales)};
}

Computation define(const MatrixVectorProduct& product, const Sources& sources) {
  Computation computation = define(
      MatrixProduct{.m = product.m, .k = product.k, .type = product.type, .alpha = product.alpha, .beta = product.beta},
      sources);
  computation.shape = {product.m};
  return computation;
}

Computation define(const Elementwise& problem, const Sources& sources) {
  const Function function = problem.function;
  const auto element = [problem, function, sources](int64_t index) {
    const Shape& shape = problem.result.lengths;
    double value = sources.input[broadcast_index(index, shape, problem.a.lengths)];
    if (function == Function::negate) value = -value;
    if (function == Function::absolute) value = std::abs(value);
    if (function >= Function::add) {
      value = of_two(function, value, sources.filter[broadcast_index(index, shape, problem.b.lengths)]);
    }
    // Each is one operation in fp32, whose rounding is certain. So there is no tolerance.
    return Element{.sum = {.value = round_to(Number::fp32, value)}};
  };
  const Activation activation = function == Function::relu   ? Activation::relu
                                : function == Function::gelu ? Activation::gelu
                                : function == Function::silu ? Activation::silu
                                                             : Activation::none;
  return {problem.result.lengths, 0, problem.type, Math::fp32, {.activation = activation}, sources, element};
}

}  // namespace pleat::reference
