// How one problem is launched, as a tuning record holds it. A number that an operation has no use for is 0.
#pragma once

#include <pleat/tensor_operation/kernel/config.hpp>
#include <string>

namespace pleat::detail {

struct Configuration {
  // It fixes the atom and the loaders. Only a specialised kernel can differ from its namesake in tile, warps, stages,
  // loader groups or launch bounds.
  std::string kernel{};
  GemmTile tile{};
  GemmWarps warps{};
  int stages = 0;
  int loader_groups = 0;
  int splits = 0;
  int tile_rows = 0;  // Those of the result that one tile takes.
  int threads = 0;    // The work-group size.
  int vector_bytes = 0;
  int min_blocks = 0;  // Fixed launch bounds: so many blocks must fit a multiprocessor. With 0 they are relaxed.

  bool operator==(const Configuration&) const = default;
};

}  // namespace pleat::detail
