// A warp-specialised GEMM for sm_90a.
#pragma once

#include "../../feed/mapped.hpp"
#include "../../feed/tma.hpp"
#include "../implicit_gemm.hpp"
#include "config.hpp"
#include "kernel.hpp"

namespace pleat {
namespace detail {

// A row of a box takes TMA longer if zeros must fill it up, as they do the last of a pixel's.
constexpr double cost_of_a_row(const GemmKernel& kernel, const Task& task, Side side) {
  const int64 bytes = task.*side.channels * task.bytes;
  const bool filled = kernel.tma_source && kernel.reading == Reading::channels && bytes % tma_line_bytes != 0;
  return filled ? 1 + 0.6 / real(ceil_div(bytes, tma_line_bytes)) : 1;
}

// The tiles of each block, or 0 if it keeps no filter. Near enough for an estimate: the kernel goes by its exact room.
constexpr int64 uses_of_kept_filter(const GemmKernel& kernel, const Task& task, int multiprocessors) {
  const GemmConfig config = with_stores_for(kernel.config, task.role(), kernel.reading);
  const int64 filter_lines = task.taps() * ceil_div(task.channels, config.tile.k) * config.tile.n;
  const int64 lines = filter_lines + fewest_stages_beside_a_filter(config, kernel.shifts) * config.tile.m;
  if (!has_vectors(kernel.reading) || !may_keep_filter(config) || lines * tma_line_bytes > 200 * 1024) return 0;
  const int64 across = task.parts() * ceil_div(task.filters, config.tile.n);
  const int64 tiles = ceil_div(task.pixels(), config.tile.m) * across;
  const int64 blocks = blocks_in_their_columns(tiles, across, multiprocessors);
  return tiles > multiprocessors && blocks > 0 ? ceil_div(tiles, blocks) : 0;
}

// Of each step. A warp finds its rows anew for each tap, and stores only if one of them is padding.
constexpr double cycles_to_mend(const Task& task, const GemmTile& tile) {
  const double stores = lesser(16 * real(greater<int64>(task.axes[2].pad, 1)) / real(task.axes[2].target), 1.0);
  return 60 + 150 * stores + 400 / real(ceil_div(task.channels, tile.k));
}

// Shared memory moves one row of a tile in each cycle, for the loaders and the products together.
constexpr double pace_of_hopper(const GemmKernel& kernel, const Task& task, const Budget& budget, int tile_rows) {
  const GemmConfig& config = kernel.config;
  const GemmTile& tile = config.tile;
  const bool correlation = task.role() == Role::correlation;
  const double share_of_a = kernel.share_of_a(task);
  const int64 uses = correlation ? uses_of_kept_filter(kernel, task, budget.machine.multiprocessors) : 0;
  const int rows_of_b = uses > 0 ? 0 : tile.n;
  const double rows = share_of_a * tile.m + rows_of_b;
  const double gathered_rows = correlation ? share_of_a * tile_rows : rows;
  // A tile that is mapped where it lands is read and written once more, by one warpgroup.
  const bool maps = kernel.tma_source && task.source.mapped_by_channel;
  const double mapping = maps ? budget.costs.element * budget.prologue_effort * tile.m * tile.k / 1024 : 0;
  const double loading = maps ? 2 * tile.m : kernel.cycles_to_load(task, budget.costs) * gathered_rows * tile.k / 1024;
  const double rows_read = tile.m / 64.0 * (64 * config.warps.n + tile.n);
  const double used = 1.0 * tile.k * task.bytes / tma_line_bytes;
  const bool pads = correlation && kernel.tma_source && skips_half_steps(config);
  const double filled = pads ? real(round_up(task.channels, tile.k / 2)) / real(round_up(task.channels, tile.k)) : 1;
  const double multiplying = filled * budget.costs.product * tile.m * tile.n * tile.k / 1024;
  const double sharing = filled * used * rows_read + 1.33 * rows + loading;
  const int rows_of_a = kernel.short_tiles && correlation && !kernel.shifts ? tile_rows : tile.m;
  const double lines = share_of_a * rows_of_a * cost_of_a_row(kernel, task, Side::source()) +
                       real(lesser<int64>(rows_of_b, task.filters)) *
                           cost_of_a_row(kernel, task, correlation ? Side::source() : Side::target());
  const double line_cycles = tma_line_bytes / budget.machine.cache_bytes_per_cycle;
  // A block's first product waits for the whole of a kept filter, for whose lines all blocks then queue.
  const double waiting = uses > 0 ? 2 * tile.n * line_cycles / static_cast<double>(uses) : 0;
  const double plain = greater(greater(multiplying, sharing), greater(mapping, lines * line_cycles)) + waiting;
  return task.padding_mode == PaddingMode::zeros ? plain : plain + cycles_to_mend(task, tile);
}

}  // namespace detail

// Operand is float16, bfloat16, tfloat32 or tfloat32x3. The partner feeds a weight gradient's other operand, or a
// product's B. A correlation's filter comes by TMA.
template <class Operand, concepts::Feed Source, concepts::Feed Partner = Source>
struct Hopper : detail::ImplicitGemm<Source> {
  static_assert(Source::tma == Partner::tma && (!Source::tma || Source::reading == Partner::reading),
                "TMA feeds both operands in one way, or neither.");
  static_assert(!Source::tma || !Wgmma<Operand>::keeps_remainders, "TMA cannot split a number in two for tfloat32x3.");
  static_assert(!Source::any_filter, "Hopper's algorithm reads a filter as rows, so give it Scalars.");
  using Config = HopperConfig;
  static constexpr bool joins = detail::joins<Source> && !Source::maps;

