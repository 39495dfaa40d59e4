// The weight gradient of the layers that Stencil takes. Its sums are always partial, and AddSplits ends them.
#pragma once

#include "../../step/add_splits.hpp"
#include "estimate.hpp"
#include "gradient_kernel.hpp"

namespace pleat {

// Operand is float16 or bfloat16. It reads any descriptors, and vectors of channels where there are any.
template <class Operand>
struct StencilGradient {
  using Config = StencilConfig;
  struct Schedule {
    detail::StencilGradientPlaces places{};
    int splits = 1;
  };
  static constexpr int rank = 3;

  static constexpr Objection fit(const Task& task, const Config& /*config*/, Promise promise) {
    return task.form == Form::weight_gradient ? detail::objection_to_stencils(task, promise)
                                              : "It takes only the weight gradient.";
  }

  static constexpr Proposal<Schedule> propose(const Task& task, const Config& config, const Budget& budget) {
    using namespace detail;
    if (budget.workspace_limit / task.slices / split_bytes(task) < greater(budget.splits, 1))
      return {{"The reduction cannot be split so many ways within the workspace limit."}};
    return quickest_stencil<Schedule>(task, [&](const StencilTile& tile) { return plan(task, config, budget, tile); });
  }

  template <class Steps>
  static constexpr void steps(const Task& task, const Schedule& schedule, Steps& list) {
    list.multiply();
    add_splits(list, task, {detail::stencil_order(task), schedule.splits * static_cast<int>(task.slices), 1});
  }

  template <Config Chosen, class AnyProblem>
  static constexpr auto kernel(const AnyProblem& whole, const Schedule& schedule) {
    using namespace detail;
    const auto problem = Lowering<AnyProblem, Scalars>(whole, stencil_order(whole.task)).in_place();
    return StencilWeightGradient<MmaSync<Operand>, Chosen, Plain<decltype(problem)>>(
        problem, schedule.places, partial_sums_of<float>(problem, schedule.splits));
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
    detail::bind_gemm(kernel, pointers);
  }

  static constexpr Naming naming(Role /*role*/, const Config& /*config*/) {
    return {.atom = MmaSync<Operand>::name, .taps = "_stencil"};
  }

  static constexpr Tuning tuning(const Config& config) {
    const int rows = 16 * Config::warps * detail::StencilGradientPlaces::atoms(config.n);
    return {{rows, config.n, MmaSync<Operand>::k}, {Config::warps, 1}, 1, 0, 0, config.min_blocks};
  }

  template <class Offer>
  static constexpr void variations(const Task& /*task*/, const Config& /*own*/, const Offer& /*offer*/) {}

 private:
  static constexpr int64 split_bytes(const Task& task) {
    return 4 * detail::partial_pitches(task.groups, detail::stencil_order(task).reduction(), task.filters, 1).split;
  }

  // With as many channels in a block as its registers and its shared memory hold.
  static constexpr Proposal<Schedule> plan(const Task& task, const Config& config, const Budget& budget,
                                           const detail::StencilTile& tile) {
    using namespace detail;
    const Machine& machine = budget.machine;
    const int width = task.widest_vector();
    const int64 all = ceil_div(task.channels, width);
    StencilGradientPlaces places{
        tile, {tile.rows, tile.columns, 1, static_cast<int>(ceil_div(lesser<int64>(task.filters, config.n), width))}};
    const int held = greater(2 * Config::warps * StencilGradientPlaces::atoms(config.n) / tile.taps, 1);
    const int room = (config.shared_bytes() / 16 - places.halo_start - places.target.size()) / tile.halo.plane();
    if (room < 1 || tile.count(task) > Task::most_index) return {{"The halo does not fit."}};
    Rectangle& halo = places.tile.halo;
    halo.vectors = even_piece(all, lesser(held, room));
    places.tile.walk = Walk::over(halo, fetch_for(task, Side::source()));
    places.walk = Walk::over(places.target, fetch_for(task, Side::target()));

    const int pieces = places.pieces(config.n);
    StencilWork work{.start = {240}};
    work.tile.add(StencilWork::loading(task, Side::source(), halo, places.tile.walk), 1);
    work.tile.add(StencilWork::loading(task, Side::target(), places.target, places.walk), 1);
    const int steps = ceil_div(tile.rows * tile.columns, 16);
    work.tile.add(
        StencilWork::multiplying(tile, ceil_div(places.tile.reduction(), 2 * Config::warps * pieces), config.n / 16),
        steps);
    work.tile.add({18}, steps);

    const int64 teams =
        task.groups * task.taps(0) * ceil_div(all, halo.vectors) * pieces * ceil_div(task.filters, config.n);
    const int64 bytes = split_bytes(task) * task.slices;
    const auto cycles = [&](int splits) {
      return work.cycles(task, budget, config, splits * teams, ceil_div(tile.count(task), splits)) * real(task.slices) +
             machine.cycles_to_add(real(bytes), splits);
    };
    const int splits = budget.splits > 0
                           ? budget.splits
                           : quickest_splits(Array<int, 3>{1, 2, 4}, int64{machine.multiprocessors} * config.min_blocks,
                                             teams, lesser(budget.workspace_limit / bytes, tile.count(task)), cycles);
    if (teams > Task::most_index / splits) return {{"It has more blocks than a grid."}};
    const auto needs = [](Walk walk) { return walk.fetch == Fetch::vectors ? 16 : 0; };
    return {{.cycles = cycles(splits),
             .partial_sums_bytes = splits * bytes,
             .needs = {needs(places.tile.walk), needs(places.walk), task.alignments.result},
             .splits = splits},
            {places, splits}};
  }
};

}  // namespace pleat
