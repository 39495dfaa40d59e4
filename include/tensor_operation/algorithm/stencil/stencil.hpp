// For layers with few channels or few filters in a group, on NVIDIA's tensor cores. As a GEMM, such a layer would load
// each pixel again for every tap, and make few products of it.
#pragma once

#include "../../step/pack_filter.hpp"
#include "kernel.hpp"

namespace pleat {
namespace detail {

// How a stencil kernel takes a task, and how long that takes.
struct StencilPlan {
  const Task& task;
  StencilConfig config;
  bool gathers;
  StencilTile tile{};

  // With so many outputs in a line of a tile, and as many lines and channels as fit. It returns false if none do.
  constexpr bool cut(int64 widest) {
    const int64 across = evened(task.positions(2), widest);
    const int64 all_vectors = ceil_div(task.channels, task.widest_vector());
    for (int64 most = StencilConfig::m / across; most > 0; most /= 2) {
      const int64 down = evened(task.positions(1), most);
      if (places(1, down) * places(2, across) > config.shared_bytes() / 16) continue;
      const auto any = number<int>;
      tile = {{any(down), any(places(1, down))},
              {any(across), any(places(2, across))},
              any(lesser(stride(2), places(2, across))),
              any(task.taps(1) * task.taps(2))};
      if (tile.bytes(config.n) > config.shared_bytes()) continue;
      tile.vectors =
          any(lesser<int64>(lesser<int64>(all_vectors, 8), config.shared_bytes() / tile.bytes(config.n) + 1));
      while (tile.bytes(config.n) > config.shared_bytes()) --tile.vectors;
      tile.vectors = any(evened(all_vectors, tile.vectors));
      return true;
    }
    return false;
  }

  [[nodiscard]] constexpr int64 tiles() const {
    return task.batch * task.positions(0) * ceil_div(task.positions(1), tile.down.outputs) *
           ceil_div(task.positions(2), tile.across.outputs) * task.parts() * ceil_div(task.filters, config.n);
  }

  [[nodiscard]] constexpr double cycles(const Budget& budget) const {
    const Machine& machine = budget.machine;
    const int warps = config.warps().m * config.warps().n;
    const double layers = task.form == Form::backward ? lesser(task.taps(0), task.axes[0].source) : task.taps(0);
    const double rounds = layers * real(ceil_div(task.channels, tile.vectors * task.widest_vector()));
    const double steps =
        real(task.all_taps()) / real(task.axes[0].taps * task.phases(1) * task.phases(2)) * tile.vectors / 2;
    const double halo = 1.0 * tile.down.places * tile.across.places * tile.vectors;
    const double filter = 1.0 * tile.reduction() * config.n;

    // A warp's step reads four fragments of the halo and those of its filters, in four cycles each.
    const double reading = warps * (17 + config.n / 4.0 / config.warps().n) * (tile.across.outputs % 8 == 0 ? 1 : 1.3);
    const double multiplying = budget.costs.product * StencilConfig::m * config.n * 32 / task.bytes / 1024;
    const double apart = task.source.c == 1 ? lesser(real(task.channels) / 4 + 1, 8.0) : 2;
    const double each_vector = gathers ? 0.7 + apart * real(lesser<int64>(task.channels, 8)) / 48 : 0.4;
    const double storing = 0.07 * StencilConfig::m * config.n * (task.phases(2) > 1 && task.target.c != 1 ? 6 : 1);
    const double busy =
        rounds * (steps * greater(reading, multiplying) + halo * each_vector + filter * 0.3) + storing + 400;

    const double batches = gathers ? real(ceil_div(static_cast<int64>(halo), warps * 32 * 3)) : 1;
    const double turns = real(ceil_div(tiles(), machine.multiprocessors));
    const double waiting = (3000 + rounds * (1.5 * batches * machine.memory_latency + 40 * steps)) /
                           lesser<double>(turns, config.min_blocks());
    return machine.launch_cycles +
           overlapping(turns * overlapping(busy, waiting), machine.cycles_to_stream(task.bytes_moved()));
  }

 private:
  static constexpr int64 evened(int64 length, int64 most) { return ceil_div(length, ceil_div(length, most)); }

  [[nodiscard]] constexpr int64 stride(int a) const { return task.form == Form::backward ? 1 : task.axes[a].stride; }
  [[nodiscard]] constexpr int64 places(int a, int64 outputs) const {
    const TaskAxis& axis = task.axes[a];
    const int64 dilation =
        task.form == Form::backward ? axis.dilation / gcd(axis.stride, axis.dilation) : axis.dilation;
    return (outputs - 1) * stride(a) + (task.taps(a) - 1) * dilation + 1;
  }
};

}  // namespace detail

// Operand is float16, bfloat16 or tfloat32. The feed is ChannelVectors<>, or Scalars for any descriptor.
template <class Operand, concepts::Feed Source = Scalars>
struct Stencil {
  static_assert(detail::same<Source, Scalars> || detail::same<Source, ChannelVectors<>>,
                "A stencil reads scalars, or whole vectors of channels.");
  using Config = StencilConfig;
  struct Schedule {
    detail::StencilTile tile{};
    FilterRows rows{};
    bool packs = false;
  };
  static constexpr int rank = 3;

