// A convolution problem: sizes, types and where its tensors' elements lie.
#pragma once

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "../utility/error.hpp"
#include "../utility/padding_mode.hpp"
#include "types.hpp"

namespace pleat {

// Each also names its forms of other ranks. A filter's layout reads N as its first dimension.
enum class Layout { nchw, nhwc, chwn };

// Sizes or strides in logical order, whatever the layout: N, C, then the spatial axes.
using Shape = std::vector<std::int64_t>;

// A packed layout, or any strides in elements. Strides are not negative, and a tensor that is written must not
// overlap itself.
struct Format {
  Format(Layout packed = Layout::nchw) : layout(packed) {}  // NOLINT(google-explicit-constructor)
  explicit Format(Shape any_strides) : strides(std::move(any_strides)) {}

  Layout layout = Layout::nchw;
  Shape strides;  // If there are any, `layout` is ignored.
};

struct Axis {
  std::int64_t input = 1;
  std::int64_t filter = 1;
  std::int64_t stride = 1;
  std::int64_t dilation = 1;
  std::int64_t pad_left = 0;
  std::int64_t pad_right = pad_left;
  std::int64_t output_pad = 0;  // Transposed only; less than the stride or the dilation.
  std::int64_t upsample = 1;    // Each element of the input is repeated so many times, before it is padded.
};

// Cross-correlation, as in every deep-learning library. The filter's shape is (out_channels, in_channels / groups,
// taps...), or (in_channels, out_channels / groups, taps...) if transposed.
struct Convolution {
  std::int64_t batch = 1;
  std::int64_t in_channels = 1;
  std::int64_t out_channels = 1;
  std::int64_t groups = 1;
  std::vector<Axis> axes{};  // One to three, outermost first.
  bool transposed = false;
  DataType type = DataType::fp32;
  Math math = Math::fp32;
  Format input{};
  Format filter{};
  Format output{};
  // Only fp8 has a choice: fp16, which is the default, bf16, or an fp8 type that saturates. The residual has this type
  // too. So has the bias, but beside an fp8 result it is fp16.
  std::optional<DataType> result_type{};
  PaddingMode padding_mode = PaddingMode::zeros;  // A transposed convolution has only zeros.
};

// One tensor of a problem. A gradient lies as the tensor that it is the gradient of.
struct TensorGeometry {
  Shape lengths;
  Shape strides;
  std::int64_t span = 0;  // The elements from the first to the last, gaps included.
  int element_bytes = 0;
};

struct Geometry {
  TensorGeometry input;
  TensorGeometry filter;
  TensorGeometry output;
};

// Throws invalid_argument, naming the value and the rule, unless the problem is valid.
Geometry geometry_of(const Convolution& problem);

}  // namespace pleat
