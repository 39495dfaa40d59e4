// What the algorithms that run a problem as a GEMM share: where the filter's rows come from, how a sum is split, and
// what all that costs. Each says how long one step of its own main loop takes.
#pragma once

#include "../epilogue/tallies.hpp"
#include "../scheduler/live_taps.hpp"
#include "../step/add_splits.hpp"
#include "../step/pack_filter.hpp"

namespace pleat {

struct GemmSchedule {
  Order order{};
  FilterRows rows{};  // Of one of the filter's own groups.
  bool packs = false;
  int splits = 1;
  int tile_rows = 0;  // Those of the result that one tile takes.
  bool adds = false;  // The sums are partial, and a later step stores them.
  TallyLayout tallies{};
};

namespace detail {

// A GEMM kernel, as planning sees it.
struct GemmKernel {
  GemmConfig config;
  Reading reading;
  bool shifts;
  bool reads_rows;    // Of a correlation's filter.
  int tma_depth = 0;  // See FilterRows::in_place().
  bool tma_source = false;
  bool may_transpose = false;
  bool own_order = false;    // No filter lies in it.
  bool persistent = false;   // A fixed number of blocks take tile after tile.
  bool skips_taps = false;   // See LiveTaps.
  bool short_tiles = false;  // A correlation's tiles load only the rows that they take.
  bool carries_tallies = false;
  Alignments needs{};

  // Of the steps, those that load A.
  [[nodiscard]] constexpr double share_of_a(const Task& task) const {
    return shifts ? lesser(1.0, real(task.axes[2].stride) / real(task.axes[2].taps)) : 1;
  }

  // For 1,024 elements of the source. A computed one's cycles are counted from the instructions of a norm and an
  // activation, and were not fitted to times.
  [[nodiscard]] constexpr double cycles_to_load(const Task& task, const Costs& costs) const {
    return costs.element * scatter(task) * greater(task.source.parts, 1) + 25.0 * task.source.parts;
  }

  // Threads that gather scalars take neighbouring pixels, or a product's neighbours along k. The further apart those
  // lie, the more lines a load touches.
  [[nodiscard]] constexpr double scatter(const Task& task) const {
    if (has_vectors(reading)) return 1;
    const int64 stride = task.form == Form::backward ? 1 : task.axes[2].stride;
    const int64 run_pitch = lesser<int64>(task.source.axes[2], 128 / task.bytes);  // A run takes at most a line.
    const int64 inside = greater(task.source.i, run_pitch / greater<int64>(task.inner, 1));
    const int64 apart = task.form == Form::product ? greater(task.source.c, task.filter.c)
                        : task.inner > 1           ? inside
                        : task.rank > 0            ? task.source.axes[2] * stride
                                                   : task.source.n;
    return lesser(greater(real(apart) * task.bytes / 6.7, 1.0), 11.0);
  }
};

template <class Source, class Partner>
constexpr GemmKernel gemm_kernel(const Task& task, const GemmConfig& config) {
  const bool correlation = task.role() == Role::correlation;
  return {.config = config,
          .reading = Source::reading,
          .shifts = Source::shifts,
          .reads_rows = correlation && !Source::any_filter,
          .own_order = requires { typename Source::Packing; },
          .needs = {Source::vector_bytes, correlation ? 0 : Partner::vector_bytes, task.alignments.result}};
}

// A convolution's result mostly lies as its source does. One that does not is stored in scalars.
constexpr GemmConfig with_stores_for(GemmConfig config, Role role, Reading reading) {
  if (config.vector_stores == VectorStores::any && reading != Reading::scalars && role != Role::product)
    config.vector_stores = reading == Reading::channels ? VectorStores::along_n : VectorStores::along_m;
  return config;
}

template <class Source, class Partner>
constexpr Objection objection_of_feeds(const Task& task, Promise promise, int depth) {
  if (const Objection objection = objection_to_size(task, promise, Source::any_filter)) return objection;
  if (!Source::any_filter && task.channels == 0) return "The reduction is empty.";
  if (!Source::any_filter && task.has_sparse_phases()) return "The stride is far longer than the image.";
  const Objection objection = Source::fit(task, Side::source(), depth);
  return objection == nullptr && task.role() != Role::correlation ? Partner::fit(task, Side::target(), depth)
                                                                  : objection;
}

// The matrix product of one part.
struct GemmShape {
  int64 m;
  int64 n;
  int64 k;

