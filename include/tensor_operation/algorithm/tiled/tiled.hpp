// A GEMM for any GPU: a block for each tile, whose threads all load and multiply. Its kernel, kernel/tiled_gemm.hpp, is
// also what launch_gemm() runs.
#pragma once

#include "../../kernel/tiled_gemm.hpp"
#include "../implicit_gemm.hpp"

namespace pleat {
namespace detail {

constexpr double pace_of_tiles(const GemmKernel& kernel, const Task& task, const Budget& budget, int /*tile_rows*/) {
  const GemmTile& tile = kernel.config.tile;
  const double gathered = kernel.share_of_a(task) * tile.m;
  const double rows = gathered + tile.n;
  const double multiplying = budget.costs.product * tile.m * tile.n * tile.k / 1024;
  const double loading =
      kernel.cycles_to_load(task, budget.costs) * (task.role() == Role::correlation ? gathered : rows) * tile.k / 1024;
  return greater(multiplying + loading, rows * tile.k * task.bytes / budget.machine.cache_bytes_per_cycle);
}

}  // namespace detail

// The partner feeds a weight gradient's other operand, or a product's B.
template <concepts::Atom Atom, concepts::Feed Source = Scalars, concepts::Feed Partner = Source,
          template <class, GemmConfig, class, class> class Loop = Buffered>
struct Tiled : detail::ImplicitGemm<Source> {
  static_assert(!Source::tma && !Partner::tma, "Only Hopper's algorithm has TMA.");
  using Config = GemmConfig;
  static constexpr bool has_no_register_to_spare = fills_registers<Loop>;

  static constexpr Objection fit(const Task& task, const Config& config, Promise promise) {
    if (task.bundle > 1 || task.spreads) return "It neither multiplies on a diagonal nor spreads its sums.";
    if (promise.wide && !Source::any_filter && task.role() == Role::correlation)
      return "A filter's rows have 32-bit indices.";
    return detail::objection_of_feeds<Source, Partner>(task, promise, config.tile.k);
  }

  static constexpr Proposal<GemmSchedule> propose(const Task& task, const Config& config, const Budget& budget) {
    return detail::GemmScheduler(detail::gemm_kernel<Source, Partner>(task, config), detail::pace_of_tiles, task,
                                 Source::order(task, config.tile.k), budget)
        .propose();
  }

  template <Config Chosen, class AnyProblem>
  static constexpr auto kernel(const AnyProblem& whole, const GemmSchedule& schedule) {
    static_assert(!Source::shifts || !Chosen.split_k, "A sum that runs over shifts cannot be split.");
    constexpr Role role = AnyProblem::promise.role;
    const auto problem = [&] {
      const detail::Lowering<AnyProblem, Source, Partner> lowering(whole, schedule.order);
      if constexpr (role == Role::correlation && !Source::any_filter) {
        return lowering.correlation(schedule.rows.as_plain<const typename AnyProblem::Element>(whole.task));
      } else {
        return lowering.in_place();
      }
    }();
    return detail::TiledGemm<Atom, detail::with_stores_for(Chosen, role, Source::reading),
                             detail::Plain<decltype(problem)>, Loop, AnyProblem::promise.fixed,
                             typename Tiled::template TalliesOf<AnyProblem>>(
        problem, whole.task.alignments.result, Tiled::template splitting_of<typename Atom::Sum>(problem, schedule),
        schedule.tile_rows, schedule.tallies);
  }

  static constexpr Naming naming(Role role, const Config& /*config*/) {
    Naming words = detail::naming_of_feeds<Source, Partner>(role, "tiled");
    if constexpr (requires { Atom::name; }) words.atom = Atom::name;
    words.loaders = pipeline_name<Loop>;
    return words;
  }

  static constexpr Tuning tuning(const Config& config) {
    return {config.tile, config.warps, config.stages, 0, Source::vector_bytes, config.min_blocks};
  }

  // Each warp keeps its share of the tile, so the atom still divides it.
  template <class Offer>
  static constexpr void variations(const Task& /*task*/, const Config& own, const Offer& offer) {
    for (const int down : Array<int, 3>{1, 2, 4}) {
      for (const int across : Array<int, 3>{1, 2, 4}) {
        for (const int k : Array<int, 2>{own.tile.k, own.tile.k * 2}) {
          Config config = own;
          config.warps = {down, across};
          config.tile = {own.tile.m / own.warps.m * down, own.tile.n / own.warps.n * across, k};
          config.min_blocks = detail::greater(own.min_blocks * own.warps.m * own.warps.n / (down * across), 1);
          if (!Source::any_filter && down * across >= 2 && down * across <= 8 && config != own) offer(config);
        }
      }
    }
  }
};

}  // namespace pleat
