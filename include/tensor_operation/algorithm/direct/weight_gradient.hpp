// The weight gradient of narrow groups. A thread keeps the sums of one run of taps in some rows, and takes its share of
// the strips. Neighbours add up their sums. Each split's go to memory, and AddShares adds those.
#pragma once

#include "../../../utility/arch/hints.hpp"
#include "tile.hpp"

namespace pleat::detail {

// The problem's filter is fp32, and has a dimension "share" after "strip", with one for each split.
template <DirectConfig Config, class Problem>
class DirectWeightGradient {
  using Tile = DirectTile<Config>;
  using Sums = Array<float, Tile::taps * Tile::weights>;
  using Layers = typename Problem::Layers;

 public:
  static constexpr int threads = Config.threads;
  static constexpr int min_blocks = Config.min_blocks;
  static constexpr bool starts_early = true;

  Problem problem;  // Its pointers may change between launches.

  PLEAT_HOST_DEVICE constexpr DirectWeightGradient(const Problem& any_problem, const DirectSchedule& schedule)
      : problem(any_problem),
        cut_(problem.cut(Tile::length, Tile::taps, schedule.spread)),
        columns_(problem.filter, schedule.lanes),
        order_(order_of(schedule, columns_.teams(), problem.filter.view.lengths()[2] / Tile::depth, cut_.runs,
                        layers_in(problem.filter), ceil_div(problem.filter.view.lengths()[3], Config.rows))),
        strips_(strips_of(problem.target.view.lengths()[0], layers_in(problem.target), cut_.strips, cut_.phases,
                          problem.target.view.lengths()[2])),
        workers_(schedule.workers),
        split_strips_(round_up(ceil_div(strips_.lengths()[0], schedule.splits), workers_)) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const {
    return static_cast<int>(ceil_div(order_.element_count(), threads));
  }

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const int number = block_index() * threads + thread_index();
    const auto [split, team, channels, run, layer, rows, worker, lane] = order_.base_index({number}).items;
    const Column column = columns_.of(team, lane);
    await_previous_kernel();
    const bool has_sums = number < order_.lengths()[0] && columns_.holds(column);
    const int channel = channels * Tile::depth;
    const auto lengths = problem.filter.view.lengths();
    const int source_channel = Tile::depthwise ? column.target : column.group * lengths[2] + channel;
    const Contact deep = problem.layer.after(problem.layer.first_contact(0), layer);
    const Contact down = problem.row.after(problem.row.first_contact(0), rows * Config.rows);
    const Contact along = problem.strip.after(problem.strip.first_contact(0), cut_.start_of(run));

    Array<Sums, Config.rows> sums{};
    const int end = has_sums ? lesser((split + 1) * split_strips_, strips_.lengths()[0]) : 0;
    PLEAT_NO_UNROLL
    for (int strip = split * split_strips_ + worker; strip < end; strip += workers_) {
      const auto where = strips_.base_index({strip});
      const int position = where[2] * Tile::length * cut_.target_step.value + where[3];
      const auto places = Places<Tile::places>::of(position * problem.strip.stride() + along.source, cut_.source_step,
                                                   problem.source.view.lengths()[3]);
      const auto targets = Places<Tile::length>::of(position, cut_.target_step, problem.target.view.lengths()[3]);
      if (!targets.has(0)) continue;
      const auto gradients = strip_window<typename Tile::TargetPatch>(layer_of(problem.target, where[1]),
                                                                      {where[0], column.target, where[4], 0}, targets)
                                 .load();
      problem.in_layer(
          where[1] * problem.layer.stride() + deep.source, [&](const auto& source, bool inside) PLEAT_INLINED {
            each_row(down, [&](int row, Contact contact) {
              const int source_row = where[4] * problem.row.stride() + contact.source;
              slide(sums[row], load_inputs<Tile>(source, where[0], source_channel, source_row, places.only_if(inside)),
                    gradients, targets);
            });
          });
    }