  static constexpr GemmShape of(const Task& task, const Order& order) {
    const int64 pixels = task.pixels() / task.inner / task.positions(2) * order.line * order.inner;
    return task.form == Form::weight_gradient ? GemmShape{order.reduction(), task.filters, pixels}
                                              : GemmShape{pixels, task.filters, order.reduction()};
  }
};

// The cycles of one step of a main loop, with tiles that take so many rows.
using Pace = double (*)(const GemmKernel&, const Task&, const Budget&, int tile_rows);

class GemmScheduler {
 public:
  constexpr GemmScheduler(const GemmKernel& kernel, Pace pace, const Task& task, const Order& order,
                          const Budget& budget)
      : kernel_(kernel),
        pace_(pace),
        task_(task),
        order_(order),
        budget_(budget),
        shape_(GemmShape::of(task, order)),
        streaming_(budget.machine.cycles_to_stream(task.bytes_moved())),
        live_(kernel.skips_taps ? LiveTaps::share(task, order, kernel.config.tile.m, kernel.config.tile.k) : 1) {}

  [[nodiscard]] constexpr Proposal<GemmSchedule> propose() const {
    Proposal<GemmSchedule> proposal{{.needs = kernel_.needs}, {.order = order_}};
    if (kernel_.reads_rows) arrange_filter(proposal.outlook, proposal.schedule);
    if (proposal.outlook.objection == nullptr) proposal.outlook.objection = split(proposal.outlook, proposal.schedule);
    if (proposal.outlook.objection == nullptr && task_.tallied_images > 0) tally(proposal.outlook, proposal.schedule);
    return proposal;
  }

 private:
  constexpr void tally(Outlook& outlook, GemmSchedule& schedule) const {
    if (!task_.target.strided || schedule.adds || shape_.m == 0) return;
    const GemmConfig& config = kernel_.config;
    TallyLayout layout{task_.groups,
                       task_.phases(),
                       shape_.m,
                       task_.tallies_for_a_norm ? 2 * shape_.n : shape_.n,
                       task_.tallied_images,
                       schedule.tile_rows,
                       static_cast<int>(gcd(config.tile.m, TallyLayout::usual_run))};
    if (kernel_.carries_tallies) {
      if (!may_carry_tallies(task_) || task_.has_padded_phases() || order_.inner != task_.inner) return;
      layout.run_rows = config.tile.m / config.warps.m;
      layout.line = static_cast<int>(order_.line * order_.inner);
      layout.real_line = static_cast<int>(task_.positions(2) * order_.inner);
      // Phases differ in length, so no block should stay in one.
      const int64 across = ceil_div(shape_.n, config.tile.n) * task_.groups;
      const int64 blocks = blocks_in_their_columns(ceil_div(shape_.m, schedule.tile_rows) * across, across,
                                                   int64{budget_.machine.multiprocessors} * config.min_blocks);
      const int64 period = task_.phases() == 1 ? blocks / across * config.teams : 0;
      if (period * schedule.tile_rows < layout.image_rows()) layout.period = static_cast<int>(period);
    }
    if (outlook.workspace_bytes(budget_.prepared_filter) + layout.bytes() <= budget_.workspace_limit)
      outlook.tallies = schedule.tallies = layout;
  }

  constexpr void arrange_filter(Outlook& outlook, GemmSchedule& schedule) const {
    const Task task = task_.unbundled();
    Order order = order_.of_filter();
    order.block_size /= task_.bundle;
    if (!budget_.prepared_filter && !kernel_.own_order) {
      const FilterRows own =
          FilterRows::in_place(task, order, task_.bundle == 1 ? kernel_.tma_depth : 0, kernel_.may_transpose);
      if (task_.bundle == 1 || own.part_pitch == own.pitch * task.filters) schedule.rows = own;
    }
    schedule.packs = !schedule.rows.exist();
    if (schedule.packs) schedule.rows = FilterRows::packed(task, order);
    schedule.rows.add_to(outlook, schedule.packs, task, budget_);
  }

