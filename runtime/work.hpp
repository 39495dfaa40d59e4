// What a kernel's types promise, and all that it is told before it gets its pointers. Kernels read this file, so it has
// no standard header.
#pragma once

#include <pleat/tensor_operation/kernel/config.hpp>

#include "task.hpp"

namespace pleat::detail {

enum class Role { correlation, weight_gradient, product };

// What a kernel's types promise about an operand. Kernels differ in this, and not by layout or direction.
enum class Reading {
  scalars,   // Nothing.
  runs,      // Its channels come in whole runs, so one evaluation of the view serves a run.
  channels,  // It has vectors along the channels. In a product, that is along k.
  pixels,    // It has vectors along "i", and runs. In a product, that is along the rows.
};

PLEAT_HOST_DEVICE constexpr bool has_vectors(Reading reading) {
  return reading == Reading::channels || reading == Reading::pixels;
}

// Some kernels solve another task in place of their own: see recast.hpp.
enum class Recast {
  none,
  bundled,  // Narrow groups are taken side by side.
  folded,   // Neighbouring outputs become more filters.
  spread,   // A strided 1x1 data gradient stores the zeros between its sums too.
  paired,   // A weight gradient takes pairs of pixels as more channels.
};

inline constexpr int run_length = 8;
inline constexpr int tap_column_length = 32;

struct Variant {
  Role role = Role::correlation;
  Reading reading = Reading::scalars;  // Of the source.
  int vector_bytes = 16;
  Reading partner = reading;  // Of a weight gradient's target, or a product's B.
  int partner_bytes = vector_bytes;
  int rank = 3;              // The most axes.
  bool tma = false;          // The copy engine reads the source.
  bool any_filter = false;   // It reads the filter through its strides. Others need rows.
  bool wide = false;         // 64-bit indices.
  bool shifts = false;       // Taps along the last axis share their gathers.
  bool tap_columns = false;  // A step takes all the channels of a column of taps.
  Recast recast = Recast::none;
};

// A correlation's filter as rows: (part, k, reduction). Only the copy engine takes rows that are not plain.
struct FilterRows {
  int64 length = 0;  // Of each run. The reduction pads it to whole steps.
  int64 pitch = 0;
  int64 part_pitch = 0;
  int64 runs = 1;
  int64 run_pitch = 0;
  int64 step = 1;  // Within a run. If it is not 1, the pitch is.
  bool plain = true;
};

// How a kernel takes a task.
struct Schedule {
  // The reduction runs over (block, taps, channel in the block).
  int64 blocks = 1;
  int64 block_size = 1;
  int64 taps = 1;   // With tap columns, only those across.
  int64 inner = 1;  // The task's, or that padded to the copy engine's boxes.
  int64 line = 1;   // The last axis's positions, and room for any shifts.
  int64 longest_shift = 0;
  FilterRows rows{};
  int splits = 1;
  int bundle = 1;             // The groups whose partial sums lie side by side.
  int tile_rows = 0;          // Those of the result that one tile takes.
  bool partial_sums = false;  // They take the place of the result, and another kernel adds them.
};

struct Work {
  Task task;
  Schedule schedule;
  Fusion fusion;
  int multiprocessors = 1;
  int alignment = 16;  // Of the result and the residual, in bytes.
};

}  // namespace pleat::detail
