// What the library knows of a compiled kernel, and what it tells one at a launch.
#pragma once

#include <pleat/tensor_operation/kernel/config.hpp>

#include "task.hpp"

namespace pleat::detail {

enum class Role { correlation, weight_gradient, pack_filter, reduce_correlation, reduce_weight_gradient };

// What a kernel's types promise about the source. Kernels differ in this, and not by layout or direction.
enum class Reading {
  scalars,   // Nothing.
  runs,      // Its channels come in whole runs, so one evaluation of the view serves a run.
  channels,  // It has vectors along the channels.
  pixels,    // It has vectors along "i", and runs.
};

inline constexpr int run_length = 8;
inline constexpr int tap_column_length = 32;

struct Variant {
  Role role = Role::correlation;
  Reading reading = Reading::scalars;
  int vector_bytes = 16;
  int rank = 3;              // The most axes.
  bool tma = false;          // The copy engine reads the source.
  bool any_filter = false;   // It reads the filter through its strides. Others need plain rows.
  bool wide = false;         // 64-bit indices.
  bool shifts = false;       // Taps along the last axis share their gathers.
  bool tap_columns = false;  // A step takes all the channels of a column of taps.
};

// A correlation's filter as plain rows: (part, k, reduction).
struct FilterRows {
  int64 length = 0;
  int64 pitch = 0;
  int64 part_pitch = 0;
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
  FilterRows rows;
  int splits = 1;
  int tile_rows = 0;  // Those of the result that one tile takes.
};

struct Launch {
  const Task& task;
  const Schedule& schedule;
  const Fusion& fusion;
  const void* source = nullptr;
  const void* filter = nullptr;  // In a weight gradient, the target.
  const void* bias = nullptr;
  const void* residual = nullptr;
  void* result = nullptr;
  void* partial_sums = nullptr;  // If there are any, they take the place of the result.
  int multiprocessors = 1;
  void* stream = nullptr;
};

// For choosing among kernels: cycles of one multiprocessor.
struct Costs {
  float product;  // For 1,024 multiply-adds.
  float element;  // For 1,024 elements of the source, on their way into shared memory.
};

struct Kernel {
  const char* atom = "";
  DataType type = DataType::fp32;
  Math math = Math::fp32;
  Variant variant;
  GemmConfig config;
  Costs costs{};
  bool specialized_warps = false;  // Some warps load while others multiply.
  void (*launch)(const Launch&) = nullptr;
  std::string name{};
};

using KernelList = std::vector<Kernel>;

// Those that run on the device, of all types and roles.
const KernelList& kernels_of(const Device& device);

}  // namespace pleat::detail
