// Makes entries of the catalogue from TiledGemm with an atom.
#pragma once

#include "../kernel.hpp"
#include "../launch/built_in.hpp"
#include "tiled_recipe.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class Operand, class Atom>
struct TiledKernels {
  KernelList& list;
  const char* atom;
  float product_cost;

  template <GemmConfig Config, Variant V>
  void add(float element_cost) const {
    list.push_back({.atom = atom,
                    .type = type_of<Operand>,
                    .math = math_of<Operand>,
                    .variant = V,
                    .config = Config,
                    .costs = {product_cost, element_cost},
                    .prepare = built_in<TiledRecipe<Operand, Atom, Config, V>>,
                    .recipe = {"kernels/tiled_with_atoms.hpp", "TiledRecipe", signature_with<Atom>}});
  }

  // GEMM's forms. The fourth is the second with A and B swapped.
  template <GemmConfig Config>
  void add_products(float element_cost) const {
    add<Config, Variant{.role = Role::product, .reading = Reading::channels}>(element_cost);
    add<Config, Variant{.role = Role::product, .reading = Reading::pixels, .partner = Reading::channels}>(element_cost);
    add<Config, Variant{.role = Role::product, .reading = Reading::pixels}>(element_cost);
  }
};

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
