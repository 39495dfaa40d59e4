// Compiled once for each type and back end.
#pragma once

#include <pleat/tensor_operation/plan/built_in.hpp>

#include "elementwise_recipe.hpp"
#include "gemv_recipe.hpp"
#include "instances.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class T>
OperationInstances instantiate_operations(bool emulated, const char* type_spelling) {
  constexpr int width = built_in_vector_bytes / sizeof(T);
  return {.type = facts_of<T>().type,
          .emulated = emulated,
          .type_spelling = type_spelling,
          .scalars = built_in<ElementwiseRecipe<T, Contiguous::none, 1>>,
          .vectors = built_in<ElementwiseRecipe<T, Contiguous::all, width>>,
          .vectors_but_b = built_in<ElementwiseRecipe<T, Contiguous::all_but_b, width>>,
          .transposing_scalars = built_in<ElementwiseRecipe<T, Contiguous::transposed, 1>>,
          .transposing_vectors = built_in<ElementwiseRecipe<T, Contiguous::transposed, width>>,
          .gemv = {{built_in<GemvRecipe<T, false, 1>>, built_in<GemvRecipe<T, false, width>>},
                   {built_in<GemvRecipe<T, true, 1>>, built_in<GemvRecipe<T, true, width>>}},
          .gemv_sum = built_in<GemvRecipe<T, true, 1, true>>};
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
