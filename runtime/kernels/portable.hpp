// The kernels that every device has. Between them they take any problem, with no workspace and at any alignment.
#pragma once

#include <pleat/tensor_operation/atom/fma.hpp>
#include <pleat/tensor_operation/kernel/reduce_splits.hpp>

#include "packer.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class T, Role R>
void reduce_splits(const Launch& arguments) {
  using Sum = Accumulator<T>;
  const auto problem = problem_of<T, Variant{.role = R, .any_filter = true}>(arguments);
  const ReduceSplits<Sum, Plain<decltype(problem)>> kernel(problem, splitting_of<Sum>(problem, arguments).partials);
  launch(kernel, kernel.blocks(), arguments.stream);
}

template <class T>
void portable(KernelList& list) {
  const TiledKernels<T, Fma<T>> kernels{list, "fma", 10};
  const auto add_step = [&](Role role, void (*step)(const Launch&)) {
    list.push_back({.type = type_of<T>, .variant = {.role = role}, .config = {}, .launch = step});
  };

  constexpr GemmConfig forward{
      .tile = {64, 64, 8}, .warps = {2, 2}, .b_lanes = Along::k, .vector_stores = VectorStores::none};
  kernels.template add<forward, Variant{.any_filter = true}>(400);
  kernels.template add<forward, Variant{.any_filter = true, .wide = true}>(800);
  // Stands in for a faster kernel when a pointer is not aligned to its vectors, and can read that kernel's filter rows.
  kernels.template add<forward, Variant{}>(350);
  add_packer<T, Variant{}>(list);
  add_step(Role::reduce_correlation, reduce_splits<T, Role::reduce_correlation>);

  if constexpr (!same<T, int8>) {
    constexpr GemmConfig gradient{.tile = {64, 64, 8},
                                  .warps = {2, 2},
                                  .a_lanes = Along::k,
                                  .b_lanes = Along::k,
                                  .vector_stores = VectorStores::none,
                                  .split_k = true};
    kernels.template add<gradient, Variant{.role = Role::weight_gradient, .any_filter = true}>(400);
    kernels.template add<gradient, Variant{.role = Role::weight_gradient, .any_filter = true, .wide = true}>(800);
    add_step(Role::reduce_weight_gradient, reduce_splits<T, Role::reduce_weight_gradient>);
  }
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
