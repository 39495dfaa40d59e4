#include "copy.hpp"

#include <algorithm>

#include "driver/harness/timing.hpp"
#include "runtime/device/scope.hpp"

namespace pleat::driver {
namespace {

constexpr std::size_t beyond_any_cache = 150'000'000;
constexpr int plain_repeats = 9;

double copy_time(std::size_t bytes, std::optional<int> launches) {
  const Memory from(true, bytes);
  const Memory to(true, bytes);
  const Operands operands{.input = from.data(), .result = to.data()};
  const Candidate copy{
      [bytes](const Operands& set, void* stream) { detail::gpu::queue_copy(set.result, set.input, bytes, stream); }};
  const double in_graph = GpuTimer(operands, {.input = bytes, .result = bytes}).time(copy, launches);
  if (bytes < beyond_any_cache) return in_graph;

  // A graph may give its copies to a slower engine than a stream does.
  std::vector<double> times =
      detail::gpu::time_launches([&](void* stream) { copy.run(operands, stream); }, plain_repeats);
  std::ranges::sort(times);
  return std::min(in_graph, times[plain_repeats / 2]);
}

}  // namespace

PeerTime time_copy(const Device& device, std::size_t bytes, std::optional<int> launches) {
  const detail::DeviceScope scope(device);
  if (bytes == 0) return {"copy", std::nullopt, "There is nothing to copy, so there is no baseline."};
  try {
    return {"copy", copy_time(bytes, launches), ""};
  } catch (const Error& error) {
    if (error.kind() != Error::Kind::out_of_memory) throw;
    return {"copy", std::nullopt, std::string("The copy bandwidth was not measured. ") + error.what()};
  }
}

}  // namespace pleat::driver
