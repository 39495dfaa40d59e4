// Compiled as CUDA or HIP.
#include "passes.hpp"

#include <pleat/utility/arch/launch.hpp>
#include <pleat/utility/arch/primitives.hpp>

namespace pleat::driver {

template <class Pass>
struct ForEach {
  static constexpr int threads = 256;
  Pass pass;
  int64 count;

  PLEAT_DEVICE void operator()(char*) const {
    const int64 step = int64{block_count()} * threads;
    for (int64 i = int64{block_index()} * threads + thread_index(); i < count; i += step) pass(i);
  }
};

template <class Pass>
void launch_pass(const Pass& pass, int64 count) {
  const int64 blocks = detail::ceil_div(count, ForEach<Pass>::threads);
  launch(ForEach<Pass>{pass, count}, static_cast<int>(detail::lesser<int64>(blocks, 1 << 16)));
}

template void launch_pass(const Fill&, int64);
template void launch_pass(const Gather&, int64);
template void launch_pass(const Poison&, int64);
template void launch_pass(const FindPoison&, int64);
template void launch_pass(const FindOtherByte&, int64);

}  // namespace pleat::driver
