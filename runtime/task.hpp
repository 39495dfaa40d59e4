// A problem as the kernels see it. Every direction, rank and layout of a convolution, transposed or not, takes one of
// three forms over a source, a filter and a target. Kernels read this file, so it has no standard header.
#pragma once

#include <pleat/runtime/types.hpp>
#include <pleat/utility/array.hpp>

namespace pleat {

struct Convolution;
struct Geometry;
enum class Direction;

namespace detail {

PLEAT_HOST_DEVICE constexpr int operand_bytes(DataType type) {
  return type == DataType::fp32 ? 4 : type == DataType::int8 ? 1 : 2;
}
PLEAT_HOST_DEVICE constexpr int result_bytes(DataType type) { return operand_bytes(type) == 2 ? 2 : 4; }

enum class Form {
  forward,          // The filter slides over the source, and the target is written.
  backward,         // The adjoint of that: the filter slides over the target, which is written.
  weight_gradient,  // The filter slides over the source. The target is read, and the filter is written.
  product,          // A GEMM: forward with no axes. The batch is its rows, and the groups are its batch.
};

struct TaskAxis {
  int64 source = 1;
  int64 target = 1;
  int64 taps = 1;
  int64 stride = 1;
  int64 dilation = 1;
  int64 pad = 0;

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr bool pointwise() const {
    return taps == 1 && stride == 1 && pad == 0 && source == target;
  }
};

// A dimension of length 1 has stride 0.
struct ActivationStrides {
  int64 n = 0;
  int64 c = 0;
  Array<int64, 3> axes{};
  int64 i = 0;
  int64 g = 0;  // A convolution's groups follow each other along "c". A product's need not.
};

// "k" meets the target's channels, and "c" the source's.
struct FilterStrides {
  int64 g = 0;
  int64 k = 0;
  int64 c = 0;
  Array<int64, 3> axes{};
};

struct Task {
  Form form = Form::forward;
  DataType type = DataType::fp32;
  Math math = Math::fp32;

  int64 batch = 1;
  int64 inner = 1;  // Contiguous pixels that the filter does not slide along: CHWN's batch, or a 1x1 filter's plane.
  int64 groups = 1;
  int64 channels = 1;  // Of the source, in one group.
  int64 filters = 1;   // The target's channels, in one group.
  int rank = 0;        // The axes before the last `rank` have length 1.
  Array<TaskAxis, 3> axes{};

  ActivationStrides source;
  ActivationStrides target;
  FilterStrides filter;
  int64 cleared_bytes = 0;  // Of the result, which are zeroed first. The target is then only what the filter reaches.

  // Of one group, or of its longest phase.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int64 taps(int axis) const {
    const TaskAxis& along = axes[axis];
    return form == Form::backward ? ceil_div(along.taps, along.stride / gcd(along.stride, along.dilation)) : along.taps;
  }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int64 taps() const { return taps(0) * taps(1) * taps(2); }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int64 positions(int axis) const {
    return form == Form::backward ? ceil_div(axes[axis].target, axes[axis].stride) : axes[axis].target;
  }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int64 plane() const {
    return positions(0) * positions(1) * positions(2) * inner;
  }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int64 pixels() const { return batch * plane(); }
  // Fewer than the stride where that is far longer than the target: see SparseAxis.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int64 phases(int axis) const {
    const TaskAxis& along = axes[axis];
    const int64 with_taps = lesser(along.taps, along.stride / gcd(along.stride, along.dilation));
    return form == Form::backward ? lesser(along.stride, with_taps + along.target) : 1;
  }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int64 phases() const { return phases(0) * phases(1) * phases(2); }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr bool has_sparse_phases() const {
    return form == Form::backward &&
           (phases(0) < axes[0].stride || phases(1) < axes[1].stride || phases(2) < axes[2].stride);
  }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int64 parts() const { return groups * phases(); }

  // Whether 32-bit indices reach everything.
  [[nodiscard]] bool narrow() const;
};

Task task_of(const Convolution& problem, const Geometry& geometry, Direction direction);

}  // namespace detail
}  // namespace pleat
