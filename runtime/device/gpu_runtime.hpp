// The few calls that Pleat makes to CUDA's or HIP's runtime, with no vendor header. Failures throw Error.
#pragma once

#include <cstddef>
#include <functional>
#include <mutex>
#include <optional>
#include <pleat/runtime/device.hpp>
#include <string>
#include <vector>

namespace pleat::detail::gpu {

struct Properties {
  std::string name;
  std::string architecture;
  int multiprocessors = 0;
};

struct Census {
  Device::Kind kind = Device::Kind::emulator;  // The build's back end, if it has one.
  std::vector<Properties> devices;
  std::string why_none;
};

// Taken once, at the first call.
const Census& census();

// Sends this thread's calls to a device. On CUDA, a current context on that device stays, and else its primary one is
// used. If it changed anything, it returns what leave() needs to put the thread back as it was.
std::optional<int> enter(int ordinal);
void leave(int entered) noexcept;

// Within the current device's memory. They do not wait.
void queue_copy(void* to, const void* from, std::size_t bytes, void* stream);

// The rest act on the current device, and wait for their work.
void* allocate(std::size_t bytes);
void release(void* memory) noexcept;
void set_bytes(void* memory, int value, std::size_t bytes);
// Either side may be the host's.
void copy(void* to, const void* from, std::size_t bytes);
void synchronize();

// Held while kernels are timed and while code is loaded, so that neither disturbs the other.
inline std::recursive_mutex timing_mutex;

// Queues work on the stream that it is given.
using Work = std::function<void(void* stream)>;

// Runs the work `repeats` times, and returns each one's microseconds.
std::vector<double> time_launches(const Work& work, int repeats);
// The same, but it captures the work in a graph first, so that the host's share of each launch is left out.
std::vector<double> time_replays(const Work& work, int repeats);

}  // namespace pleat::detail::gpu
