#include "gpu_runtime.hpp"

#include <memory>
#include <type_traits>

// The two runtimes differ in little but their prefix.
#if defined(PLEAT_WITH_CUDA)
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#else
#include <hip/hip_runtime_api.h>
#define GPU(name) hip##name
#endif

namespace pleat::detail::gpu {
namespace {

void check(GPU(Error_t) status, const std::string& action);

#if defined(PLEAT_WITH_CUDA)
constexpr const char* vendor = "CUDA";
constexpr Device::Kind kind = Device::Kind::cuda;

Properties properties_of(int ordinal) {
  cudaDeviceProp device{};
  check(cudaGetDeviceProperties(&device, ordinal), "describe a device");
  const int capability = 10 * device.major + device.minor;
  return {device.name, "sm_" + std::to_string(capability) + (capability == 90 ? "a" : ""), device.multiProcessorCount};
}
#else
constexpr const char* vendor = "HIP";
constexpr Device::Kind kind = Device::Kind::hip;

Properties properties_of(int ordinal) {
  hipDeviceProp_t device{};
  check(hipGetDeviceProperties(&device, ordinal), "describe a device");
  const std::string with_features = device.gcnArchName;
  return {device.name, with_features.substr(0, with_features.find(':')), device.multiProcessorCount};
}
#endif

void check(GPU(Error_t) status, const std::string& action) {
  if (status == GPU(Success)) return;
  static_cast<void>(GPU(GetLastError)());
  throw Error(status == GPU(ErrorMemoryAllocation) ? Error::Kind::out_of_memory : Error::Kind::device_fault,
              vendor + (" could not " + action) + ": " + GPU(GetErrorString)(status) + ".");
}

Census take_census() {
  Census found{kind, {}, {}};
  try {
    int count = 0;
    check(GPU(GetDeviceCount)(&count), "find a GPU");
    for (int ordinal = 0; ordinal < count; ++ordinal) found.devices.push_back(properties_of(ordinal));
    if (count == 0) found.why_none = std::string(vendor) + " found no GPU.";
  } catch (const Error& error) {
    found.why_none = error.what();
  }
  return found;
}

template <class Handle>
auto owned(Handle handle, GPU(Error_t) (*destroy)(Handle)) {
  const auto deleter = [destroy](Handle doomed) { static_cast<void>(destroy(doomed)); };
  return std::unique_ptr<std::remove_pointer_t<Handle>, decltype(deleter)>(handle, deleter);
}

auto make_stream() {
  GPU(Stream_t) stream = nullptr;
  check(GPU(StreamCreate)(&stream), "create a stream");
  return owned(stream, GPU(StreamDestroy));
}

auto record_event(GPU(Stream_t) stream) {
  GPU(Event_t) handle = nullptr;
  check(GPU(EventCreate)(&handle), "create an event");
  auto event = owned(handle, GPU(EventDestroy));
  check(GPU(EventRecord)(handle, stream), "record an event");
  return event;
}

auto capture(const Work& work) {
  const auto stream = make_stream();
  GPU(Graph_t) handle = nullptr;
  check(GPU(StreamBeginCapture)(stream.get(), GPU(StreamCaptureModeRelaxed)), "begin a graph");
  try {
    work(stream.get());
  } catch (...) {
    if (GPU(StreamEndCapture)(stream.get(), &handle) == GPU(Success)) owned(handle, GPU(GraphDestroy));
    throw;
  }
  check(GPU(StreamEndCapture)(stream.get(), &handle), "capture a graph");
  const auto graph = owned(handle, GPU(GraphDestroy));
  GPU(GraphExec_t) executable = nullptr;
  check(GPU(GraphInstantiateWithFlags)(&executable, graph.get(), 0), "instantiate a graph");
  return owned(executable, GPU(GraphExecDestroy));
}

}  // namespace

const Census& census() {
  static const Census once = take_census();
  return once;
}

// cuda_context.cpp has CUDA's.
#if !defined(PLEAT_WITH_CUDA)
std::optional<int> enter(int ordinal) {
  int previous = 0;
  check(hipGetDevice(&previous), "find the current device");
  check(hipSetDevice(ordinal), "make a device current");
  return previous == ordinal ? std::nullopt : std::optional(previous);
}

void leave(int entered) noexcept { static_cast<void>(hipSetDevice(entered)); }
#endif

void* allocate(std::size_t bytes) {
  void* memory = nullptr;
  check(GPU(Malloc)(&memory, bytes), "allocate " + std::to_string(bytes) + " bytes");
  return memory;
}

void release(void* memory) noexcept { static_cast<void>(GPU(Free)(memory)); }

void set_bytes(void* memory, int value, std::size_t bytes) {
  check(GPU(Memset)(memory, value, bytes), "fill memory");
  synchronize();
}

void queue_copy(void* to, const void* from, std::size_t bytes, void* stream) {
  check(GPU(MemcpyAsync)(to, from, bytes, GPU(MemcpyDeviceToDevice), static_cast<GPU(Stream_t)>(stream)),
        "copy memory");
}

void copy(void* to, const void* from, std::size_t bytes) {
  check(GPU(Memcpy)(to, from, bytes, GPU(MemcpyDefault)), "copy memory");
  synchronize();
}

void synchronize() { check(GPU(DeviceSynchronize)(), "finish a kernel"); }

std::vector<double> time_launches(const Work& work, int repeats) {
  const std::scoped_lock lock(timing_mutex);
  const auto stream = make_stream();
  // All are queued before any is awaited, so the GPU does not idle between them.
  std::vector<decltype(record_event(nullptr))> events;
  events.push_back(record_event(stream.get()));
  for (int i = 0; i < repeats; ++i) {
    work(stream.get());
    events.push_back(record_event(stream.get()));
  }
  synchronize();
  std::vector<double> microseconds;
  for (int i = 0; i < repeats; ++i) {
    float milliseconds = 0;
    check(GPU(EventElapsedTime)(&milliseconds, events[i].get(), events[i + 1].get()), "read an event's time");
    microseconds.push_back(1000.0 * milliseconds);
  }
  return microseconds;
}

std::vector<double> time_replays(const Work& work, int repeats) {
  const std::scoped_lock lock(timing_mutex);
  const auto graph = capture(work);
  return time_launches(
      [&](void* stream) { check(GPU(GraphLaunch)(graph.get(), static_cast<GPU(Stream_t)>(stream)), "launch a graph"); },
      repeats);
}

}  // namespace pleat::detail::gpu
