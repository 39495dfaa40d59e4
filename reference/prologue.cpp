#include "prologue.hpp"

#include <cmath>
#include <numeric>

#include "resampling.hpp"

namespace pleat::reference {
namespace {

using std::int64_t;

Source input_after(const Prologue& prologue, const Convolution& problem, const Sources& sources) {
  int64_t pixels = 1;
  for (const Axis& axis : problem.axes) pixels *= axis.input;
  const int64_t channels = problem.in_channels;
  const int64_t own = channels - prologue.joined_channels;
  const Fusion map{.activation = prologue.activation, .slope = prologue.slope};
  const Number number = operand_number(problem.type);
  return sources.input.replaced_by([=](int64_t index) {
    const int64_t image = index / pixels / channels, channel = index / pixels % channels, pixel = index % pixels;
    double value = channel < own ? sources.input[(image * own + channel) * pixels + pixel]
                                 : sources.joined_input[(image * (channels - own) + channel - own) * pixels + pixel];
    if (prologue.scale_and_shift != Per::none) {
      const int64_t norm = prologue.scale_and_shift == Per::image ? index / pixels : channel;
      value = value * sources.prologue_scale[norm] + sources.prologue_shift[norm];
    }
    return round_to(number, activate(map, value));
  });
}

Derivative derivative_of(const NormGradient& norm, double x) {
  if (norm.activation == Activation::silu)
    return {(1 + std::exp(-x) * (1 + x)) / std::pow(1 + std::exp(-x), 2), 0x1p-20 * (1 + std::abs(x))};
  if (norm.activation == Activation::none || x > 0) return {};
  if (norm.activation == Activation::relu) return {.stops = true};
  return {norm.slope, 0x1p-24 * std::abs(norm.slope)};
}

}  // namespace

Computation define(const Convolution& problem, const PlanOptions& options, const Sources& sources) {
  const Prologue& prologue = options.prologue;
  Sources seen = sources;
  if (prologue.exists()) seen.input = input_after(prologue, problem, sources);
  Computation computation = define(problem, options.direction, seen, options.fusion);
  if (prologue.maps()) computation.prologue = prologue.activation;
  computation.fp32_result = options.fp32_gradient;
  if (options.norm_gradient.per == Per::none) return computation;
  const Shape& shape = computation.shape;
  const int64_t pixels = std::reduce(shape.begin() + 2, shape.end(), int64_t{1}, std::multiplies{});
  computation.gate = [sources, pixels, channels = shape[1], norm = options.norm_gradient](int64_t index) {
    const int64_t place = norm.per == Per::image ? index / pixels : index / pixels % channels;
    return derivative_of(norm, sources.norm_input[index] * sources.norm_scale[place] + sources.norm_shift[place]);
  };
  return computation;
}

}  // namespace pleat::reference
