#include <hip/hip_runtime_api.h>

#include <array>
#include <pleat/utility/arch/amd/grid.hpp>

#include "load.hpp"

namespace pleat::detail {
namespace {

void check(hipError_t status, const char* action) {
  if (status == hipSuccess) return;
  static_cast<void>(hipGetLastError());
  throw Error(Error::Kind::device_fault,
              std::string("HIP could not ") + action + ": " + hipGetErrorString(status) + ".");
}

// Shared memory is static here, so the compiler has refused a kernel with too much.
class Loaded final : public Launcher {
 public:
  explicit Loaded(const Code& code) : bytes_(code.bytes), shape_(code.facts.shape) {
    hipModule_t module = nullptr;
    check(hipModuleLoadData(&module, bytes_.data()), "load a specialised kernel");
    check(hipModuleGetFunction(&function_, module, entry_name), "find a specialised kernel");
  }

  void launch(const Pointers& pointers, void* stream) const override {
    if (shape_.blocks == 0) return;
    Pointers copy = pointers;
    char no_maps = 0;
    std::array<void*, 2> arguments{&copy, &no_maps};
    const FoldedGrid grid = folded_grid(shape_.blocks);
    check(hipModuleLaunchKernel(function_, grid.columns, grid.rows, 1, shape_.threads, 1, 1, 0,
                                static_cast<hipStream_t>(stream), arguments.data(), nullptr),
          "launch a kernel");
  }

 private:
  std::string bytes_;  // HIP may read them as late as the first launch.
  LaunchShape shape_;
  hipFunction_t function_ = nullptr;
};

}  // namespace

std::shared_ptr<const Launcher> load(const Device& /*device*/, const Code& code) {
  return std::make_shared<Loaded>(code);
}

}  // namespace pleat::detail
