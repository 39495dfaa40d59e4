// Where a plan's kernel came from.
#pragma once

#include <string>
#include <vector>

namespace pleat {

// In the order of look-up. The first that has an answer gives it.
enum class TuningLevel {
  forced,        // The options name a kernel.
  user,          // A record in your store.
  device,        // A shipped record, measured on a GPU of this name.
  architecture,  // From here on, shipped defaults, which serve any problem.
  vendor,
  global,
};

struct Provenance {
  TuningLevel level = TuningLevel::global;
  bool measured = false;              // The record or the default comes from timings on this kind of GPU.
  bool specialized = false;           // The kernel was compiled for this very shape.
  std::string why_not_specialized{};  // If that was asked for, and the built-in kernel runs.
  // What is wrong with your store. The plan is sound all the same, and the library prints nothing.
  std::vector<std::string> warnings{};
};

}  // namespace pleat