  static constexpr Objection fit(const Task& task, const Config& config, Promise promise) {
    if (promise.wide) return "It has 32-bit indices.";
    if (config.vector_stores == VectorStores::along_m && task.target.c == 1)
      return "The result does not lie in planes.";
    if (config.ping_pong && (task.phases() > 1 || task.role() != Role::correlation))
      return "Its warpgroups take turns only at a correlation of one phase.";
    const bool diagonal = task.role() == Role::correlation && bytes == 2 && config.n == 64 &&
                          depth(task, config) == 64 && Source::reading != Reading::scalars;
    if (task.bundle > 1 && !diagonal) return "It bundles only a correlation of 16-bit elements, 64 wide and 64 deep.";
    if (task.padding_mode != PaddingMode::zeros && (!Source::tma || task.channels % detail::run_length != 0))
      return "It mends only TMA's tiles, and only in whole vectors.";
    return detail::objection_of_feeds<Source, Partner>(task, promise, depth(task, config));
  }

  static constexpr Proposal<GemmSchedule> propose(const Task& task, const Config& chosen, const Budget& budget) {
    const GemmConfig config = gemm_config(chosen, task.role(), task.source.strided);
    detail::GemmKernel kernel = detail::gemm_kernel<Source, Partner>(task, config);
    kernel.persistent = true;
    kernel.tma_depth = maps_filter ? config.tile.k : 0;
    kernel.may_transpose = detail::may_lie_along_rows(bytes, config.tile.n / config.warps.n, config.tile.k);
    kernel.short_tiles =
        !detail::has_vectors(Source::reading) ||
        (Source::tma && Source::reading == Reading::channels && !Source::shifts && task.form != Form::product);
    kernel.tma_source = Source::tma;
    kernel.skips_taps = Source::tma && !chosen.ping_pong;
    kernel.carries_tallies =
        detail::carries_tallies(detail::with_stores_for(config, task.role(), Source::reading), task.result_bytes);
    return detail::GemmScheduler(kernel, detail::pace_of_hopper, task, Source::order(task, depth(task, chosen)), budget)
        .propose();
  }

  template <Config Chosen, class AnyProblem>
  static constexpr auto kernel(const AnyProblem& whole, const GemmSchedule& schedule) {
    if constexpr (relays) {
      const Task& task = whole.task;
      static_assert(!Chosen.split_k && Chosen.depth_bytes == detail::tma_line_bytes,
                    "Tiles that are mapped have whole lines, and their sums are not split.");
      return kernel_with<Chosen>(
          problem_of<AnyProblem::promise>(Source::unmapped(task), Strided<typename AnyProblem::Element>{}, whole.filter,
                                          whole.target, whole.epilogue),
          schedule, Source::template mapper<Wgmma<Operand>, Chosen.for_elements_of(bytes)>(whole.source, task));
    } else {
      return kernel_with<Chosen>(whole, schedule, detail::NoMapper{});
    }
  }

  static constexpr Naming naming(Role role, const Config& config) {
    Naming words = detail::naming_of_feeds<Source, Partner>(role, Wgmma<Operand>::name);
    words.loaders = config.ping_pong ? "_pingpong" : config.loaders_take_turns ? "_turns" : "";
    if (Source::reading == Reading::channels && config.vector_stores == VectorStores::along_m) words.result = "_planar";
    return words;
  }

