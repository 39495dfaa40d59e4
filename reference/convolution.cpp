#include "convolution.hpp"

#include <cmath>
#include <functional>
#include <numbers>
#include <numeric>
#include <utility>

#include "parallel.hpp"

namespace pleat::reference {
namespace {

using std::int64_t;

int64_t output_length(const Axis& axis, bool transposed) {
  const int64_t reach = axis.dilation * (axis.filter - 1) + 1;
  const int64_t pads = axis.pad_left + axis.pad_right;
  if (transposed) return axis.stride * (axis.input - 1) + reach - pads + axis.output_pad;
  return (axis.input + pads - reach) / axis.stride + 1;
}

// The coordinates of an element of a tensor whose inner four lengths are given.
std::array<int64_t, 5> coordinates(int64_t index, int64_t channels, int64_t depth, int64_t height, int64_t width) {
  const int64_t row = index / width;
  const int64_t plane = row / height;
  const int64_t volume = plane / depth;
  return {volume / channels, volume % channels, plane % depth, row % height, index % width};
}

}  // namespace

double activate(const Fusion& fusion, double x) {
  const auto clamped = [](double y, double lowest, double highest) {
    return y < lowest ? lowest : y > highest ? highest : y;
  };
  switch (fusion.activation) {
    case Activation::none:
      return x;
    case Activation::relu:
      return x < 0 ? 0 : x;
    case Activation::relu6:
      return clamped(x, 0, 6);
    case Activation::clamp:
      return clamped(x, fusion.lowest, fusion.highest);
    case Activation::leaky_relu:
      return x < 0 ? x * fusion.slope : x;
    case Activation::hardswish:
      return x * clamped(x + 3, 0, 6) / 6;
    case Activation::gelu:
      return x * std::erfc(-x / std::numbers::sqrt2) / 2;
    case Activation::tanh_gelu:
      return x * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + 0.044715 * x * x * x))) / 2;
    case Activation::sigmoid:
      return 1 / (1 + std::exp(-x));
    case Activation::silu:
      return x / (1 + std::exp(-x));
    case Activation::mish:
      return x * std::tanh(std::log1p(std::exp(x)));
  }
  return x;
}

int64_t Operation::Line::image_position(int64_t feature, int64_t tap) const {
  const int64_t position = feature * stride + tap * dilation - pad;
  return position < image ? position : -1;
}

int64_t Operation::Line::feature_position(int64_t position, int64_t tap) const {
  const int64_t scaled = position + pad - tap * dilation;
  return scaled % stride == 0 && scaled / stride < features ? scaled / stride : -1;
}

Operation::Operation(const Convolution& problem, Direction direction, Sources sources, const Fusion& fusion)
    : problem_(problem),
      direction_(direction),
      sources_(std::move(sources)),
      fusion_(direction == Direction::forward ? fusion : Fusion{}),
      image_channels_(problem.transposed ? problem.out_channels : problem.in_channels),
      feature_channels_(problem.transposed ? problem.in_channels : problem.out_channels) {
  Shape input{problem.batch, problem.in_channels};
  Shape filter{feature_channels_, image_channels_ / problem.groups};
  Shape output{problem.batch, problem.out_channels};
  std::size_t next_line = lines_.size() - problem.axes.size();
  for (const Axis& axis : problem.axes) {
    input.push_back(axis.input);
    filter.push_back(axis.filter);
    output.push_back(output_length(axis, problem.transposed));
    Line& line = lines_.at(next_line++);
    line = {axis.input, output.back(), axis.filter, axis.stride, axis.dilation, axis.pad_left};
    if (problem.transposed) std::swap(line.image, line.features);
    image_volume_ *= line.image;
    feature_volume_ *= line.features;
    taps_ *= line.taps;
    output_volume_ *= output.back();
  }
  shape_ = direction == Direction::forward           ? output
           : direction == Direction::data_gradient   ? input
           : direction == Direction::weight_gradient ? filter
                                                     : Shape{problem.out_channels};
}

int64_t Operation::size() const { return std::accumulate(shape_.begin(), shape_.end(), int64_t{1}, std::multiplies{}); }

bool Operation::writes_features() const { return (direction_ == Direction::forward) != problem_.transposed; }

int64_t Operation::reduction_length() const {
  if (direction_ == Direction::bias_gradient) return problem_.batch * output_volume_;
  if (direction_ == Direction::weight_gradient) return problem_.batch * feature_volume_;
  return (writes_features() ? image_channels_ : feature_channels_) / problem_.groups * taps_;
}

