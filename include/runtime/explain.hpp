// How a plan sees its problem, and why it has the kernel that it has.
#pragma once

#include "../tensor_description/outline.hpp"
#include "plan.hpp"

namespace pleat {

// C(m, n) = the sum over k of A(m, k) * B(n, k).
struct GemmOutline {
  Figure a, b, c;
  std::int64_t parts = 1;         // One product for each group and phase. The views are the first one's.
  std::int64_t splits = 1;        // The blocks that share one tile's sum.
  std::int64_t batch_slices = 1;  // Launches, each on as much as 32-bit indices reach.
  bool packs_filter = false;      // B is then the packed copy.
  bool rearranged = false;        // The views say what the kernel computes, but it loads them in a way of its own.
};

struct Alternative {
  std::string kernel;
  std::string objection;     // Why it cannot run this problem. Empty if it can.
  double relative_time = 0;  // If it can: its estimated time over the chosen kernel's.
};

struct Explanation {
  std::string kernel;
  std::size_t workspace_bytes = 0;
  std::optional<GemmOutline> gemm;  // An empty batch and the bias gradient have none.
  std::vector<Alternative> alternatives;
  Provenance provenance;
};

// Throws what Plan's constructor would.
Explanation explain(const Convolution& problem, const Device& device, const PlanOptions& options = {});

}  // namespace pleat