  static constexpr Objection fit(const Task& task, const Config& /*config*/, Promise promise) {
    if (const Objection objection = detail::objection_to_size(task, promise)) return objection;
    if (task.role() != Role::correlation || task.bundle > 1 || task.spreads || promise.wide || task.has_sparse_phases())
      return "It takes only a plain correlation, with 32-bit indices.";
    if (task.inner != 1) return "It does not take a batch inside the image.";
    if (task.channels == 0 || detail::lesser(task.channels, task.filters) > 64 || task.taps(1) * task.taps(2) > 512)
      return "It takes only groups of up to 64 channels or filters, with up to 512 taps in a plane.";
    if (task.axes[1].taps <= task.axes[1].stride && task.axes[2].taps <= task.axes[2].stride)
      return "No two outputs share a pixel of their halo.";
    return Source::fit(task, detail::Side::source(), 0);
  }

  static constexpr Proposal<Schedule> propose(const Task& task, const Config& config, const Budget& budget) {
    Proposal<Schedule> best{{"No halo of its fits the shared memory."}};
    for (int64 widest = 8; widest <= Config::m && widest < 2 * detail::round_up(task.positions(2), 8); widest *= 2) {
      detail::StencilPlan plan{task, config, gathers};
      if (!plan.cut(widest) || plan.tiles() > Task::most_index) continue;
      const double cycles = plan.cycles(budget) * detail::real(task.slices);
      if (best.outlook.objection == nullptr && cycles >= best.outlook.cycles) continue;
      best.outlook.objection = nullptr;
      best.outlook.cycles = cycles;
      best.schedule.tile = plan.tile;
    }
    if (best.outlook.objection != nullptr) return best;
    if (budget.splits > 1) return {{"It does not split its sums."}};
    best.outlook.needs = {Source::vector_bytes, 0, task.alignments.result};
    const FilterRows own = FilterRows::in_place(task, order_of(task), 0, false);
    best.schedule.packs = budget.prepared_filter || !own.exist();
    best.schedule.rows = best.schedule.packs ? FilterRows::packed(task, order_of(task)) : own;
    best.schedule.rows.add_to(best.outlook, best.schedule.packs, task, budget);
    return best;
  }

  template <class Steps>
  static constexpr void steps(const Task& task, const Schedule& schedule, Steps& list) {
    if (schedule.packs) detail::pack_filter(list, task, {order_of(task), schedule.rows});
    list.multiply();
  }

  template <Config Chosen, class AnyProblem>
  static constexpr auto kernel(const AnyProblem& whole, const Schedule& schedule) {
    using namespace detail;
    const Task& task = whole.task;
    const auto problem = Lowering<AnyProblem, Source>(whole, order_of(task))
                             .correlation(schedule.rows.template as_plain<const typename AnyProblem::Element>(task));
    return StencilCorrelation<MmaSync<Operand>, Chosen, (gathers ? VectorStores::any : VectorStores::along_n),
                              Plain<decltype(problem)>>(problem, schedule.tile, task.alignments.result,
                                                        task.form == Form::backward);
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
    detail::point(kernel.problem.source.data, pointers.source);
    detail::point(kernel.problem.filter.data, pointers.filter);
    detail::point(kernel.problem.target.data, pointers.result);
    detail::bind_epilogue(kernel.problem.epilogue, pointers);
  }

  static constexpr Naming naming(Role role, const Config& /*config*/) {
    Naming words = detail::naming_of_feeds<Source, Source>(role, MmaSync<Operand>::name);
    words.taps = "_stencil";
    return words;
  }

  static constexpr Tuning tuning(const Config& config) {
    return {
        {Config::m, config.n, MmaSync<Operand>::k}, config.warps(), 1, 0, Source::vector_bytes, config.min_blocks()};
  }

  template <class Offer>
  static constexpr void variations(const Task& /*task*/, const Config& /*own*/, const Offer& /*offer*/) {}

 private:
  static constexpr bool gathers = Source::reading == Reading::scalars;

  static constexpr Order order_of(const Task& task) {
    Order order = Order::plain(task);
    order.block_size = detail::round_up(task.channels, task.widest_vector());
    return order;
  }
};

}  // namespace pleat
