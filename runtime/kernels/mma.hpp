// Tensor cores through mma.sync, for sm_80 and later. Each kernel fits the 99 KiB that the smallest of those gives a
// block.
#pragma once

#include <pleat/tensor_operation/atom/mma_sync.hpp>

#include "instance.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class Operand>
void mma(KernelList& list) {
  using Atom = MmaSync<Operand>;
  constexpr int bytes = sizeof(ElementOf<Operand>);
  constexpr int k = 64 / bytes;
  constexpr bool triple = same<Operand, tfloat32x3>;
  const TiledKernels<Operand, Atom> kernels{list,
                                            triple                    ? "mma_tf32x3"
                                            : same<Operand, tfloat32> ? "mma_tf32"
                                                                      : "mma",
                                            0.6F * bytes * (triple ? 3.5F : 1)};

  constexpr GemmConfig vectors{
      .tile = {128, 128, k}, .warps = {4, 2}, .stages = 4, .min_blocks = triple ? 1 : 2, .split_k = true};
  constexpr GemmConfig gather{.tile = {128, 64, 32}, .warps = {4, 2}, .stages = 3, .min_blocks = 2};
  kernels.template add<vectors, Variant{.reading = Reading::channels}>(10 * bytes);
  kernels.template add<gather, Variant{}>(220);
  if constexpr (bytes == 2) {
    kernels.template add<vectors, Variant{.reading = Reading::pixels}>(10 * bytes);
    kernels.template add_products<vectors>(5 * bytes);
  }

  if constexpr (bytes > 1) {
    constexpr GemmConfig runs{.tile = {128, 128, 32},
                              .warps = {4, 2},
                              .a_lanes = Along::k,
                              .b_lanes = Along::k,
                              .vector_stores = VectorStores::none,
                              .split_k = true};
    constexpr GemmConfig scalars{.tile = {64, 64, 32},
                                 .warps = {2, 4},
                                 .min_blocks = 2,
                                 .a_lanes = Along::k,
                                 .b_lanes = Along::k,
                                 .vector_stores = VectorStores::none,
                                 .split_k = true};
    kernels.template add<runs, Variant{.role = Role::weight_gradient, .reading = Reading::runs}>(80);
    kernels.template add<scalars, Variant{.role = Role::weight_gradient}>(120);
  }
  if constexpr (bytes == 2) {
    constexpr GemmConfig gradient{.tile = {128, 128, k},
                                  .warps = {4, 2},
                                  .stages = 4,
                                  .min_blocks = 2,
                                  .vector_stores = VectorStores::none,
                                  .split_k = true};
    kernels.template add<gradient, Variant{.role = Role::weight_gradient, .reading = Reading::channels}>(10 * bytes);
  }
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
