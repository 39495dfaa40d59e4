// What the run-time compiler includes for a TiledRecipe.
#pragma once

#include <pleat/tensor_operation/atom/fma.hpp>

#if defined(PLEAT_HIP)
#include <pleat/tensor_operation/atom/dot.hpp>
#include <pleat/tensor_operation/atom/mfma.hpp>
#include <pleat/tensor_operation/atom/wmma.hpp>
#else
#include <pleat/tensor_operation/atom/mma_sync.hpp>
#endif

#include "tiled_recipe.hpp"