  constexpr Objection split(Outlook& outlook, GemmSchedule& schedule) const {
    const GemmTile& tile = kernel_.config.tile;
    const bool gradient = task_.form == Form::weight_gradient;
    const bool may_split = kernel_.config.split_k && task_.narrow() && !kernel_.shifts && !task_.spreads &&
                           task_.bundle == 1 && !task_.has_sparse_phases() && (order_.inner == task_.inner || gradient);
    // Slices of a weight gradient add to the same result, so each has partial sums of its own.
    const int64 sets = gradient ? task_.slices : 1;
    const int64 room = budget_.workspace_limit - outlook.workspace_bytes(budget_.prepared_filter);
    const int64 row_bytes = 4 * round_up(shape_.n, 4);
    const int64 affordable = may_split && shape_.m > 0 ? room / sets / task_.parts() / shape_.m / row_bytes : 0;
    const int64 most = greater<int64>(lesser(affordable, shape_.k / tile.k / 2), 1);
    const int full = tile.m - static_cast<int>(order_.longest_shift);
    const int64 across = ceil_div(shape_.n, tile.n) * task_.parts();
    const bool short_tiles = kernel_.short_tiles && task_.role() == Role::correlation;

    const bool must_add = sets > 1 || budget_.adds_last;
    if (must_add && affordable == 0) return "Its partial sums would exceed the workspace limit.";
    if (ceil_div(shape_.m, full) > Task::most_bytes / across)
      return "The problem has more tiles than a grid has blocks.";
    if (budget_.splits > most) return "The reduction cannot be split so many ways within the workspace limit.";
    if (budget_.tile_rows > full || (budget_.tile_rows > 0 && budget_.tile_rows < (short_tiles ? 8 : full)))
      return "Its tiles cannot take that many rows.";

    const int64 places = int64{budget_.machine.multiprocessors} * (kernel_.persistent ? kernel_.config.min_blocks : 1);
    const int64 tiles = ceil_div(shape_.m, full) * across;
    schedule.splits = greater(budget_.splits, 1);
    const auto shared_among = [&](int64 count) {
      if (budget_.tile_rows > 0) return budget_.tile_rows;
      return short_tiles ? static_cast<int>(lesser<int64>(full, round_up(ceil_div(shape_.m, count / across), 8)))
                         : full;
    };
    // Where gathering sets the pace, more tiles of fewer rows can fill the last wave.
    const int split_rows = shared_among(tiles);
    schedule.tile_rows =
        schedule.splits == 1 && !has_vectors(kernel_.reading) ? shared_among(round_up(tiles, places)) : split_rows;
    const double pace = pace_(kernel_, task_, budget_, schedule.tile_rows);
    double split_pace = pace;
    if (budget_.splits == 0 && most > 1) {
      if (split_rows != schedule.tile_rows) split_pace = pace_(kernel_, task_, budget_, split_rows);
      const auto with_splits = [&](int splits) { return cycles(splits, split_rows, split_pace, true); };
      const int splits = quickest_splits(Array<int, 8>{4, 8, 12, 16, 20, 24, 28, 32}, places, tiles, most, with_splits);
      if (splits > 1 && with_splits(splits) < cycles(1, schedule.tile_rows, pace, budget_.adds_last)) {
        schedule.splits = splits;
        schedule.tile_rows = split_rows;
      }
    }
    outlook.splits = schedule.splits;
    outlook.tile_rows = schedule.tile_rows;
    outlook.most_tile_rows = full;
    schedule.adds = must_add || schedule.splits > 1 || (affordable > 0 && cycles_to_add(1) < cycles_to_scatter());
    outlook.cycles +=
        cycles(schedule.splits, schedule.tile_rows, schedule.splits > 1 ? split_pace : pace, schedule.adds) *
        real(task_.slices);
    if (schedule.adds) outlook.partial_sums_bytes = sets * schedule.splits * task_.parts() * shape_.m * row_bytes;
    return nullptr;
  }

