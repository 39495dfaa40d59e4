// The recipe of Hopper's kernel, with the feeds that a variant allows.
#pragma once

#include <pleat/tensor_operation/kernel/specialized_gemm.hpp>

#include "problems.hpp"

namespace pleat::detail {

template <class Operand, GemmConfig Config, Variant V>
struct HopperRecipe : GemmRecipe<V.role> {
  using Atom = Choose<V.recast == Recast::bundled, DiagonalWgmma<Operand>, Wgmma<Operand>>;

  PLEAT_HOST_DEVICE static constexpr auto kernel(const Work& work) {
    const auto problem = problem_of<ElementOf<Operand>, V, maps_filter ? filter_depth : 0>(work);
    const auto a = feed_of_a(problem, work);
    const auto b = feed_of_b(problem, work);
    return SpecializedGemm<Atom, with_stores_for(Config, V), Plain<decltype(problem)>, Plain<decltype(a)>,
                           Plain<decltype(b)>>(problem, a, b, work.alignment,
                                               splitting_of<float>(problem, work.schedule), work.schedule.tile_rows);
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static constexpr LaunchShape shape(const Work& work, const Kernel& kernel) {
    const auto first = kernel.problem.part(0);
    LaunchShape shape{kernel.blocks(work.multiprocessors), Kernel::threads};
    if constexpr (V.tma) shape.maps[0] = feed_of_a(kernel.problem, work).shape(first.a.view);
    if constexpr (V.tma || maps_filter) shape.maps[1] = feed_of_b(kernel.problem, work).shape(first.b.view);
    return shape;
  }

 private:
  static constexpr bool gradient = V.role == Role::weight_gradient;
  // The copy engine cannot split a number in two.
  static constexpr bool maps_filter = !gradient && !Atom::keeps_remainders;
  static constexpr int m = Config.tile.m;
  static constexpr int n = Config.tile.n;
  static constexpr int k = Config.tile.k;
  static constexpr int filter_depth = Atom::diagonal ? Atom::k : k;

  template <int Rows, bool Patches, class Problem>
  PLEAT_HOST_DEVICE static constexpr auto activation_feed([[maybe_unused]] const Problem& problem,
                                                          [[maybe_unused]] const Work& work) {
    // A weight gradient's reduction runs over the pixels, so its operands lie the other way round.
    [[maybe_unused]] constexpr Along contiguous = (V.reading == Reading::channels) != gradient ? Along::k : Along::row;
    if constexpr (!V.tma) {
      using Part = PartOf<Problem>;
      return ThreadFeed<Atom, Config, Choose<Patches, typename Part::A, typename Part::B>, Rows,
                        (Patches ? Config.a_lanes : Config.b_lanes)>{};
    } else if constexpr (V.reading == Reading::pixels) {
      return TiledFeed<Operand, Rows, k, contiguous, !Patches>{};
    } else {
      auto footprints = problem.footprints();
      for (Footprint& axis : footprints) {
        if (!Patches) axis = {0, axis.places, 1};
      }
      return Im2colFeed<Operand, Rows, k, contiguous>{{}, footprints, work.task.rank == 3};
    }
  }

  template <class Problem>
  PLEAT_HOST_DEVICE static constexpr auto feed_of_a([[maybe_unused]] const Problem& problem, const Work& work) {
    if constexpr (V.role == Role::product) {
      return MatrixFeed<Operand, m, k>{work.task.source.c != 1};
    } else {
      return activation_feed<m, true>(problem, work);
    }
  }

  template <class Problem>
  PLEAT_HOST_DEVICE static constexpr auto feed_of_b([[maybe_unused]] const Problem& problem, const Work& work) {
    if constexpr (!maps_filter) {
      return activation_feed<n, false>(problem, work);
    } else {
      const int64 step = V.role == Role::product ? work.task.filter.c : work.schedule.rows.step;
      return MatrixFeed<Operand, n, filter_depth, n / Config.warps.n>{step != 1};
    }
  }
};

}  // namespace pleat::detail