    add_up_workers(sums);
    if (!has_sums || worker > 0) return;
    const auto taps = Places<Tile::taps>::of(along.tap, cut_.tap_step, lengths[4]);
    const int share = split;  // hipRTC's lambdas cannot capture a structured binding.
    const auto& shares = layer_of(problem.filter, layer);
    each_row(down, [&](int row, Contact contact) {
      strip_window<typename Tile::template FilterPatch<1>>(
          shares, {column.group, column.filter, channel, contact.tap, 0, share}, taps)
          .store(sums[row]);
    });
  }

 private:
  // Threads that read the same strips are neighbours.
  PLEAT_HOST_DEVICE static constexpr auto order_of(const DirectSchedule& schedule, int teams, int channels, int runs,
                                                   Layers layers, int rows) {
    return numbering(dim<"split">(schedule.splits), dim<"team">(teams), dim<"c">(channels), dim<"run">(runs),
                     dim<"layer">(layers), dim<"row">(rows), dim<"worker">(schedule.workers),
                     dim<"lane">(schedule.lanes));
  }

  PLEAT_HOST_DEVICE static constexpr auto strips_of(int images, Layers layers, int strips, int phases, int rows) {
    return numbering(dim<"n">(images), dim<"layer">(layers), dim<"strip">(strips), dim<"phase">(phases),
                     dim<"row">(rows));
  }

  // The whole warp must call. Unlike warp_reduce(), it takes its count of lanes at run time.
  template <int Apart = 1>
  PLEAT_DEVICE void add_up_workers([[maybe_unused]] Array<Sums, Config.rows>& sums) const {
    if constexpr (Apart < DirectSchedule::most_workers) {
      if (workers_ <= Apart) return;
      PLEAT_UNROLL
      for (int i = 0; i < Config.rows * Sums::size; ++i) {
        float& sum = sums[i / Sums::size][i % Sums::size];
        sum += bit_cast<float>(exchange_lanes<Apart>(bit_cast<uint32>(sum)));
      }
      add_up_workers<2 * Apart>(sums);
    }
  }

  template <class Visit>
  PLEAT_DEVICE void each_row(Contact first, const Visit& visit) const {
    PLEAT_UNROLL
    for (int row = 0; row < Config.rows; ++row) {
      const Contact contact = problem.row.after(first, row);
      if (row > 0 && contact.tap >= problem.filter.view.lengths()[3]) break;
      visit(row, contact);
    }
  }

  // A place past the target's end is skipped. As a zero, it could meet a NaN that the filter never does.
  template <class Inputs, class Gradients>
  PLEAT_DEVICE static void slide(Sums& sums, const Inputs& inputs, const Gradients& gradients,
                                 Places<Tile::length> targets) {
    targets.inside = used_from_here(targets.inside);  // Else each place's condition is kept from row to row.
    PLEAT_UNROLL
    for (int place = 0; place < Tile::length; ++place) {
      if (place > 0 && !targets.has(place)) break;
      PLEAT_UNROLL
      for (int tap = 0; tap < Tile::taps; ++tap) {
        Tile::each_product([&](int input, int weight, int column) {
          sums[tap * Tile::weights + weight] +=
              convert<float>(inputs[place + tap][input]) * convert<float>(gradients[place][column]);
        });
      }
    }
  }

  StripCut cut_;
  Columns<Tile> columns_;
  decltype(order_of({}, 1, 1, 1, Layers{}, 1)) order_;
  decltype(strips_of(1, Layers{}, 1, 1, 1)) strips_;
  int workers_;
  int split_strips_;
};

template <DirectConfig Config, class Problem>
PLEAT_HOST_DEVICE constexpr auto direct_weight_gradient(const Problem& problem, const DirectSchedule& schedule) {
  return DirectWeightGradient<Config, Problem>(problem, schedule);
}

}  // namespace pleat::detail
