// True fp32, for any GPU. Each thread has 8 by 8 sums.
#pragma once

#include <pleat/tensor_operation/atom/fma.hpp>

#include "instance.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class T>
void fma(KernelList& list) {
  const TiledKernels<T, Fma<T>> kernels{list, "fma", 9.5F};
  constexpr GemmConfig square{.tile = {128, 128, 16}, .warps = {2, 4}, .min_blocks = 2, .split_k = true};
  constexpr GemmConfig tall{.tile = {128, 64, 16}, .warps = {2, 2}, .min_blocks = 3, .split_k = true};
  kernels.template add<square, Variant{.reading = Reading::runs, .rank = 2}>(75);
  kernels.template add<tall, Variant{.reading = Reading::runs}>(55);
  kernels.template add<tall, Variant{.reading = Reading::channels}>(55);
  kernels.template add_products<square>(20);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
