#include "timing.hpp"

#include <algorithm>
#include <cstdint>
#include <pleat/utility/traits.hpp>

#include "runtime/device/gpu_runtime.hpp"

namespace pleat::driver {
namespace {

constexpr std::size_t rotated_bytes = 150'000'000;
constexpr std::size_t most_sets = 256;  // Problems too small to fill the rotation with these are bound by latency.
constexpr int replays = 7;
constexpr int usual_launches = 10;
constexpr double longest_usual_replay_us = 5000;

}  // namespace

GpuTimer::GpuTimer(const Operands& operands, const OperandBytes& bytes) : sets_{operands} {
  const std::size_t sets = std::min(detail::ceil_div(rotated_bytes, bytes.total() + 1), most_sets);
  const std::size_t slack = 2 * Memory::alignment * 7;  // To align each of the seven operands.
  std::byte* next = copies_.emplace(true, (sets - 1) * (bytes.total() + slack)).data();

  // A copy keeps its original's misalignment.
  const auto duplicate = [&next](const void* original, std::size_t size) -> void* {
    if (original == nullptr) return nullptr;
    const std::size_t misalignment = reinterpret_cast<std::uintptr_t>(original) % Memory::alignment;
    std::byte* copy = next + misalignment;
    next += detail::round_up(misalignment + size, Memory::alignment);
    detail::gpu::copy(copy, original, size);
    return copy;
  };
  while (sets_.size() < sets) {
    Operands& set = sets_.emplace_back(operands);
    set.input = duplicate(operands.input, bytes.input);
    set.filter = duplicate(operands.filter, bytes.filter);
    set.output_gradient = duplicate(operands.output_gradient, bytes.output_gradient);
    set.bias = duplicate(operands.bias, bytes.bias);
    set.residual = duplicate(operands.residual, bytes.residual);
    set.result = duplicate(operands.result, bytes.result);
    set.joined_input = duplicate(operands.joined_input, bytes.joined_input);
    set.norm_input = duplicate(operands.norm_input, bytes.norm_input);
  }
}

void GpuTimer::reserve_workspace(std::size_t bytes) {
  if (!workspace_ || workspace_->size() < bytes) workspace_.emplace(true, bytes);
  for (Operands& set : sets_) {
    set.workspace = workspace_->data();
    set.workspace_bytes = bytes;
  }
}

double GpuTimer::estimate(const Candidate& candidate) {
  reserve_workspace(candidate.workspace_bytes);
  // The first call loads the kernel.
  return detail::gpu::time_launches([&](void* stream) { candidate.run(sets_.front(), stream); }, 2).back();
}

double GpuTimer::time(const Candidate& candidate, std::optional<int> launches) {
  const int affordable = static_cast<int>(longest_usual_replay_us / std::max(estimate(candidate), 1.0));
  const std::size_t count =
      detail::round_up(launches.value_or(std::clamp(affordable, 1, usual_launches)), sets_.size());
  const auto launch_all = [&](void* stream) {
    for (std::size_t i = 0; i < count; ++i) candidate.run(sets_[i % sets_.size()], stream);
  };
  std::vector<double> times = detail::gpu::time_replays(launch_all, 1 + replays);
  times.erase(times.begin());  // The first replay uploads the graph.
  std::sort(times.begin(), times.end());
  return times[replays / 2] / static_cast<double>(count);
}

}  // namespace pleat::driver
