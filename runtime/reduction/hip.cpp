// Reductions on AMD's GPUs, through rocPRIM.
#include <rocprim/block/block_reduce.hpp>

#include "kernels.hpp"

namespace pleat::detail::reduction {
namespace {

struct RocprimSum {
  using Reduce = rocprim::block_reduce<float, block_threads>;
  using Storage = Reduce::storage_type;

  PLEAT_DEVICE static float of(float value, Storage& storage) {
    float sum = 0;
    Reduce().reduce(value, sum, storage);
    return sum;
  }
};

}  // namespace

void launch_on_gpu(const Pass& pass, const void* source, void* target, void* stream) {
  launch_pass<RocprimSum>(pass, source, target, stream);
}

}  // namespace pleat::detail::reduction
