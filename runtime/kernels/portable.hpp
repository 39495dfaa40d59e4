// The kernels that every device has. Between them they take any problem, with no workspace and at any alignment.
#pragma once

#include <pleat/tensor_operation/atom/fma.hpp>

#include "adder.hpp"
#include "instance.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class T, Along Lanes>
void add_packer(KernelList& list) {
  list.push_back({.type = type_of<T>,
                  .duty = Duty::pack_filter,
                  .config = {.b_lanes = Lanes},
                  .prepare = built_in<PackFilterRecipe<T, Lanes>>});
}

template <class T, Role R>
void add_adder(KernelList& list) {
  list.push_back(
      {.type = type_of<T>, .duty = Duty::add_splits, .variant = {.role = R}, .prepare = prepare_adder<T, R>});
}

template <class T>
void portable(KernelList& list) {
  const TiledKernels<T, Fma<T>> kernels{list, "fma", 10};
  constexpr GemmConfig forward{
      .tile = {64, 64, 8}, .warps = {2, 2}, .b_lanes = Along::k, .vector_stores = VectorStores::none};
  kernels.template add<forward, Variant{.any_filter = true}>(400);
  kernels.template add<forward, Variant{.any_filter = true, .wide = true}>(800);
  // Stands in for a faster kernel when a pointer is not aligned to its vectors, and can read that kernel's filter rows.
  kernels.template add<forward, Variant{}>(350);
  add_packer<T, Along::row>(list);
  add_packer<T, Along::k>(list);
  add_adder<T, Role::correlation>(list);

  if constexpr (!same<T, int8>) {
    constexpr GemmConfig gradient{.tile = {64, 64, 8},
                                  .warps = {2, 2},
                                  .a_lanes = Along::k,
                                  .b_lanes = Along::k,
                                  .vector_stores = VectorStores::none,
                                  .split_k = true};
    kernels.template add<gradient, Variant{.role = Role::weight_gradient, .any_filter = true}>(400);
    kernels.template add<gradient, Variant{.role = Role::weight_gradient, .any_filter = true, .wide = true}>(800);
    add_adder<T, Role::weight_gradient>(list);

    kernels.template add<gradient, Variant{.role = Role::product, .any_filter = true}>(300);
    kernels.template add<gradient, Variant{.role = Role::product, .any_filter = true, .wide = true}>(600);
    add_adder<T, Role::product>(list);
  }
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
