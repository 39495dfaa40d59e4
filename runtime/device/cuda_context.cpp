// Entering a device through CUDA's driver. The runtime's cudaSetDevice() would replace the caller's context, and could
// not put back the lack of one.
#include <cuda.h>
#include <dlfcn.h>

#include <atomic>

#include "gpu_runtime.hpp"

namespace pleat::detail::gpu {
namespace {

// Not through the runtime, which may make a context for whatever it is asked. The census has started the driver.
template <class Function>
Function* find_in_driver(const char* symbol) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  void* function = library == nullptr ? nullptr : dlsym(library, symbol);
  if (function == nullptr) throw Error(Error::Kind::no_device, std::string("The CUDA driver lacks ") + symbol + ".");
  return reinterpret_cast<Function*>(function);
}

// In two steps, so that cuda.h's macros add a symbol's version to its name.
#define PLEAT_FIND_SYMBOL(symbol) find_in_driver<decltype(symbol)>(#symbol)
#define PLEAT_FIND(name) PLEAT_FIND_SYMBOL(name)

class Contexts {
 public:
  [[nodiscard]] bool current_is_on(int ordinal) const {
    CUdevice device = 0;
    return get_current_device_(&device) == CUDA_SUCCESS && device == device_of(ordinal);
  }

  void push_primary(int ordinal) { require(push_(primary_of(ordinal))); }

  void pop() const noexcept {
    CUcontext popped = nullptr;
    pop_(&popped);
  }

 private:
  [[nodiscard]] CUdevice device_of(int ordinal) const {
    CUdevice device = 0;
    require(get_device_(&device, ordinal));
    return device;
  }

  // It is never released, since queued work needs it. After a reset of the device, retaining it starts it again.
  CUcontext primary_of(int ordinal) {
    const CUdevice device = device_of(ordinal);
    CUcontext context = primaries_[ordinal];
    unsigned flags = 0;
    int active = 0;
    require(get_primary_state_(device, &flags, &active));
    if (context != nullptr && active != 0) return context;
    require(retain_primary_(&context, device));
    return primaries_[ordinal] = context;
  }

  void require(CUresult status) const {
    if (status == CUDA_SUCCESS) return;
    const char* reason = nullptr;
    describe_(status, &reason);
    throw Error(
        status == CUDA_ERROR_OUT_OF_MEMORY ? Error::Kind::out_of_memory : Error::Kind::no_device,
        std::string("CUDA could not make a device current: ") + (reason != nullptr ? reason : "unknown error") + ".");
  }

  decltype(cuGetErrorString)* describe_ = PLEAT_FIND(cuGetErrorString);
  decltype(cuDeviceGet)* get_device_ = PLEAT_FIND(cuDeviceGet);
  decltype(cuCtxGetDevice)* get_current_device_ = PLEAT_FIND(cuCtxGetDevice);
  decltype(cuCtxPushCurrent)* push_ = PLEAT_FIND(cuCtxPushCurrent);
  decltype(cuCtxPopCurrent)* pop_ = PLEAT_FIND(cuCtxPopCurrent);
  decltype(cuDevicePrimaryCtxGetState)* get_primary_state_ = PLEAT_FIND(cuDevicePrimaryCtxGetState);
  decltype(cuDevicePrimaryCtxRetain)* retain_primary_ = PLEAT_FIND(cuDevicePrimaryCtxRetain);
  std::vector<std::atomic<CUcontext>> primaries_ = std::vector<std::atomic<CUcontext>>(census().devices.size());
};

#undef PLEAT_FIND
#undef PLEAT_FIND_SYMBOL

// Never destroyed, since plans may be static too.
Contexts& contexts() {
  static Contexts& once = *new Contexts;
  return once;
}

}  // namespace

std::optional<int> enter(int ordinal) {
  if (contexts().current_is_on(ordinal)) return std::nullopt;
  contexts().push_primary(ordinal);
  return ordinal;
}

void leave(int /*entered*/) noexcept { contexts().pop(); }

}  // namespace pleat::detail::gpu
