#include "data_files.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <functional>
#include <numeric>

#include "harness/text.hpp"
#include "input/npy.hpp"

namespace pleat::driver {
namespace {

using reference::Number;

// Lengths or strides, from logical order to memory order.
Shape in_memory_order(Shape logical, Layout layout) {
  if (layout == Layout::nhwc) std::rotate(logical.begin() + 1, logical.begin() + 2, logical.end());
  if (layout == Layout::chwn) std::rotate(logical.begin(), logical.begin() + 1, logical.end());
  return logical;
}

double converted(double value, Number number) {
  const double rounded = reference::round_to(number, value);
  if (reference::is_integer(number) && rounded != std::nearbyint(value)) {
    refuse("It holds {}, which {} cannot.", value, number == Number::int8 ? "int8" : "int32");
  }
  return rounded;
}

std::vector<double> load(const char* flag, const std::string& path, const TensorGeometry& tensor, Layout layout,
                         Number number) {
  if (path.empty()) return {};
  try {
    std::ifstream file(path, std::ios::binary);
    if (!file) refuse("It could not be opened: {}.", std::strerror(errno));
    std::vector<double> values = read_npy(file, in_memory_order(tensor.lengths, layout));
    for (double& value : values) value = converted(value, number);
    return in_c_order(values, tensor.lengths, tensor.strides);
  } catch (const Error& error) {
    refuse("{} {}: {}", flag, path, error.what());
  }
}

}  // namespace

TrialData load_data(const Job& job, const Geometry& geometry) {
  const Convolution& problem = job.problem;
  const Number operand = reference::operand_number(problem.type);
  const Number output = reference::output_number(problem.type);
  return {
      .pattern = job.pattern,
      .input = load("--in_data", job.files.input, geometry.input, problem.input.layout, operand),
      .filter = load("--weights", job.files.filter, geometry.filter, problem.filter.layout, operand),
      .output_gradient = load("--dout_data", job.files.output_gradient, geometry.output, problem.output.layout, output),
      .bias = load("--in_bias", job.files.bias, {{problem.out_channels}, {1}}, Layout::nchw,
                   reference::bias_number(problem.type, problem.result_type))};
}

void save_result(const Job& job, const Geometry& geometry, Direction direction, std::span<const double> values) {
  const Convolution& problem = job.problem;
  const auto [lengths, layout] =
      direction == Direction::forward         ? std::pair{geometry.output.lengths, problem.output.layout}
      : direction == Direction::data_gradient ? std::pair{geometry.input.lengths, problem.input.layout}
                                              : std::pair{geometry.filter.lengths, problem.filter.layout};
  Shape strides(lengths.size());
  std::exclusive_scan(lengths.rbegin(), lengths.rend(), strides.rbegin(), std::int64_t{1}, std::multiplies{});
  const Shape shape = in_memory_order(lengths, layout);

  std::ofstream file(job.files.result, std::ios::binary);
  write_npy(file, shape, in_c_order(values, shape, in_memory_order(strides, layout)), problem.type == DataType::int8);
  if (!file.flush()) refuse("--save {}: It could not be written: {}.", job.files.result, std::strerror(errno));
}

}  // namespace pleat::driver
