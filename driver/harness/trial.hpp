// Runs kernels on one problem, in guarded buffers, and holds their results against the reference.
//
//   Trial trial(problem, device, options);
//   const Verdict verdict = trial.verify(Plan(problem, device, options));
//   EXPECT_TRUE(verdict.passed()) << verdict.fault;
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <pleat/runtime/plan.hpp>
#include <string>
#include <vector>

#include "reference/computation.hpp"

namespace pleat::driver {

struct TrialData {
  reference::Pattern pattern = reference::Pattern::exact;
  // Tensors start this many elements past a multiple of 256 bytes. If not 0, scratch memory starts 16 bytes past one.
  int misalignment = 0;
  bool residual_in_place = false;
  // Any that is not empty stands in for the pattern. Each is in logical order, and rounded to its tensor's type.
  std::vector<double> input{}, filter{}, output_gradient{}, bias{};
};

// The tensors of an operation, and its definition. One that is no convolution takes its operands as input and filter.
struct TrialSetup {
  struct Tensor {
    const char* name;
    TensorGeometry geometry;
    std::int64_t offset = 0;  // This many more poisoned elements lie before it. Operands point past them.
  };

  DataType type = DataType::fp32;
  std::optional<DataType> result_type{};
  Scales scales{};
  std::int64_t channels = 1;  // For a filter that has a scale for each.
  std::optional<Tensor> input{}, filter{}, output_gradient{}, bias{}, residual{};
  std::optional<Tensor> joined_input{}, prologue_norm{};  // The second is the scale, and the shift.
  std::optional<Tensor> norm_input{}, norm_numbers{};     // Likewise.
  MomentOptions moments{};
  Per norm_means = Per::none;
  Tensor result;
  bool reads_result = false;  // It then starts as the residual, and else as NaNs.
  bool prepared_filter = false;
  bool fp32_result = false;
  std::function<reference::Computation(const reference::Sources&)> definition;
};

// A plan, or anything else that computes the trial's result.
struct Candidate {
  using Run = std::function<void(const Operands& operands, void* stream)>;

  Run run;
  std::size_t workspace_bytes = 0;
};

struct Verdict {
  std::string fault;  // A sentence about the first wrong element or stray write. Empty if there is none.
  // All elements must have been written. Of a big result, only a sample is compared with the reference.
  std::int64_t compared = 0;
  std::int64_t elements = 0;

  [[nodiscard]] bool passed() const { return fault.empty(); }
};

// The buffers and the reference's result serve any number of kernels. Faults of the device are thrown.
class Trial {
 public:
  // Of the options, it reads those that say what to compute, and prepared_filter.
  Trial(const Convolution& problem, const Device& device, const PlanOptions& options, TrialData data = {});
  Trial(TrialSetup setup, const Device& device, TrialData data = {});
  ~Trial();
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  [[nodiscard]] Candidate candidate(const Plan& plan) const;

  Verdict verify(const Candidate& candidate);
  Verdict verify(const Plan& plan) { return verify(candidate(plan)); }
  // The same, but the emulator's faults are verdicts too. A GPU is of no use after one, so its faults are still thrown.
  Verdict judge(const Candidate& candidate);

  // Runs once, and checks nothing.
  void run(const Candidate& candidate);
  // Runs once, and gives the whole result in logical order.
  std::vector<double> result(const Candidate& candidate);

  // Microseconds for one call. timing.hpp has the method.
  double time(const Candidate& candidate, std::optional<int> launches = std::nullopt);
  // From a single call on warm caches: enough to tell a slow kernel from a fast one.
  double estimate_time(const Candidate& candidate);

 private:
  class State;
  std::unique_ptr<State> state_;
};

}  // namespace pleat::driver
