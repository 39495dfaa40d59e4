// Makes an entry of the catalogue from Hopper's kernel, with the feeds that a variant allows.
#pragma once

#include <pleat/tensor_operation/kernel/launch_wgmma.hpp>

#include "instance.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

template <class Operand, GemmConfig Config, Variant V>
void launch_hopper(const Launch& arguments) {
  using Atom = Wgmma<Operand>;
  constexpr GemmTile tile = Config.tile;
  constexpr bool gradient = V.role == Role::weight_gradient;
  // A weight gradient's reduction runs over the pixels, so its operands lie the other way round.
  constexpr Along contiguous = (V.reading == Reading::channels) != gradient ? Along::k : Along::row;

  const auto problem = problem_of<ElementOf<Operand>, V>(arguments);
  const auto first = problem.part(0);
  const auto activation_feed = [&]<int Rows, Along Hint, bool Patches>(const auto& source) {
    if constexpr (!V.tma) {
      return thread_feed<Atom, Config, Rows, Hint>(source);
    } else if constexpr (V.reading == Reading::pixels) {
      return tiled_feed<Atom, Rows, tile.k, contiguous, !Patches>(source);
    } else {
      auto footprints = problem.footprints();
      for (Footprint& axis : footprints) axis = Patches ? axis : Footprint{0, axis.places, 1};
      return im2col_feed<Atom, Rows, tile.k, contiguous>(source, footprints, arguments.task.rank == 3);
    }
  };
  const auto launch_with = [&](const auto& b) {
    launch_specialized<Atom, Config>(problem,
                                     activation_feed.template operator()<tile.m, Config.a_lanes, true>(first.a), b,
                                     splitting_of<float>(problem, arguments), arguments.schedule.tile_rows,
                                     arguments.multiprocessors, arguments.stream);
  };
  if constexpr (gradient) {
    launch_with(activation_feed.template operator()<tile.n, Config.b_lanes, false>(first.b));
  } else {
    launch_with(tiled_feed<Atom, tile.n, tma_line_bytes / sizeof(Operand), Along::k>(first.b));
  }
}

template <class Operand>
struct HopperKernels {
  KernelList& list;

  // The tile's k is one line of the swizzle. Stages take all the shared memory that they can, up to `kibibytes`.
  static constexpr GemmConfig config(int m, int n, int loader_groups, bool split_k, int kibibytes = 198) {
    // Among four warpgroups, none starts with the registers that one product of 256 columns names.
    const int across = n == 256 && loader_groups == 2 ? 2 : 1;
    return {.tile = {m, n, tma_line_bytes / sizeof(Operand)},
            .warps = {m % 128 == 0 ? 2 / across : m / 64, across},
            .stages = lesser(kibibytes * 1024 / ((m + n) * tma_line_bytes), 8),
            .loader_groups = loader_groups,
            .split_k = split_k};
  }

  static constexpr GemmConfig gradient_config(int m, int n, int loader_groups) {
    GemmConfig result = config(m, n, loader_groups, true, loader_groups == 1 ? 198 : 128);
    result.a_lanes = result.b_lanes = Along::k;
    result.vector_stores = VectorStores::none;
    return result;
  }

  template <GemmConfig Config, Variant V>
  void add(float element_cost) const {
    list.push_back({.atom = same<Operand, tfloat32> ? "wgmma_tf32" : "wgmma",
                    .type = type_of<Operand>,
                    .math = math_of<Operand>,
                    .variant = V,
                    .config = Config,
                    .costs = {0.25F * sizeof(Operand), element_cost},
                    .specialized_warps = true,
                    .launch = launch_hopper<Operand, with_stores_for(Config, V.reading), V>});
  }
};

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
