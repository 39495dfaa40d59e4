#include "prologue.hpp"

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

}  // namespace

Computation define(const Convolution& problem, const PlanOptions& options, const Sources& sources) {
  const Prologue& prologue = options.prologue;
  Sources seen = sources;
  if (prologue.exists()) seen.input = input_after(prologue, problem, sources);
  Computation computation = define(problem, options.direction, seen, options.fusion);
  if (prologue.maps()) computation.prologue = prologue.activation;
  computation.fp32_result = options.fp32_gradient;
  return computation;
}

}  // namespace pleat::reference
