// Convolution and its gradients by their definitions, in float64. It shares no logic with the library that it checks.
#pragma once

#include <array>
#include <cstdint>
#include <pleat/runtime/plan.hpp>
#include <vector>

#include "computation.hpp"

namespace pleat::reference {

// One direction of a valid problem. Indices count in logical order, so layouts and strides play no part.
class Operation {
 public:
  Operation(const Convolution& problem, Direction direction, Sources sources, const Fusion& fusion = {});

  [[nodiscard]] const Convolution& problem() const { return problem_; }
  [[nodiscard]] const Sources& sources() const { return sources_; }

  // Of the result.
  [[nodiscard]] const Shape& shape() const { return shape_; }
  [[nodiscard]] std::int64_t size() const;
  // No element sums more terms than this.
  [[nodiscard]] std::int64_t reduction_length() const;

  [[nodiscard]] Element element(std::int64_t index) const;
  // Every element, activated but not rounded.
  [[nodiscard]] std::vector<double> result() const;

  [[nodiscard]] Computation computation() const {
    const auto of = [*this](std::int64_t index) { return element(index); };
    return {shape_,
            reduction_length(),
            problem_.type,
            problem_.math,
            fusion_,
            sources_,
            of,
            problem_.result_type,
            sources_.scale_of_result(fusion_.scales)};
  }

 private:
  // A convolution reads an image and writes features. A transposed one goes the other way, with the same filter:
  //   image position = feature position * stride + tap * dilation - pad
  struct Line {
    std::int64_t image = 1, features = 1, taps = 1, stride = 1, dilation = 1, pad = 0;

    // Each is negative where there is none.
    [[nodiscard]] std::int64_t image_position(std::int64_t feature, std::int64_t tap) const;
    [[nodiscard]] std::int64_t feature_position(std::int64_t position, std::int64_t tap) const;
  };

  [[nodiscard]] bool writes_features() const;
  [[nodiscard]] Sum feature_sum(std::int64_t index, const Source& image) const;
  [[nodiscard]] Sum image_sum(std::int64_t index, const Source& features) const;
  [[nodiscard]] Sum filter_sum(std::int64_t index, const Source& image, const Source& features) const;
  [[nodiscard]] Sum bias_sum(std::int64_t channel) const;

  Convolution problem_;
  Direction direction_;
  Sources sources_;
  Fusion fusion_;
  Shape shape_;
  std::array<Line, 3> lines_;  // Depth, height and width. Lower ranks leave the first at length 1.
  std::int64_t image_channels_, feature_channels_;
  std::int64_t image_volume_ = 1, feature_volume_ = 1, taps_ = 1, output_volume_ = 1;
};

}  // namespace pleat::reference
