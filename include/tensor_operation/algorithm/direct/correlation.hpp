// The forward pass and the data gradient of narrow groups. A thread slides the filter along a strip in its registers,
// and neighbours share the source through the cache.
#pragma once

#include "../../epilogue/functor.hpp"
#include "tile.hpp"

namespace pleat::detail {

template <DirectConfig Config, class Problem, class Epilogue>
class DirectCorrelation {
  using Tile = DirectTile<Config>;
  using Sums = Array<float, Tile::length * Tile::columns>;
  using Layers = typename Problem::Layers;

 public:
  static constexpr int threads = Config.threads;
  static constexpr int min_blocks = Config.min_blocks;
  static constexpr bool starts_early = true;

  // Their pointers may change between launches.
  Problem problem;
  Epilogue epilogue;

  PLEAT_HOST_DEVICE constexpr DirectCorrelation(const Problem& any_problem, const Epilogue& any_epilogue,
                                                const DirectSchedule& schedule)
      : problem(any_problem),
        epilogue(any_epilogue),
        cut_(problem.cut(Tile::length, Tile::taps, schedule.spread)),
        columns_(problem.filter, schedule.lanes),
        order_(order_of(problem.target.view.lengths()[0], layers_in(problem.target), columns_.teams(), cut_.strips,
                        cut_.phases, problem.target.view.lengths()[2], schedule.lanes)) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const {
    return static_cast<int>(ceil_div(order_.element_count(), threads));
  }

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    // A depthwise layer's source is large, and the kernel before left its end in the L2 cache.
    const int number = (Tile::depthwise ? block_count() - 1 - block_index() : block_index()) * threads + thread_index();
    const auto [image, layer, team, strip, phase, row, lane] = order_.base_index({number}).items;
    const Column column = columns_.of(team, lane);
    await_previous_kernel();
    if (number >= order_.lengths()[0] || !columns_.holds(column)) return;
    const int position = strip * Tile::length * cut_.target_step.value + phase;

    Sums sums = correlate(image, column, layer, problem.row.first_contact(row), problem.strip.first_contact(position));

    const auto& target = layer_of(problem.target, layer);
    const Reader<Plain<decltype(target)>> reader{
        target,
        {image, column.target, row, 0},
        Places<Tile::length>::of(position, cut_.target_step, problem.target.view.lengths()[3])};
    if (!epilogue.is_identity()) epilogue.apply(sums, reader);
    reader.window(target).store(sums);
  }

 private:
  PLEAT_HOST_DEVICE static constexpr auto order_of(int images, Layers layers, int teams, int strips, int phases,
                                                   int rows, int lanes) {
    return numbering(dim<"n">(images), dim<"layer">(layers), dim<"team">(teams), dim<"strip">(strips),
                     dim<"phase">(phases), dim<"row">(rows), dim<"lane">(lanes));
  }

  // Gives the epilogue other tensors' elements, in the order of the sums.
  template <class Target>
  struct Reader {
    const Target& target;
    Array<int, 4> origin;
    Places<Tile::length> places;

    template <class AnyTensor>
    [[nodiscard]] PLEAT_DEVICE auto window(const AnyTensor& tensor) const {
      return strip_window<typename Tile::TargetPatch>(tensor, origin, places);
    }

    template <class AnyTensor>
    PLEAT_DEVICE void write(const AnyTensor& tensor, const Sums& values) const {
      window(tensor).store(values);
    }

    template <class T>
    [[nodiscard]] PLEAT_DEVICE auto read_like_output(const T* data) const {
      const auto values = window(target).load_from(data);
      return each_sum([&](int place, int column) { return values[place][column]; });
    }

    template <class AnyTensor>
    [[nodiscard]] PLEAT_DEVICE auto read(const AnyTensor& tensor) const {
      if constexpr (AnyTensor::View::rank == 1) {
        const auto values = window_at<ThreadShape<Extents<Tile::columns>>>(tensor, {origin[1]}).load();
        return each_sum([&](int /*place*/, int column) { return values[column]; });
      } else {
        const auto values = window(tensor).load();
        return each_sum([&](int place, int column) { return values[place][column]; });
      }
    }

    template <class Value>
    PLEAT_DEVICE static auto each_sum(const Value& value) {
      Array<decltype(value(0, 0)), Sums::size> values{};
      PLEAT_UNROLL
      for (int i = 0; i < Sums::size; ++i) values[i] = value(i / Tile::columns, i % Tile::columns);
      return values;
    }
  };

  [[nodiscard]] PLEAT_DEVICE Sums correlate(int image, Column column, [[maybe_unused]] int layer, Contact down,
                                            Contact along) const {
    Sums sums{};
    if constexpr (same<Layers, int>) {
      const int taps = layers_in(problem.filter);
      PLEAT_NO_UNROLL
      for (Contact deep = problem.layer.first_contact(layer); deep.tap < taps; deep = problem.layer.after(deep)) {
        const auto filter = layer_of(problem.filter, problem.layer.reversed() ? taps - 1 - deep.tap : deep.tap);
        problem.in_layer(deep.source, [&](const auto& source, bool inside) PLEAT_INLINED {
          add_layer(sums, source, inside, filter, image, column, down, along);
        });
      }
    } else {
      add_layer(sums, problem.source, true, problem.filter, image, column, down, along);
    }
    return sums;
  }

