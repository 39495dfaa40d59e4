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

// Whether there is one set of numbers for the whole batch, or one for each image.
enum class Per { none, batch, image };

// What the input goes through before it is upsampled and padded, in this order. Padding stays zero.
struct Prologue {
  // So many of the input's last channels come from `joined_input`, which lies as `joined` says. The problem's `input`
  // then says how the others lie.
  std::int64_t joined_channels = 0;
  Format joined{};
  Per scale_and_shift = Per::none;           // An fp32 factor and an addend for each channel.
  Activation activation = Activation::none;  // Not clamp.
  float slope = Fusion{}.slope;

  [[nodiscard]] bool maps() const { return scale_and_shift != Per::none || activation != Activation::none; }
  [[nodiscard]] bool exists() const { return maps() || joined_channels != 0; }
};

// The means and the variances of the forward pass's result, as that is stored.
struct MomentOptions {
  Per per = Per::none;
  std::int64_t sets = 0;  // Of neighbouring channels, as a group norm's groups. 0 gives each channel its own.
};

// Takes the gradient of activation(scale * x + shift) back through the activation, so the result is that of its
// argument: g. It also gives each channel's means of g and of g * x, which the backward pass of a norm needs.
struct NormGradient {
  Per per = Per::none;                       // Of the scales, the shifts and the means.
  Activation activation = Activation::none;  // Or relu, leaky_relu or silu.
  float slope = Fusion{}.slope;
};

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
  Prologue prologue{};  // For the forward pass and the weight gradient.
  MomentOptions moments{};
  // The weight gradient of fp16 or bf16 tensors is written in fp32, so it is not rounded and does not overflow.
  bool fp32_gradient = false;
  NormGradient norm_gradient{};  // For the data gradient and the forward pass, in fp16 or bf16.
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
  ScaleOperands scales{};
  const void* joined_input = nullptr;
  const float* prologue_scale = nullptr;  // These two are (channel) or (image, channel).
  const float* prologue_shift = nullptr;
  // These two are (set) or (image, set). A norm's gradient has only means: (2, channel) or (image, 2, channel).
  float* means = nullptr;
  float* variances = nullptr;
  const void* norm_input = nullptr;   // x, which lies as the result does.
  const float* norm_scale = nullptr;  // These two are (channel) or (image, channel).
  const float* norm_shift = nullptr;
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

// Of `input` and `joined_input`. With no joined channels, the second is empty.
std::pair<TensorGeometry, TensorGeometry> input_parts(const Convolution& problem, const Prologue& prologue);

struct KernelVerdict {
  std::string kernel;
  std::string objection;  // Why it cannot run this problem. Empty if it can.
};

// The device's kernels for this type and direction: those that can run the problem, best first, then the others.
std::vector<KernelVerdict> consider_kernels(const Convolution& problem, const Device& device,
                                            const PlanOptions& options = {});

}  // namespace pleat