Element Operation::element(int64_t index) const {
  const Source& input = sources_.input;
  const Source& gradient = sources_.output_gradient;
  if (direction_ == Direction::bias_gradient) return {bias_sum(index)};
  if (direction_ == Direction::weight_gradient) {
    return {problem_.transposed ? filter_sum(index, gradient, input) : filter_sum(index, input, gradient)};
  }
  const Source& operand = direction_ == Direction::forward ? input : gradient;
  const int64_t channel = index / output_volume_ % problem_.out_channels;
  return {.sum = writes_features() ? feature_sum(index, operand) : image_sum(index, operand),
          .scale = fusion_.alpha * sources_.scale_of_sum(fusion_.scales, channel),
          .residual = fusion_.beta != 0 ? fusion_.beta * sources_.residual[index] : 0,
          .bias = fusion_.bias ? sources_.bias[channel] : 0};
}

std::vector<double> Operation::result() const {
  std::vector<double> values(size());
  parallel_for(size(), reduction_length() + 1,
               [&](int64_t index) { values[index] = activate(fusion_, element(index).value()); });
  return values;
}

Sum Operation::feature_sum(int64_t index, const Source& image) const {
  const auto& [depth, height, width] = lines_;
  const auto [n, k, d, h, w] = coordinates(index, feature_channels_, depth.features, height.features, width.features);
  const int64_t channels = image_channels_ / problem_.groups;
  const int64_t first_channel = n * image_channels_ + k / (feature_channels_ / problem_.groups) * channels;
  Sum sum;
  for (int64_t z = 0, tap = 0; z < depth.taps; ++z) {
    for (int64_t y = 0; y < height.taps; ++y) {
      for (int64_t x = 0; x < width.taps; ++x, ++tap) {
        const int64_t plane = depth.image_position(d, z);
        const int64_t row = height.image_position(h, y);
        const int64_t column = width.image_position(w, x);
        const bool padding = plane < 0 || row < 0 || column < 0;
        const int64_t pixel = padding ? 0 : (plane * height.image + row) * width.image + column;
        for (int64_t c = 0; c < channels; ++c) {
          const double value = padding ? 0 : image[(first_channel + c) * image_volume_ + pixel];
          sum.add(value * sources_.filter[(k * channels + c) * taps_ + tap]);
        }
      }
    }
  }
  return sum;
}

Sum Operation::image_sum(int64_t index, const Source& features) const {
  const auto& [depth, height, width] = lines_;
  const auto [n, c, d, h, w] = coordinates(index, image_channels_, depth.image, height.image, width.image);
  const int64_t channels = image_channels_ / problem_.groups;
  const int64_t filters = feature_channels_ / problem_.groups;
  const int64_t first_filter = c / channels * filters;
  const int64_t channel = c % channels;
  Sum sum;
  for (int64_t z = 0; z < depth.taps; ++z) {
    const int64_t plane = depth.feature_position(d, z);
    for (int64_t y = 0; plane >= 0 && y < height.taps; ++y) {
      const int64_t row = height.feature_position(h, y);
      for (int64_t x = 0; row >= 0 && x < width.taps; ++x) {
        const int64_t column = width.feature_position(w, x);
        if (column < 0) continue;
        const int64_t pixel = (plane * height.features + row) * width.features + column;
        const int64_t tap = (z * height.taps + y) * width.taps + x;
        for (int64_t k = first_filter; k < first_filter + filters; ++k) {
          sum.add(features[(n * feature_channels_ + k) * feature_volume_ + pixel] *
                  sources_.filter[(k * channels + channel) * taps_ + tap]);
        }
      }
    }
  }
  return sum;
}

Sum Operation::filter_sum(int64_t index, const Source& image, const Source& features) const {
  const auto& [depth, height, width] = lines_;
  const int64_t channels = image_channels_ / problem_.groups;
  const auto [k, c, z, y, x] = coordinates(index, channels, depth.taps, height.taps, width.taps);
  const int64_t channel = k / (feature_channels_ / problem_.groups) * channels + c;
  Sum sum;
  for (int64_t n = 0; n < problem_.batch; ++n) {
    const int64_t first_pixel = (n * image_channels_ + channel) * image_volume_;
    int64_t feature = (n * feature_channels_ + k) * feature_volume_;
    for (int64_t d = 0; d < depth.features; ++d) {
      for (int64_t h = 0; h < height.features; ++h) {
        const int64_t plane = depth.image_position(d, z);
        const int64_t row = height.image_position(h, y);
        for (int64_t w = 0; w < width.features; ++w, ++feature) {
          const int64_t column = width.image_position(w, x);
          const bool padding = plane < 0 || row < 0 || column < 0;
          const double value = padding ? 0 : image[first_pixel + (plane * height.image + row) * width.image + column];
          sum.add(value * features[feature]);
        }
      }
    }
  }
  return sum;
}

Sum Operation::bias_sum(int64_t channel) const {
  Sum sum;
  for (int64_t n = 0; n < problem_.batch; ++n) {
    for (int64_t pixel = 0; pixel < output_volume_; ++pixel) {
      sum.add(sources_.output_gradient[(n * problem_.out_channels + channel) * output_volume_ + pixel]);
    }
  }
  return sum;
}

}  // namespace pleat::reference