  [[nodiscard]] constexpr double cycles(int splits, int tile_rows, double pace, bool adds) const {
    const GemmConfig& config = kernel_.config;
    const Machine& machine = budget_.machine;
    const int64 tiles = ceil_div(shape_.m, tile_rows) * ceil_div(shape_.n, config.tile.n) * task_.parts();
    const double turns = real(ceil_div(tiles * splits, machine.multiprocessors));
    const double resident = lesser<double>(greater(turns, 1.0), config.min_blocks);

    // Phases share the filter's taps out among them.
    const double all_taps = real(task_.all_taps());
    const double steps = real(ceil_div(ceil_div(shape_.k, config.tile.k), splits)) * all_taps / real(task_.taps()) /
                         real(task_.phases()) * (adds ? 1 : live_);
    // A team alone leaves the tensor cores idle between its steps.
    const double idling = config.teams > 1 ? 1.1 : 1;
    const double latency =
        (kernel_.persistent ? 1.8 : 1) * machine.memory_latency / greater(config.stages - 1, 1) / resident;
    const double step = idling * greater(pace, latency);
    const double store = adds ? 1.6 * machine.vector_store_cycles * config.tile.n : cycles_to_store_a_row();
    // Blocks that share a multiprocessor hide part of each other's ends.
    const double ends = (machine.tile_cycles + store * tile_rows) / (0.5 + 0.5 * resident);
    const double work = kernel_.persistent
                            ? cycles_of_warpgroups(turns, resident, steps * step, store * tile_rows, adds)
                            : turns * (steps * step + ends);
    return machine.launch_cycles - budget_.costs.head_start + overlapping(work, streaming_) +
           (adds ? cycles_to_add(splits) : cycles_to_scatter());
  }

  // A warpgroup's stores wait on their own latencies, so more warpgroups end sooner. They skip columns past the last.
  [[nodiscard]] constexpr double cycles_of_warpgroups(double turns, double resident, double multiplying, double storing,
                                                      bool adds) const {
    const GemmConfig& config = kernel_.config;
    const int columns = config.tile.n;
    const double used = real(round_up(shape_.n, columns % 64 == 0 ? 64 : 32)) / real(round_up(shape_.n, columns));
    const double effort = adds ? 2.4 : 1.2 + 0.6 * budget_.epilogue_effort + (task_.sums_a_norm() ? 3.6 : 0);
    // Two warpgroups that store in planes already wait on the memory.
    const int storers = lesser(config.warps.m * config.warps.n, config.vector_stores == VectorStores::along_m ? 2 : 4);
    const double ends = budget_.machine.tile_cycles + storing * used * effort * (0.5 + 0.65 / storers);
    // The first gather meets a cold instruction cache, with many instructions.
    const double first = kernel_.reading == Reading::scalars ? 2750 : kernel_.reading == Reading::runs ? 1400 : 0;
    // Teams hide half of it behind each other's products.
    const double activating =
        adds ? 0 : turns * budget_.activation_cycles * used * config.tile.m * columns / lesser(config.teams, 2);
    if (config.teams == 1) return first + activating + turns * (multiplying + ends / resident);
    return first + activating + multiplying + ends +
           (turns - 1) * greater(multiplying + 0.4 * ends, (multiplying + ends) * (0.5 + 0.5 / config.teams));
  }

  [[nodiscard]] constexpr double sums() const { return real(task_.parts()) * real(shape_.m) * real(shape_.n); }

  [[nodiscard]] constexpr double cycles_to_add(int splits) const {
    return budget_.machine.cycles_to_add(4 * sums(), splits);
  }

  // Each such sum gets a sector of its own. Blocks of 8 channels still fill theirs in the cache.
  [[nodiscard]] constexpr double cycles_to_scatter() const {
    const double cycles_each = 2.3;
    const bool far = scatters(task_, order_) && order_.block_size > run_length;
    return far ? cycles_each * sums() / budget_.machine.multiprocessors : 0;
  }