  template <class Source, class Filter>
  PLEAT_DEVICE void add_layer(Sums& sums, const Source& source, bool inside, const Filter& filter, int image,
                              Column column, Contact first_down, Contact first_along) const {
    const auto lengths = filter.view.lengths();
    int end = lengths[3];
    if constexpr (Config.skips_padding) {
      const int height = source.view.lengths()[2];
      if (end > height) end = skip_padding(sums, filter, column, first_down, height);
    }
    PLEAT_NO_UNROLL
    for (int channel = 0; channel < (Tile::depthwise ? 1 : lengths[2]); channel += Tile::depth) {
      const int source_channel = Tile::depthwise ? column.target : column.group * lengths[2] + channel;
      PLEAT_NO_UNROLL
      for (int run = 0; run < cut_.runs; ++run) {
        const Contact along = problem.strip.after(first_along, cut_.start_of(run));
        if (along.tap >= lengths[4]) break;
        const auto places =
            Places<Tile::places>::of(along.source, cut_.source_step, source.view.lengths()[3]).only_if(inside);
        auto taps = Places<Tile::taps>::of(along.tap, cut_.tap_step, lengths[4]);
        if (problem.strip.reversed()) taps = taps.mirrored(lengths[4]);

        PLEAT_NO_UNROLL
        for (Contact down = first_down; down.tap < end; down = problem.row.after(down)) {
          const int row = problem.row.reversed() ? lengths[3] - 1 - down.tap : down.tap;
          const auto inputs = load_inputs<Tile>(source, image, source_channel, down.source, places);
          const auto weights = strip_window<typename Tile::template FilterPatch<>>(
                                   filter, {column.group, column.filter, channel, row, 0}, taps)
                                   .load();
          slide(sums, inputs, weights, taps);
        }
      }
    }
  }

  // Moves `first` to the filter's first row that meets the source, and returns the end of those that do. Going forward,
  // the other rows still count as products with zeros, but one product serves the whole strip.
  template <class Filter>
  PLEAT_DEVICE int skip_padding(Sums& sums, const Filter& filter, Column column, Contact& first, int height) const {
    const auto lengths = filter.view.lengths();
    Array<float, Tile::columns> products{};
    int end = 0;
    PLEAT_NO_UNROLL
    for (Contact down = first; down.tap < lengths[3]; down = problem.row.after(down)) {
      if (down.source < 0) first = problem.row.after(down);
      if (down.source < height) end = down.tap + 1;
      if (within(down.source, height) || problem.row.reversed()) continue;
      PLEAT_NO_UNROLL
      for (int channel = 0; channel < (Tile::depthwise ? 1 : lengths[2]); channel += Tile::depth) {
        PLEAT_NO_UNROLL
        for (int tap = 0; tap < lengths[4]; tap += Tile::taps) {
          const auto weights = strip_window<typename Tile::template FilterPatch<>>(
                                   filter, {column.group, column.filter, channel, down.tap, 0},
                                   Places<Tile::taps>::of(tap, divisor(1), lengths[4]))
                                   .load();
          PLEAT_UNROLL
          for (int each = 0; each < Tile::taps; ++each) {
            Tile::each_product([&](int /*input*/, int weight, int own) {
              products[own] += 0 * convert<float>(weights[each][weight]);
            });
          }
        }
      }
    }
    PLEAT_UNROLL
    for (int i = 0; i < Sums::size; ++i) sums[i] += products[i % Tile::columns];
    return end;
  }

  // A tap past the filter's end is skipped. As a zero, it would spread a NaN further than the filter does.
  template <class Inputs, class Weights>
  PLEAT_DEVICE static void slide(Sums& sums, const Inputs& inputs, const Weights& weights, Places<Tile::taps> taps) {
    PLEAT_UNROLL
    for (int tap = 0; tap < Tile::taps; ++tap) {
      if (tap > 0 && !taps.has(tap)) break;
      PLEAT_UNROLL
      for (int place = 0; place < Tile::length; ++place) {
        Tile::each_product([&](int input, int weight, int column) {
          sums[place * Tile::columns + column] +=
              convert<float>(inputs[place + tap][input]) * convert<float>(weights[tap][weight]);
        });
      }
    }
  }

  StripCut cut_;
  Columns<Tile> columns_;
  decltype(order_of(1, Layers{}, 1, 1, 1, 1, 1)) order_;
};

template <DirectConfig Config, class Problem, class Epilogue>
PLEAT_HOST_DEVICE constexpr auto direct_correlation(const Problem& problem, const Epilogue& epilogue,
                                                    const DirectSchedule& schedule) {
  return DirectCorrelation<Config, Problem, Epilogue>(problem, epilogue, schedule);
}

}  // namespace pleat::detail
