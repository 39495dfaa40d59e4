#include "convolution_setup.hpp"

#include "moment_check.hpp"
#include "reference/prologue.hpp"

namespace pleat::driver {

TrialSetup setup_of(const Convolution& problem, const PlanOptions& options, bool residual_in_place) {
  const Geometry geometry = geometry_of(problem);
  const TensorGeometry bias{{problem.out_channels},
                            {1},
                            problem.out_channels,
                            reference::bytes_of(reference::bias_number(problem.type, problem.result_type))};
  const Direction direction = options.direction;
  const bool forward = direction == Direction::forward;
  TrialSetup setup{.type = problem.type,
                   .result_type = problem.result_type,
                   .scales = options.fusion.scales,
                   .channels = problem.out_channels,
                   .moments = options.moments,
                   .norm_means = options.norm_gradient.per,
                   .result = {"result", forward                                   ? geometry.output
                                        : direction == Direction::data_gradient   ? geometry.input
                                        : direction == Direction::weight_gradient ? geometry.filter
                                                                                  : bias},
                   .reads_result = residual_in_place && options.fusion.beta != 0,
                   .prepared_filter = options.prepared_filter,
                   .fp32_result = options.fp32_gradient,
                   .definition = [problem, options](const reference::Sources& sources) {
                     return reference::define(problem, options, sources);
                   }};
  if (options.fp32_gradient) setup.result.geometry.element_bytes = sizeof(float);
  const auto [input, joined] = input_parts(problem, options.prologue);
  if (forward || direction == Direction::weight_gradient) setup.input = {"input", input};
  if (options.prologue.joined_channels > 0) setup.joined_input = {"joined input", joined};
  if (const Per per = options.prologue.scale_and_shift; per != Per::none) {
    const std::int64_t count = (per == Per::image ? problem.batch : 1) * problem.in_channels;
    setup.prologue_norm = {"prologue's scale or shift", {{count}, {1}, count, sizeof(float)}};
  }
  if (const Per per = options.norm_gradient.per; per != Per::none) {
    setup.norm_input = {"norm's input", setup.result.geometry};
    setup.norm_numbers = {"norm's scale or shift", moments_geometry(setup.result.geometry.lengths, {per})};
  }
  if (forward || direction == Direction::data_gradient) setup.filter = {"filter", geometry.filter};
  if (!forward) setup.output_gradient = {"output gradient", geometry.output};
  if (forward && options.fusion.bias) setup.bias = {"bias", bias};
  if (forward && options.fusion.beta != 0 && !residual_in_place) setup.residual = {"residual", geometry.output};
  return setup;
}

}  // namespace pleat::driver