  // Of a tile.
  [[nodiscard]] constexpr double cycles_to_store_a_row() const {
    const Machine& machine = budget_.machine;
    const ActivationStrides& target = task_.target;
    const VectorStores can = with_stores_for(kernel_.config, task_.role(), kernel_.reading).vector_stores;
    const int columns = kernel_.config.tile.n;
    const double in_vectors = machine.vector_store_cycles * columns;
    const double in_scalars = machine.scalar_store_cycles * columns;
    // A store that fills only part of a sector takes as long as one that fills it, and more if the rest comes late.
    const auto apart = [&](int64 stride) {
      return in_scalars * (1 + lesser(0.55 * real(stride), 26.0) * real(lesser<int64>(shape_.n, columns)) / columns);
    };
    if (task_.role() != Role::correlation)
      return task_.form == Form::product || can != VectorStores::none ? in_vectors : in_scalars;
    if (can == VectorStores::along_n || (can == VectorStores::any && target.c == 1)) {
      const int width = 16 / task_.result_bytes;
      // Along a row, a thread's scalars each lie in another row, which it must find. A warpgroup's lanes share that.
      return target.vectors.channels >= width && task_.filters % width == 0 ? in_vectors
             : target.c > 1 ? apart(target.c)
                            : (kernel_.persistent && target.c == 1 ? 0.75 : 3.5) * in_scalars;
    }
    const int64 step = task_.form == Form::backward ? task_.axes[2].stride : 1;
    const int64 stride = task_.inner > 1 ? target.i : task_.rank > 0 ? target.axes[2] * step : target.n;
    if (stride > 1) return apart(stride);
    const bool vectors = task_.spreads || greater(target.vectors.plane, target.vectors.inner) >= 4;
    return can != VectorStores::none && vectors ? in_vectors : in_scalars;
  }

  GemmKernel kernel_;
  Pace pace_;
  const Task& task_;
  Order order_;
  const Budget& budget_;
  GemmShape shape_;
  double streaming_;
  double live_;
};

template <class Source>
struct ImplicitGemm {
  using Schedule = GemmSchedule;
  static constexpr int rank = Source::rank;
  static constexpr Reading reading = Source::reading;
  static constexpr bool maps = Source::maps;

  template <class Steps>
  static constexpr void steps(const Task& task, const Schedule& schedule, Steps& list) {
    Order own = schedule.order;  // As the other steps see the problem.
    own.inner = task.inner;
    own.block_size /= task.bundle;
    if constexpr (Steps::role == Role::correlation && !Source::any_filter) {
      if (schedule.packs) pack(task.unbundled(), {own.of_filter(), schedule.rows}, list);
    }
    list.multiply();
    if constexpr (!Source::shifts) {
      if (schedule.adds) add_splits(list, task, {own, copies(task, schedule), 1});
    }
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
    bind_gemm(kernel, pointers);
    if constexpr (requires { kernel.mapper.source; }) bind_source(kernel.mapper.source, pointers);
    bind_tallies(kernel, pointers);
  }

 protected:
  template <class AnyProblem>
  using TalliesOf =
      Choose<AnyProblem::promise.tallies && is_strided<typename AnyProblem::Target>, Tallies<int>, NoTallies>;

  template <class Sum, class Lowered>
  static constexpr Splitting<Sum> splitting_of(const Lowered& problem, const Schedule& schedule) {
    if (!schedule.adds) return {};
    return {schedule.splits, partial_sums_of<Sum>(problem, schedule.splits)};
  }

 private:
  static constexpr int copies(const Task& task, const Schedule& schedule) {
    return schedule.splits * static_cast<int>(task.form == Form::weight_gradient ? task.slices : 1);
  }

  template <class Steps>
  static constexpr void pack(const Task& task, const Packing& packing, Steps& list) {
    if constexpr (requires { typename Source::Packing; }) {
      list.template add<Duty::pack_filter, PackFilter<typename Source::Packing>>(task, packing);
    } else {
      list.template add<Duty::pack_filter, PackFilter<>>(task, packing);
    }
  }
};

}  // namespace detail
}  // namespace pleat
