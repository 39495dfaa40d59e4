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

OwnedLauncher pass_on_gpu(const Pass& pass) { return launcher_of<CubSum>(pass); }

}  // namespace pleat::detail::reduction
