// The emulator's controls. Host only.
//
//   pleat::emulator::Scope scope({.target = "sm_90a", .seed = 1});
//   pleat::launch(kernel, blocks);
//   scope.statistics().count("wgmma");
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "../../error.hpp"
#include "../../traits.hpp"

namespace pleat::emulator {

struct Options {
  // One of targets(). It fixes the wave size, the shared memory and the instructions. Empty allows every instruction.
  std::string_view target = {};
  uint64 seed = 0;  // Chooses the order of blocks, warps and lanes.
  int multiprocessors = 4;
  int host_threads = 0;  // 0: one for each core.
  bool count_bank_conflicts = false;
};

struct Statistics {
  // How often the instructions whose names start so have run: "v_mfma", "mma.m16n8k16.f16", "cp.async". An instruction
  // that a warp or a warpgroup runs together counts once.
  [[nodiscard]] int64 count(std::string_view prefix) const;

  std::map<std::string, int64> instructions;
  // With count_bank_conflicts: the warps' accesses to shared memory, and the extra cycles that their conflicts cost.
  int64 shared_accesses = 0;
  int64 bank_conflicts = 0;
};

// "portable", "sm_80", "sm_90a", "gfx906" and so on.
std::vector<std::string_view> targets();

// Governs this host thread's launches while it lives. Scopes nest, and the statistics of each include those within it.
class Scope {
 public:
  // Throws invalid_argument for an unknown target.
  explicit Scope(const Options& options);
  ~Scope();
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  // The innermost scope of this host thread, or null.
  static const Scope* current();

  [[nodiscard]] const Options& options() const { return options_; }
  [[nodiscard]] const Statistics& statistics() const { return statistics_; }

 private:
  friend struct Recorder;

  Options options_;
  Statistics statistics_;
  Scope* outer_;
};

}  // namespace pleat::emulator
