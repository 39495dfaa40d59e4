// Reductions on AMD's GPUs, through rocPRIM.
#include <rocprim/block/block_reduce.hpp>

#include "kernels.hpp"

namespace pleat::detail::reduction {
namespace {

// rocPRIM declares the shared memory itself, because ROCm 6 deprecates the type of a caller's.
struct RocprimSum {
  struct Storage {};

  PLEAT_DEVICE static float of(float value, Storage& /*storage*/) {
    float sum = 0;
    rocprim::block_reduce<float, block_threads>().reduce(value, sum);
    return sum;
  }
};

}  // namespace

OwnedLauncher pass_on_gpu(const Pass& pass) { return launcher_of<RocprimSum>(pass); }

}  // namespace pleat::detail::reduction
