#include <cuda.h>
#include <cuda_runtime_api.h>

#include <array>
#include <pleat/utility/arch/nvidia/early_start.hpp>

#include "load.hpp"

namespace pleat::detail {
namespace {

// The runtime has calls for libraries only from CUDA 12.8 on.
#define PLEAT_FROM_DRIVER(name) driver_function<decltype(name)>(#name)
struct Driver {
  decltype(cuGetErrorString)* describe = PLEAT_FROM_DRIVER(cuGetErrorString);
  decltype(cuDeviceGet)* get_device = PLEAT_FROM_DRIVER(cuDeviceGet);
  decltype(cuLibraryLoadData)* load_library = PLEAT_FROM_DRIVER(cuLibraryLoadData);
  decltype(cuLibraryGetKernel)* get_kernel = PLEAT_FROM_DRIVER(cuLibraryGetKernel);
  decltype(cuKernelGetFunction)* get_function = PLEAT_FROM_DRIVER(cuKernelGetFunction);
  decltype(cuKernelSetAttribute)* set_attribute = PLEAT_FROM_DRIVER(cuKernelSetAttribute);
  decltype(cuLaunchKernelEx)* launch = PLEAT_FROM_DRIVER(cuLaunchKernelEx);

  void require(CUresult status, const char* action) const {
    if (status == CUDA_SUCCESS) return;
    const char* reason = nullptr;
    describe(status, &reason);
    throw Error(Error::Kind::device_fault,
                std::string("CUDA could not ") + action + ": " + (reason != nullptr ? reason : "unknown error") + ".");
  }
};
#undef PLEAT_FROM_DRIVER

// While it lives, this thread may load code without spoiling a graph that is being captured.
class OutsideCapture {
 public:
  OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  ~OutsideCapture() { cudaThreadExchangeStreamCaptureMode(&mode_); }
  OutsideCapture(const OutsideCapture&) = delete;
  OutsideCapture& operator=(const OutsideCapture&) = delete;

 private:
  cudaStreamCaptureMode mode_ = cudaStreamCaptureModeRelaxed;
};

// A library, unlike a module, belongs to no context: the driver loads it into each one that launches it.
class Loaded final : public Launcher {
 public:
  Loaded(const Device& device, const Code& code) : facts_(code.facts) {
    int most = 0;
    check(cudaDeviceGetAttribute(&most, cudaDevAttrMaxSharedMemoryPerBlockOptin, device.ordinal()),
          "describe a device");
    if (facts_.shared_bytes > most) {
      throw Error(Error::Kind::invalid_argument, "The kernel needs " + std::to_string(facts_.shared_bytes) +
                                                     " bytes of shared memory, but a block can have only " +
                                                     std::to_string(most) + ".");
    }
    const OutsideCapture outside;
    CUlibrary library = nullptr;
    driver_.require(driver_.load_library(&library, code.bytes.data(), nullptr, nullptr, 0, nullptr, nullptr, 0),
                    "load a specialised kernel");
    driver_.require(driver_.get_kernel(&kernel_, library, entry_name), "find a specialised kernel");
    // Into the current one now, so that a failure comes while a built-in kernel can still take its place.
    CUfunction loaded = nullptr;
    driver_.require(driver_.get_function(&loaded, kernel_), "load a specialised kernel");
    CUdevice handle = 0;
    driver_.require(driver_.get_device(&handle, device.ordinal()), "find a device");
    driver_.require(
        driver_.set_attribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, facts_.shared_bytes, kernel_, handle),
        "reserve a kernel's shared memory");
  }

  void launch(const Pointers& pointers, void* stream) const override {
    const LaunchShape& shape = facts_.shape;
    if (shape.blocks == 0) return;
    TensorMaps maps{};
    const std::array data{pointers.source, pointers.joined_source, pointers.filter};
    for (int i = 0; i < maps.size; ++i) {
      if (facts_.takes_maps && shape.maps[i].rank > 0) maps[i] = encode_tensor_map(shape.maps[i], data[i]);
    }
    CUlaunchAttribute overlap{};
    overlap.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    overlap.value.programmaticStreamSerializationAllowed = 1;
    CUlaunchConfig config{.gridDimX = static_cast<unsigned>(shape.blocks),
                          .gridDimY = 1,
                          .gridDimZ = 1,
                          .blockDimX = static_cast<unsigned>(shape.threads),
                          .blockDimY = 1,
                          .blockDimZ = 1,
                          .sharedMemBytes = static_cast<unsigned>(facts_.shared_bytes),
                          .hStream = static_cast<CUstream>(stream),
                          .attrs = &overlap,
                          .numAttrs = 0};
    Pointers copy = pointers;
    std::array<void*, 2> arguments{&copy, &maps};
    launch_early_if_it_pays(facts_.starts_early, stream, [&](bool early) {
      config.numAttrs = early ? 1 : 0;
      driver_.require(driver_.launch(&config, reinterpret_cast<CUfunction>(kernel_), arguments.data(), nullptr),
                      "launch a kernel");
    });
  }

 private:
  Driver driver_;
  LaunchFacts facts_;
  CUkernel kernel_ = nullptr;
};

}  // namespace

std::shared_ptr<const Launcher> load(const Device& device, const Code& code) {
  return std::make_shared<Loaded>(device, code);
}

}  // namespace pleat::detail
