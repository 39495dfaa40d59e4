// As much of HIP's runtime as the tests call. Its one GPU is the target in PLEAT_HOST_IR_TARGET, whose retargeted
// kernels it runs on the emulator's fibers.
#include <dlfcn.h>
#include <hip/hip_runtime_api.h>

#include <array>
#include <cstdlib>
#include <cstring>
#include <map>
#include <pleat/utility/arch/host/emulator.hpp>
#include <pleat/utility/arch/host/engine.hpp>
#include <string>

namespace {

std::string target() {
  const char* const name = std::getenv("PLEAT_HOST_IR_TARGET");  // NOLINT(concurrency-mt-unsafe)
  return name != nullptr ? name : "";
}

// By the handles that the host's code has for them.
std::map<const void*, std::string>& kernel_names() {
  static std::map<const void*, std::string> names;
  return names;
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming)
extern "C" {

alignas(1024) std::array<char, std::size_t{64} * 1024> amdgcn_lds;
int amdgcn_block_size;
std::array<std::uint32_t, 3> amdgcn_grid;
int amdgcn_columns_run;
const void* amdgcn_arguments;
void amdgcn_begin_block();

void** __hipRegisterFatBinary(const void* /*code*/) { return nullptr; }
void __hipUnregisterFatBinary(void** /*code*/) {}
int __hipRegisterFunction(void** /*code*/, const void* handle, const char* name) {
  kernel_names()[handle] = name;
  return 0;
}
hipError_t __hipPopCallConfiguration(dim3* /*grid*/, dim3* /*block*/, size_t* /*bytes*/, hipStream_t* /*stream*/) {
  return hipErrorNotSupported;
}

hipError_t hipLaunchKernel(const void* handle, dim3 grid, dim3 block, void** arguments, size_t /*bytes*/,
                           hipStream_t /*stream*/) {
  struct Call {
    void (*entry)(void* argument);
    void* argument;
    mutable int block;
  };
  const std::string name = target() + "." + kernel_names()[handle];
  const Call call{reinterpret_cast<void (*)(void*)>(dlsym(RTLD_DEFAULT, name.c_str())), arguments[0], -1};
  if (call.entry == nullptr) return hipErrorInvalidDeviceFunction;

  const auto run_thread = [](const void* self, char* /*shared*/) {
    const Call& own = *static_cast<const Call*>(self);
    if (own.block != pleat::detail::emulation::running.block) {
      amdgcn_lds.fill(-1);  // NaNs
      amdgcn_begin_block();
    }
    own.block = pleat::detail::emulation::running.block;
    own.entry(own.argument);
  };
  if ((std::uint64_t{grid.x} * block.x) >> 32 != 0) return hipErrorInvalidConfiguration;
  amdgcn_block_size = static_cast<int>(block.x);
  amdgcn_grid = {grid.x, grid.y, grid.z};
  amdgcn_columns_run = grid.y > 1 ? 2 : static_cast<int>(grid.x);  // All of a folded grid would take hours.
  amdgcn_arguments = arguments[0];
  const pleat::emulator::Scope scope({.target = target(), .host_threads = 1});  // There is one LDS.
  pleat::detail::emulation::run({.name = name.c_str(),
                                 .kernel = &call,
                                 .kernel_bytes = sizeof(call),
                                 .call = run_thread,
                                 .blocks = amdgcn_columns_run * static_cast<int>(grid.y),
                                 .threads = amdgcn_block_size,
                                 .shared_bytes = 0,
                                 .starts_early = false});
  return hipSuccess;
}

hipError_t hipGetDeviceProperties(hipDeviceProp_t* properties, int /*device*/) {
  *properties = {};
  target().copy(properties->gcnArchName, sizeof(properties->gcnArchName) - 1);
  return target().empty() ? hipErrorNoDevice : hipSuccess;
}

hipError_t hipMalloc(void** memory, size_t bytes) {
  *memory = operator new(bytes);
  return hipSuccess;
}
hipError_t hipFree(void* memory) {
  operator delete(memory);
  return hipSuccess;
}
hipError_t hipMemcpy(void* to, const void* from, size_t bytes, hipMemcpyKind /*kind*/) {
  std::memcpy(to, from, bytes);
  return hipSuccess;
}
hipError_t hipGetLastError() { return hipSuccess; }
const char* hipGetErrorString(hipError_t /*error*/) { return "the host has no such kernel"; }

}  // extern "C"
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)
