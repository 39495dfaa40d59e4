#include "convolution_setup.hpp"

#include "reference/convolution.hpp"

namespace pleat::driver {

TrialSetup setup_of(const Convolution& problem, const PlanOptions& options, bool residual_in_place) {
  const Geometry geometry = geometry_of(problem);
  const TensorGeometry bias{{problem.out_channels}, {1}, problem.out_channels, geometry.output.element_bytes};
  const Direction direction = options.direction;
  const bool forward = direction == Direction::forward;
  TrialSetup setup{.type = problem.type,
                   .result = {"result", forward                                   ? geometry.output
                                        : direction == Direction::data_gradient   ? geometry.input
                                        : direction == Direction::weight_gradient ? geometry.filter
                                                                                  : bias},
                   .reads_result = residual_in_place && options.fusion.beta != 0,
                   .prepared_filter = options.prepared_filter,
                   .definition = [problem, direction, fusion = options.fusion](const reference::Sources& sources) {
                     return reference::Operation(problem, direction, sources, fusion).computation();
                   }};
  if (forward || direction == Direction::weight_gradient) setup.input = {"input", geometry.input};
  if (forward || direction == Direction::data_gradient) setup.filter = {"filter", geometry.filter};
  if (!forward) setup.output_gradient = {"output gradient", geometry.output};
  if (forward && options.fusion.bias) setup.bias = {"bias", bias};
  if (forward && options.fusion.beta != 0 && !residual_in_place) setup.residual = {"residual", geometry.output};
  return setup;
}

}  // namespace pleat::driver
