#include "peer.hpp"

#include <algorithm>
#include <array>
#include <map>

#include "cublas.hpp"
#include "cudnn.hpp"
#include "driver/harness/text.hpp"
#include "runtime/device/scope.hpp"

namespace pleat::driver {
namespace {

// Gives cuDNN its better layout in place of CHWN, which it lacks. Packed tensors fill the same buffers in any layout.
std::string replace_chwn(Convolution& problem) {
  const std::array formats{&problem.input, &problem.filter, &problem.output};
  if (std::ranges::none_of(formats, [](const Format* format) { return format->layout == Layout::chwn; })) return {};
  const bool fp32 = problem.type == DataType::fp32;
  for (Format* format : formats) *format = fp32 ? Layout::nchw : Layout::nhwc;
  return text("cuDNN has no CHWN, so it ran {}.", fp32 ? "NCHW" : "NHWC");
}

std::optional<double> best_time(Trial& trial, const std::vector<Candidate>& engines, std::optional<int> launches) {
  std::multimap<double, const Candidate*> by_estimate;
  for (const Candidate& engine : engines) {
    try {
      by_estimate.emplace(trial.estimate_time(engine), &engine);
    } catch (const Error&) {
      continue;  // Its workspace does not fit, or it does not launch.
    }
  }
  // Estimates are noisy and include the host's share of a launch, so all that come close get a true measurement.
  std::optional<double> best;
  for (const auto& [estimate, engine] : by_estimate) {
    if (estimate > 1.15 * by_estimate.begin()->first + 10) break;
    const double time = trial.time(*engine, launches);
    best = std::min(time, best.value_or(time));
  }
  return best;
}

}  // namespace

PeerTime time_cudnn(Trial& trial, Convolution problem, const Device& device, const PlanOptions& options,
                    std::optional<int> launches) {
  const detail::DeviceScope scope(device);
  PeerTime peer{cudnn_version(), std::nullopt, replace_chwn(problem)};
  if (problem.padding_mode != PaddingMode::zeros ||
      std::ranges::any_of(problem.axes, [](const Axis& axis) { return axis.upsample > 1; })) {
    peer.note = "cuDNN has no padding modes and no upsampling.";
    return peer;
  }
  if (options.fusion.beta != 0 || options.fusion.activation != Activation::none || options.prologue.exists() ||
      options.moments.per != Per::none) {
    peer.note = "cuDNN is timed only on a convolution with nothing but a bias fused to it.";
    return peer;
  }
  if (options.fusion.bias) peer.note += peer.note.empty() ? "cuDNN added no bias." : " It added no bias.";
  if (options.fusion.scales != Scales{})
    peer.note += peer.note.empty() ? "cuDNN applied no scale." : " It applied no scale.";
  try {
    peer.microseconds = best_time(trial, cudnn_engines(problem, options.direction), launches);
    if (!peer.microseconds) peer.note = "cuDNN has no engine for this problem.";
  } catch (const Error& error) {
    peer.note = error.what();
  }
  return peer;
}

PeerTime time_cublas(Trial& trial, const std::vector<Candidate>& calls, std::optional<int> launches) {
  PeerTime peer{cublas_version(), std::nullopt, ""};
  std::string refusal;
  for (const Candidate& call : calls) {
    try {
      // A call that computed something else would be no baseline. But cuBLAS may round partial sums, so it still
      // counts.
      const std::string fault = trial.verify(call).fault;
      const double time = trial.time(call, launches);
      if (peer.microseconds && *peer.microseconds <= time) continue;
      peer.microseconds = time;
      peer.note = fault.empty() ? "" : "cuBLAS's result is outside Pleat's tolerance. " + fault;
    } catch (const Error& error) {
      refusal = error.what();
    }
  }
  if (!peer.microseconds) peer.note = refusal;
  return peer;
}

}  // namespace pleat::driver
