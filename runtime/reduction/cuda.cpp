// Reductions on NVIDIA's GPUs, through CUB.
#include <cub/block/block_reduce.cuh>

#include "kernels.hpp"

namespace pleat::detail::reduction {
namespace {

struct CubSum {
  using Reduce = cub::BlockReduce<float, block_threads>;
  using Storage = Reduce::TempStorage;

  PLEAT_DEVICE static float of(float value, Storage& storage) { return Reduce(storage).Sum(value); }
};

}  // namespace

void launch_on_gpu(const Pass& pass, const void* source, void* target, void* stream) {
  launch_pass<CubSum>(pass, source, target, stream);
}

}  // namespace pleat::detail::reduction
