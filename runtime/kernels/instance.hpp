// Makes an entry of the catalogue from an atom, a configuration and a variant.
#pragma once

#include <pleat/tensor_operation/kernel/tiled_gemm.hpp>
#include <pleat/utility/arch/launch.hpp>

#include "views.hpp"

namespace pleat::detail {

// A family is listed for one Operand: float, float16, bfloat16, int8, tfloat32 or tfloat32x3.
template <class Operand>
inline constexpr Math math_of = same<Operand, tfloat32>     ? Math::tf32
                                : same<Operand, tfloat32x3> ? Math::tf32x3
                                                            : Math::fp32;

// Its type in memory.
template <class Operand>
using ElementOf = Choose<math_of<Operand> == Math::fp32, Operand, float>;

template <class Operand>
inline constexpr DataType type_of = same<Operand, float16>    ? DataType::fp16
                                    : same<Operand, bfloat16> ? DataType::bf16
                                    : same<Operand, int8>     ? DataType::int8
                                                              : DataType::fp32;

// A result mostly lies as its source does. One that does not is stored in scalars.
constexpr GemmConfig with_stores_for(GemmConfig config, Reading reading) {
  if (config.vector_stores == VectorStores::any && reading != Reading::scalars) {
    config.vector_stores = reading == Reading::channels ? VectorStores::along_n : VectorStores::along_m;
  }
  return config;
}

template <class Sum, class Problem>
Splitting<Sum> splitting_of(const Problem& problem, const Launch& launch) {
  if (launch.partial_sums == nullptr) return {};
  const auto part = problem.part(0);
  const int splits = launch.schedule.splits;
  const auto view = partial_sums_view(splits, problem.parts(), static_cast<int>(part.m()), static_cast<int>(part.n()));
  return {splits, {static_cast<Sum*>(launch.partial_sums), view}};
}

// A kernel's symbol then spells out its variant, for profilers and script/audit, and not its descriptors.
template <class T, class Atom, GemmConfig Config, Variant V>
struct Instance : TiledGemm<Atom, Config, decltype(problem_of<T, V>(some<Launch>()))> {
  using Instance::TiledGemm::TiledGemm;
};

inline namespace PLEAT_BACK_END {

template <class T, class Atom, GemmConfig Config, Variant V>
void launch_tiled(const Launch& arguments) {
  const auto problem = problem_of<T, V>(arguments);
  const Instance<T, Atom, Config, V> kernel(problem, splitting_of<typename Atom::Sum>(problem, arguments));
  launch(kernel, kernel.blocks(), arguments.stream);
}

// Lists TiledGemm with one atom.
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
                    .launch = launch_tiled<ElementOf<Operand>, Atom, with_stores_for(Config, V.reading), V>});
  }
};

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