  static constexpr Tuning tuning(const Config& chosen) {
    const GemmConfig config = chosen.for_elements_of(bytes);
    return {config.tile, config.warps, config.stages, config.loader_groups, Source::vector_bytes, config.min_blocks};
  }

  template <class Offer>
  static constexpr void variations(const Task& task, const Config& own, const Offer& offer) {
    if (relays || task.padding_mode != PaddingMode::zeros) return;
    const int kibibytes =
        detail::ceil_div(own.for_elements_of(bytes).stages * own.min_blocks * own.stage_bytes(), 1024);
    const auto consider = [&](Config config, int room, int min_blocks) {
      config.kibibytes = room;
      config.min_blocks = min_blocks;
      if (config.for_elements_of(bytes).stages >= 3 && has_registers_for(task, config.for_elements_of(bytes)))
        offer(config);
    };
    for (const int n : Array<int, 9>{16, 32, 64, 96, 128, 160, 192, 224, 256}) {
      // Only a correlation's B is sure to come in one box.
      const bool whole_panels = n % 64 == 0 || task.role() == Role::correlation;
      if (!whole_panels || (n > 16 && n - 32 >= detail::round_up(task.filters, 32))) continue;
      for (const int m : Array<int, 4>{64, 128, 192, 256}) {
        for (int loaders = own.loaders_take_turns ? 2 : 1; loaders <= (Source::tma ? 1 : 2); ++loaders) {
          Config config = own;
          config.m = m;
          config.n = n;
          config.loader_groups = loaders;
          consider(config, own.ping_pong ? 176 : Source::tma ? Config{}.kibibytes : kibibytes, 1);
          if (!own.ping_pong) consider(config, 184, 2);
        }
      }
    }
    Config other = own;
    if (Source::vector_bytes == 4 && own.n == 64) {
      other.loader_groups = 4;  // Each small copy waits for the last one's address registers, so more warps issue more.
      offer(other);
    } else if (task.form == Form::weight_gradient && Partner::reading == Reading::runs && bytes == 2) {
      // With both operands gathered, half a step of so wide a tile fits the loaders' registers, if the shape is static.
      offer({.m = 128,
             .n = 256,
             .depth_bytes = 64,
             .loader_groups = own.loader_groups,
             .kibibytes = 144,
             .loaders_take_turns = own.loaders_take_turns,
             .warps = {1, 2}});
    }
  }

 private:
  static constexpr int bytes = sizeof(detail::ElementOf<Operand>);
  static constexpr bool maps_filter = !Wgmma<Operand>::keeps_remainders;
  static constexpr bool relays = Source::tma && Source::maps;

