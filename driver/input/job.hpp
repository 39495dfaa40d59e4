// A problem and what to do with it: the meaning of the flags.
#pragma once

#include <optional>
#include <pleat/runtime/plan.hpp>
#include <string>
#include <vector>

#include "fusion_flags.hpp"
#include "reference/generator.hpp"

namespace pleat::driver {

struct Job {
  std::string name;
  Convolution problem;
  std::vector<Direction> directions;
  Fused fused;

  std::string device;
  std::string kernel;  // A name, "all", "untuned", or empty.
  std::size_t workspace_limit = 0;
  bool specialize = false;
  std::string db;
  reference::Pattern pattern = reference::Pattern::random;
  bool verify = true;
  std::optional<bool> time;
  std::optional<int> launches;
  bool search = false;
  bool compare = false;
  bool dry_run = false;

  // Each is empty if it was not given.
  struct Files {
    std::string input, filter, output_gradient, bias, result;
  } files;

  // With no kernel named.
  [[nodiscard]] PlanOptions plan_options(Direction direction) const {
    const bool forward = direction == Direction::forward;
    return {.direction = direction,
            .fusion = forward ? fused.fusion : Fusion{},
            .workspace_limit = workspace_limit,
            .specialize = specialize,
            .db = db,
            .prologue = forward || direction == Direction::weight_gradient ? fused.prologue : Prologue{},
            .moments = forward ? fused.moments : MomentOptions{}};
  }
};

// A GEMM has these flags too.
DataType type_from(const Flags& flags);
std::optional<DataType> result_type_from(const Flags& flags);

// Refuses what a flag can be blamed for. The library has the last word on the problem.
Job job_from(const Flags& flags);

// As the output spells them.
const char* name_of(Direction direction);
const char* name_of(DataType type);
const char* name_of(Math math);
const char* name_of(Layout layout, std::size_t rank);

}  // namespace pleat::driver
