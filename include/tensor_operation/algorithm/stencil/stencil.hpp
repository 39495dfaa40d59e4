// For layers with few channels or few filters in a group, on NVIDIA's tensor cores. As a GEMM, such a layer would load
// each pixel again for every tap, and make few products of it.
#pragma once

#include "estimate.hpp"
#include "kernel.hpp"

namespace pleat {

// Operand is float16, bfloat16 or tfloat32. It reads any descriptors, and vectors of channels where there are any, and
// needs no workspace of its own.
template <class Operand>
struct Stencil {
  using Config = StencilConfig;
  struct Schedule {
    detail::StencilPlaces places{};
    int workers = 1;
    TallyLayout tallies{};
  };
  static constexpr int rank = 3;

  static constexpr Objection fit(const Task& task, const Config& config, Promise promise) {
    if (config.vector_bytes == 8 && (task.channels - 1) % 8 >= 4) return "Vectors of 16 bytes would pad no more.";
    return task.role() == Role::correlation ? detail::objection_to_stencils(task, promise)
                                            : "It takes only the forward pass and the data gradient.";
  }

  static constexpr Proposal<Schedule> propose(const Task& task, const Config& config, const Budget& budget) {
    using namespace detail;
    if (budget.splits > 1) return {{"It does not split its sums."}};
    auto proposal =
        quickest_stencil<Schedule>(task, [&](const StencilTile& tile) { return plan(task, config, budget, tile); });
    if (proposal.outlook.objection == nullptr && config.carries_tallies())
      proposal.outlook.tallies = proposal.schedule.tallies = tallies_of(task, proposal.schedule, budget);
    return proposal;
  }

  template <class Steps>
  static constexpr void steps(const Task& /*task*/, const Schedule& /*schedule*/, Steps& list) {
    list.multiply();
  }

  template <Config Chosen, class AnyProblem>
  static constexpr auto kernel(const AnyProblem& whole, const Schedule& schedule) {
    using namespace detail;
    const Task& task = whole.task;
    const auto problem = Lowering<AnyProblem, Scalars>(whole, stencil_order(task, Chosen.vector_bytes)).in_place();
    using Target = typename AnyProblem::Target;
    constexpr bool may_tally = AnyProblem::promise.tallies && Chosen.carries_tallies() && is_strided<Target> &&
                               sizeof(typename Target::Element) == 2;
    return StencilCorrelation<MmaSync<Operand>, Chosen, Plain<decltype(problem)>, may_tally>(
        problem, schedule.places, schedule.workers, task.alignments.result, task.form == Form::backward,
        schedule.tallies);
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
    detail::point(kernel.problem.source.data, pointers.source);
    detail::point(kernel.problem.filter.data, pointers.filter);
    detail::point(kernel.problem.target.data, pointers.result);
    detail::bind_epilogue(kernel.problem.epilogue, pointers);
    detail::bind_tallies(kernel, pointers);
  }

  static constexpr Naming naming(Role /*role*/, const Config& config) {
    return {.atom = MmaSync<Operand>::name, .taps = config.vector_bytes == 8 ? "_stencil8b" : "_stencil"};
  }

  static constexpr Tuning tuning(const Config& config) {
    return {{Config::m, config.n, MmaSync<Operand>::k}, {Config::warps, 1}, 1, 0, 0, config.min_blocks};
  }

  template <class Offer>
  static constexpr void variations(const Task& /*task*/, const Config& /*own*/, const Offer& /*offer*/) {}

 private:
  static constexpr TallyLayout tallies_of(const Task& task, const Schedule& schedule, const Budget& budget) {
    const int64 rows = schedule.places.tile.count(task) * Config::m;
    if (task.tallied_images == 0 || !detail::may_carry_tallies(task) || rows == 0 || rows > Task::most_index) return {};
    const TallyLayout layout{task.groups,         task.phases(), rows,      task.filters,
                             task.tallied_images, Config::m,     Config::m, schedule.workers};
    return layout.bytes() <= budget.workspace_limit ? layout : TallyLayout{};
  }

  // With as many channels in a round as fit beside the whole filter.
  static constexpr Proposal<Schedule> plan(const Task& task, const Config& config, const Budget& budget,
                                           const detail::StencilTile& tile) {
    using namespace detail;
    const int bytes = config.vector_bytes;
    const int64 all = ceil_div(task.channels * task.bytes, bytes);
    // A quad reads four taps of the filter, which a few more columns spread over the banks.
    const int columns = bytes == 8 ? config.n + 4 : config.n;
    const int64 room =
        (config.shared_bytes() - StencilPlaces::table_start(config)) / bytes - task.taps() * all * columns;
    const int64 teams = task.parts() * ceil_div(task.filters, config.n);
    StencilPlaces places{tile, {tile.taps, columns}};
    auto vectors = static_cast<int>(lesser<int64>(greater<int64>(room, 0) / tile.halo.plane(), 8));
    for (; vectors > 0; --vectors) {
      vectors = places.tile.halo.vectors = places.filter.vectors = even_piece(all, vectors);
      places.rounds = static_cast<int>(task.taps(0) * ceil_div(all, vectors));
      if (places.bytes(config) <= config.shared_bytes()) break;
    }
    if (vectors == 0 || tile.count(task) > Task::most_index / teams) return {{"The halo does not fit."}};
    const Fetch of_source = fetch_for(task, Side::source(), bytes);
    const bool filter_vectors = bytes == 16 && task.filter.strided && task.filter.orders.channels_inside &&
                                task.channels % task.widest_vector() == 0;
    const Fetch of_filter = filter_vectors                                  ? Fetch::vectors
                            : bytes == 8 || of_source == Fetch::few_scalars ? Fetch::few_scalars
                                                                            : Fetch::scalars;
    places.tile.walk = Walk::over(places.tile.halo, of_source);
    places.walk = Walk::over(places.filter, of_filter);

    const double live =
        task.form == Form::backward ? lesser(real(task.axes[0].source) / real(task.positions(0)), 1.0) : 1;
    const double share = real(task.all_taps()) / real(task.taps() * task.phases());  // Of the longest phase's taps.
    StencilWork work;
    work.start.add(StencilWork::loading(task, Side::source(), places.filter, places.walk), places.rounds);
    work.tile.add(StencilWork::loading(task, Side::source(), places.tile.halo, places.tile.walk), places.rounds * live);
    work.tile.add(StencilWork::multiplying(tile, Config::m / 16.0 / Config::warps, config.n / 16),
                  places.rounds * live * share * ceil_div(tile.taps * vectors * bytes, 32) * (bytes == 8 ? 1.9 : 1));
    work.tile.add(StencilWork::storing(task, tile, config.n, budget.epilogue_effort), 1);
    if (config.carries_tallies() && task.tallied_images > 0) work.tile.add(StencilWork::tallying(tile), 1);
    const int64 most = greater<int64>(int64{budget.machine.multiprocessors} * config.min_blocks / teams, 1);
    const int workers = even_piece(tile.count(task), most);
    return {{.cycles = work.cycles(task, budget, config, workers * teams, ceil_div(tile.count(task), workers)) *
                       real(task.slices),
             .needs = {of_source == Fetch::vectors ? bytes : 0, filter_vectors ? 16 : 0, task.alignments.result}},
            {places, workers}};
  }
};

}  // namespace pleat
