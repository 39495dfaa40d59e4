// What Hopper's TMA is told about a tensor. Each back end's launch.hpp encodes it.
#pragma once

#include "../array.hpp"

namespace pleat::detail {

// Dimensions are innermost first. A box's innermost extent is 128 bytes, and it lies in shared memory under the
// 128-byte swizzle. What is outside the tensor loads as zero.
struct TensorMapShape {
  int element_bytes = 0;
  bool rounds_to_tf32 = false;  // Loads round each float to tf32.
  int rank = 0;
  Array<int64, 5> lengths{};
  Array<int64, 5> strides{};  // In elements. The first is 1.
  Array<int, 5> box{};        // im2col: box[0] channels by box[1] pixels.

  // An im2col map has dimensions (c, w, h[, d], n). Its pixels run over `traversal`-spaced positions of each spatial
  // axis, from lower_corner up to length - 1 + upper_corner, and then on to the next image.
  bool im2col = false;
  Array<int, 3> lower_corner{};
  Array<int, 3> upper_corner{};
  Array<int, 3> traversal{};
};

struct alignas(128) TensorMap {
  uint64 opaque[16];
};

// Of a product's first operand, of a tensor that is joined to that, and of the second operand.
using TensorMaps = Array<TensorMap, 3>;
using TensorMapShapes = Array<TensorMapShape, TensorMaps::size>;

}  // namespace pleat::detail
