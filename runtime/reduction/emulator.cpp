// Reductions on the emulator.
#include "kernels.hpp"

namespace pleat::detail::reduction {
namespace {

struct HostSum {
  using Storage = Array<float, block_threads>;

  static float of(float value, Storage& storage) {
    storage[thread_index()] = value;
    sync_block();
    for (int half = block_threads / 2; half > 0 && thread_index() == 0; half /= 2) {
      for (int i = 0; i < half; ++i) storage[i] += storage[i + half];
    }
    return thread_index() == 0 ? storage[0] : 0;
  }
};

}  // namespace

OwnedLauncher pass_on_emulator(const Pass& pass) { return launcher_of<HostSum>(pass); }

}  // namespace pleat::detail::reduction
