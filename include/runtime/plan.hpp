// A convolution with its kernel chosen, ready to run on your pointers and stream.
#pragma once

#include <cstddef>
#include <limits>
#include <memory>
#include <string>
#include <vector>

#include "convolution.hpp"
#include "device.hpp"
#include "provenance.hpp"

namespace pleat {
namespace detail {

struct Planned;

// What every kind of plan has.
class AnyPlan {
 public:
  explicit AnyPlan(std::shared_ptr<const Planned> planned) : planned_(std::move(planned)) {}

  [[nodiscard]] const std::string& kernel() const;
  [[nodiscard]] std::size_t workspace_bytes() const;
  [[nodiscard]] const Provenance& provenance() const;

 protected:
  std::shared_ptr<const Planned> planned_;
};

}  // namespace detail

enum class Direction { forward, data_gradient, weight_gradient, bias_gradient };

struct PlanOptions {
  Direction direction = Direction::forward;
  Fusion fusion{};
  std::size_t workspace_limit = std::numeric_limits<std::size_t>::max();
  // Runs take a filter that prepare_filter() wrote, and spend no time or workspace on rearranging it.
  bool prepared_filter = false;
  // A name from consider_kernels(). It overrides the tuning records. Empty lets Pleat choose.
  std::string kernel{};
  // Compiles a kernel for this very shape, which takes some seconds unless it is in the cache.
  bool specialize = false;
  // The folder of your tuning records and compiled kernels. Empty means PLEAT_DB, or else the XDG cache folder.
  std::string db{};
};

// Device pointers, each aligned at least to its element. The result and the workspace overlap no other operand.
//
//   direction         reads                     result
//   forward           input, filter             the output
//   data_gradient     output_gradient, filter   the input's gradient
//   weight_gradient   input, output_gradient    the filter's gradient
//   bias_gradient     output_gradient           the bias's gradient
struct Operands {
  const void* input = nullptr;
  const void* filter = nullptr;
  const void* output_gradient = nullptr;
  const void* bias = nullptr;      // One for each output channel.
  const void* residual = nullptr;  // Lies as the output does, and may be the output.
  void* result = nullptr;
  void* workspace = nullptr;  // Aligned to 16 bytes.
  std::size_t workspace_bytes = 0;
  const float* scale = nullptr;  // These two have one for each output channel.
  const float* shift = nullptr;
};

// Immutable and cheap to copy. Threads and streams may share one, each call with a workspace of its own.
class Plan : public detail::AnyPlan {
 public:
  using AnyPlan::AnyPlan;
  Plan(const Convolution& problem, const Device& device, const PlanOptions& options = {});

  // Queues the work on a cudaStream_t or hipStream_t. It neither allocates nor synchronises, so a graph can capture it.
  // The emulator ignores the stream and finishes before it returns.
  void run(const Operands& operands, void* stream = nullptr) const;

  // For plans made with `prepared_filter`. The prepared form is aligned to 16 bytes, and belongs to this plan.
  [[nodiscard]] std::size_t prepared_filter_bytes() const;
  void prepare_filter(const void* filter, void* prepared, void* stream = nullptr) const;
};

struct KernelVerdict {
  std::string kernel;
  std::string objection;  // Why it cannot run this problem. Empty if it can.
};

// The device's kernels for this type and direction: those that can run the problem, best first, then the others.
std::vector<KernelVerdict> consider_kernels(const Convolution& problem, const Device& device,
                                            const PlanOptions& options = {});

}  // namespace pleat