  template <Config Chosen, class AnyProblem, class Mapper>
  static constexpr auto kernel_with(const AnyProblem& whole, const GemmSchedule& schedule, const Mapper& mapper) {
    using namespace detail;
    using T = typename AnyProblem::Element;
    static_assert(same<T, ElementOf<Operand>>, "The tensors must hold the elements that the algorithm multiplies.");
    static_assert(!Source::tma || Chosen.loader_groups == (relays ? 2 : 1),
                  "TMA needs one group of loaders, and a second to map its tiles.");
    static_assert(!Source::shifts || !Chosen.split_k, "A sum that runs over shifts cannot be split.");
    static_assert(!Chosen.ping_pong || !Chosen.split_k, "Warpgroups that take turns need tiles that are all alike.");
    constexpr Promise promise = AnyProblem::promise;
    using Atom = Choose<promise.bundled, DiagonalWgmma<Operand>, Wgmma<Operand>>;
    constexpr GemmConfig config =
        with_stores_for(gemm_config(Chosen, promise.role, is_strided<typename AnyProblem::Source>, promise.fixed),
                        promise.role, Source::reading);

    constexpr bool mends = Source::tma && promise.borders;
    static_assert(!mends || (same<Source, ChannelTma> && config.tile.m == Atom::m * config.warps.m),
                  "Only ChannelTma's tiles are mended, by warpgroups that each have 64 rows.");
    using Mender = Choose<mends, BorderMender<Atom, config.tile.m, config.tile.k>, NoMender>;

    const auto with = [&](const auto& problem, const auto& b) {
      const auto a = Source::template loader<Atom, config, true>(problem, whole.task);
      const Task& task = whole.task;
      const Splitting<float> splitting = Hopper::template splitting_of<float>(problem, schedule);
      const TallyLayout& tallies = schedule.tallies;
      // A layer that widens leaves the larger tensor, which the next then takes from its end.
      const TileOptions tiles{splitting.splits,
                              schedule.tile_rows,
                              schedule.adds ? LiveTaps() : LiveTaps(task, schedule.order, config.tile.m, config.tile.k),
                              task.channels >= task.filters && (tallies.period == 0 || tallies.images == 1),
                              greater(static_cast<int>(task.channels + schedule.order.repeated), 1),
                              tallies.period / config.teams,
                              tallies.exists()};
      return HopperGemm<Atom, config, Plain<decltype(problem)>, Plain<decltype(a)>, Plain<decltype(b)>,
                        typename Hopper::template TalliesOf<AnyProblem>, Mapper, Mender>(
          problem, a, b, task.alignments.result, tiles, splitting.partials, tallies, mapper,
          Mender(task, schedule.order));
    };
    const Lowering<AnyProblem, Source, Partner> lowering(whole, schedule.order);
    if constexpr (promise.role != Role::correlation) {
      const auto problem = lowering.in_place();
      return with(problem, Partner::template loader<Atom, config, false>(problem, whole.task));
    } else if constexpr (maps_filter) {
      constexpr int filter_depth = Atom::diagonal ? Atom::k : config.tile.k;
      const auto rows = [&](const auto& own) {
        if constexpr (Hopper::joins) {
          return with_repeated_steps(own, whole.task, schedule.order);
        } else {
          return own;
        }
      }(schedule.rows.in_runs<const T, promise.rank>(whole.task, filter_depth));
      return with(
          lowering.correlation(rows),
          MatrixLoader<Operand, config.tile.n, filter_depth, config.tile.n / config.warps.n>{schedule.rows.step != 1});
    } else {
      const auto problem = lowering.correlation(schedule.rows.as_plain<const T>(whole.task));
      return with(problem, Scalars::loader<Atom, config, false>(problem, whole.task));
    }
  }

  // Of the channels that TMA reads together.
  static constexpr int depth(const Task& task, const Config& config) {
    return (task.form == Form::weight_gradient ? detail::tma_line_bytes : config.depth_bytes) / bytes;
  }

  static constexpr GemmConfig gemm_config(const Config& chosen, Role role, bool strided_source, bool fixed = false) {
    GemmConfig config = chosen.for_elements_of(bytes);
    config.vector_stores = chosen.vector_stores;
    if (role == Role::weight_gradient) {
      config.split_k = true;
      config.vector_stores = Source::tma ? VectorStores::along_m : VectorStores::none;
      // Scalars beside vectors of channels are NHWC's few channels, which lie along the rows. Their pairs do not.
      config.a_lanes = Partner::reading == Reading::channels && strided_source ? Along::row : Along::k;
      config.b_lanes = Source::reading == Reading::channels ? Along::row : Along::k;
    }
    if (role == Role::product && Source::reading == Reading::scalars) config.a_lanes = config.b_lanes = Along::k;
    // The room for shifts leaves no vector of pixels aligned.
    if (Source::shifts && (Source::reading == Reading::runs || chosen.vector_stores == VectorStores::along_m))
      config.vector_stores = VectorStores::none;
    // With dynamic numbers, a whole row's addresses would not fit the registers.
    config.gathers_whole_rows = fixed && detail::same<Source, TapColumns>;
    return config;
  }

  static constexpr bool has_registers_for(const Task& task, const GemmConfig& config) {
    const int multipliers = config.teams * config.warps.m * config.warps.n;
    const int sums = config.teams * config.tile.m * config.tile.n / multipliers / 128;
    const bool gathers_b = task.form == Form::weight_gradient && Partner::vector_bytes == 0;
    const int gathered_rows = (Source::vector_bytes == 0 ? config.tile.m : 0) + (gathers_b ? config.tile.n : 0);
    const int loader = Source::tma ? 56 : 48 + gathered_rows * config.tile.k / detail::team_threads(config);
    const int groups = multipliers + config.loader_groups;
    const int even = 512 / config.min_blocks / groups / 8 * 8;
    return sums <= 192 && config.tile.n / config.warps.n / 2 + 24 <= even &&
           multipliers * (sums + 40) + config.loader_groups * loader <= even * groups;
  }
};

}  // namespace pleat
