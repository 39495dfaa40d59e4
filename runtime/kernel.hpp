// What the library knows of a compiled kernel.
#pragma once

#include <pleat/runtime/device.hpp>
#include <string>
#include <vector>

#include "launch/launcher.hpp"
#include "tuning/cost_model.hpp"
#include "work.hpp"

namespace pleat::detail {

struct Kernel;

// For a weight gradient, Pointers::filter is the target.
using Prepare = OwnedLauncher (*)(const Work&);

// What a kernel does in a plan. Packing writes Pointers::filter to Pointers::result.
enum class Duty { multiply, pack_filter, add_splits };

// For choosing among kernels: cycles of one multiprocessor.
struct Costs {
  float product;  // For 1,024 multiply-adds.
  float element;  // For 1,024 elements of the source, on their way into shared memory.
};

// The run-time compiler is given name<Operand, Atom, config, variant>, or the same with no Atom.
struct RecipeName {
  const char* header = nullptr;  // Relative to this file.
  const char* name = nullptr;
  const char* (*atom)() = nullptr;  // A signature_with().
};

template <class Named>
const char* signature_with() {
  return __PRETTY_FUNCTION__;
}

struct OwnPlan {
  const char* objection = nullptr;
  Schedule schedule{};  // Its fields mean what the kernel likes, but `splits` is what tuning varies.
  int64 packed_filter_bytes = 0;
  int64 partial_sums_bytes = 0;
  double cycles = 0;  // Of all its launches, on the scale of estimate.cpp.
};

// A kernel that is no GEMM plans for itself. The library has checked the variant's rank and the width of indices. If a
// pointer is not aligned to the variant's vectors, a portable kernel stands in.
struct OwnPlanner {
  // With 0 `splits`, it chooses them.
  OwnPlan (*plan)(const Kernel&, const Task&, const Machine&, int64 workspace_limit, int splits);
  // Those that are worth compiling for this task. They may differ in tile, warps, stages and min_blocks.
  std::vector<GemmConfig> (*variations)(const Kernel&, const Task&);
};

struct Kernel {
  const char* atom = "";
  DataType type = DataType::fp32;
  Math math = Math::fp32;
  Duty duty = Duty::multiply;
  Variant variant{};
  GemmConfig config{};
  Costs costs{};
  bool specialized_warps = false;  // Some warps load while others multiply.
  Prepare prepare = nullptr;       // Null in a variation, which only the run-time compiler has.
  RecipeName recipe{};
  const OwnPlanner* planner = nullptr;
  Prepare packer = nullptr;  // If these two are null, the catalogue's serve.
  Prepare adder = nullptr;
  std::string name{};
};

using KernelList = std::vector<Kernel>;

// Those that run on the device, of all types, roles and duties.
const KernelList& kernels_of(const Device& device);

std::string name_of(const Kernel& kernel);

}  // namespace pleat::detail
