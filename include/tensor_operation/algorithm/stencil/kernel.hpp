// A block keeps one part's tile of filters in shared memory, and takes rectangle after rectangle of outputs. It stages
// each one's halo once, and takes all their taps from there, in a round for each tap in depth and each few channels.
// Blocks are small, and hide each other's latencies.
#pragma once

#include "../../epilogue/warpgroup_store.hpp"
#include "sums.hpp"

namespace pleat::detail {

// In bytes. Shared memory holds the staging for the stores, the carried tallies, the table of offsets, each round's
// filter, and the halo.
struct StencilPlaces {
  StencilTile tile{};
  Rectangle filter{};  // One round's: a row for each tap, and a column for each filter.
  Walk walk{};         // The filter's.
  int rounds = 1;

  // The most that any epilogue takes.
  PLEAT_HOST_DEVICE static constexpr int tallies_start(const StencilConfig& config) {
    return config.n > 16 ? 9 * 1024 : 5 * 1024;
  }
  PLEAT_HOST_DEVICE static constexpr int table_start(const StencilConfig& config) {
    return tallies_start(config) + (config.carries_tallies() ? bytes_to_carry_tallies(config.n) : 0);
  }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int filter_start(const StencilConfig& config) const {
    return table_start(config) + 8 * table_length(tile.taps * tile.halo.vectors);
  }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int halo_start(const StencilConfig& config) const {
    return filter_start(config) + rounds * filter.size() * config.vector_bytes;
  }
  [[nodiscard]] constexpr int bytes(const StencilConfig& config) const {
    return halo_start(config) + tile.halo.size() * config.vector_bytes;
  }
};

// The problem is a Correlation with three axes.
template <class Atom, StencilConfig Config, class Problem, bool MayTally>
class StencilCorrelation {
  using T = typename Atom::Operand;
  using Result = typename decltype(Problem::target)::Element;
  using Sums = StencilSums<Atom, Config>;
  static constexpr int width = Config.vector_bytes / sizeof(T);

 public:
  static constexpr int threads = Walk::threads;
  static constexpr int min_blocks = Config.min_blocks;
  static constexpr int shared_bytes = Config.shared_bytes();
  static constexpr bool starts_early = true;
  static_assert(Config.n == 16 || Config.n == 32 || Config.n == 64, "A stencil's tile has 16, 32 or 64 filters.");
  static_assert(Config.vector_bytes == 16 || (Config.vector_bytes == 8 && sizeof(T) == 2),
                "A stencil's vectors have 16 bytes, or 8 with elements of 16 bits.");

  Problem problem;
  Choose<MayTally, Tallies<int>, NoTallies> tallies;  // In their layout, each rectangle has Config.m rows.

  // So many `workers` share the rectangles. `alignment` is the result's, in bytes. With `skips_padding`, taps that meet
  // only padding in depth are no terms.
  PLEAT_HOST_DEVICE constexpr StencilCorrelation(const Problem& whole, const StencilPlaces& places, int workers,
                                                 int alignment, bool skips_padding, const TallyLayout& tallied)
      : problem(whole),
        tallies(tallied),
        tile_(places.tile),
        rows_(divisor(tile_.rows)),
        columns_(divisor(tile_.columns)),
        halo_(tile_.halo, tile_.walk),
        filter_(places.filter, places.walk),
        blocks_(blocks_of(workers, whole.parts(), ceil_div(int{whole.sizes.filters}, Config.n))),
        workers_(workers),
        filter_start_(places.filter_start(Config)),
        round_size_(places.filter.size() * width),
        halo_start_(places.halo_start(Config)),
        skips_padding_(skips_padding) {
    const auto views = whole.views_of(whole.least_aligned_part());
    const int line = get<2>(views.axes).outputs;
    tiles_ = StencilTile::order(whole.target.view.template length<"n">(), get<0>(views.axes).outputs,
                                ceil_div(get<1>(views.axes).outputs.value, tile_.rows), ceil_div(line, tile_.columns));
    // A vector of pixels must end with a line of the image, and with one of a tile.
    auto result = analyse(views(whole.target).view);
    result.dims[0].valid_run = gcd(result.dims[0].valid_run, gcd(line, tile_.columns));
    mode_ = best_store_mode<Result>(result, alignment / int{sizeof(T)});
    if (mode_ == StoreMode::scalars_along_n && whole.sizes.filters < 8)
      mode_ = StoreMode::scalars;  // Fewer lanes idle.
    if (tallied.exists()) require_vectors_to_carry_tallies(mode_);
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const { return blocks_.lengths()[0]; }

  PLEAT_DEVICE void operator()(char* shared) const {
    const auto own = blocks_.base_index({block_index()});
    const int first_filter = own[2] * Config.n;
    const auto views = problem.views_of(own[1]);
    const auto& depth = get<0>(views.axes);
    const int taps = get<1>(views.axes).taps.value * get<2>(views.axes).taps.value;
    const int layers = depth.taps.value * int{taps > 0};
    const int channels = views.sizes.order.size;
    const Halos<decltype(Problem::source), Plain<decltype(views)>> halos{problem.source, views};
    const auto filter =
        taps_of(problem.filter.view.template freeze<"g">(views.group), depth, get<1>(views.axes), get<2>(views.axes))
            .template merge<"tap", "h", "w">()
            .template reorder<"d", "tap", "k", "c">();

    T* const filters = reinterpret_cast<T*>(shared + filter_start_);
    T* const halo = reinterpret_cast<T*>(shared + halo_start_);
    Sums sums(reinterpret_cast<int32*>(shared + StencilPlaces::table_start(Config)), halo,
              staged_patches(halo_.view(), rows_, get<1>(views.axes), columns_, get<2>(views.axes)),
              filter_.view().template freeze<"w">(0_c).template merge<"reduction", "h", "vector">());
    // Calls round(tap, channel, the place of its filter).
    const auto each_round = [&](const auto& round) {
      T* place = filters;
      PLEAT_NO_UNROLL
      for (int tap = 0; tap < layers; ++tap) {
        PLEAT_NO_UNROLL
        for (int channel = 0; channel < channels; channel += tile_.halo.vectors * width) {
          round(tap, channel, place);
          place += round_size_;
        }
      }
    };
    decltype(auto) carried =
        own_tallies<MayTally>(tallies, shared + StencilPlaces::tallies_start(Config), thread_index());
    release_next_kernel();
    await_previous_kernel();
    each_round([&](int tap, int channel, T* place) PLEAT_INLINED {
      filter_.load(place, problem.filter.seen_as(filter.template freeze<"d">(tap)), {0, first_filter, channel});
    });

    PLEAT_NO_UNROLL
    for (int tile = own[0]; tile < tiles_.lengths()[0]; tile += workers_) {
      const auto at = tiles_.base_index({tile});
      const Array<int, 4> first{at[0], at[1], at[2] * tile_.rows, at[3] * tile_.columns};
      const InTile<Plain<decltype(views)>> in_tile{views, first, rows_, columns_};
      const auto result = in_tile(problem.target);
      const auto whole = gemm(result, result, result, problem.epilogue.seen_through(in_tile));
      using Store = WarpgroupStore<Sums, Config.n, Sums::slabs,
                                   Choose<sizeof(Result) == 2, Plain<decltype(whole.epilogue)>, NoEpilogue>>;
      static_assert(Store::shared_bytes <= StencilPlaces::tallies_start(Config));
      const Store store(sums, shared, 1, thread_index());
      store.template fetch_during<VectorStores::any>(
          whole, Array<int, 2>{0, first_filter}, tile != own[0], [&]() PLEAT_INLINED {
            sums.clear();
            each_round([&](int tap, int channel, const T* place) PLEAT_INLINED {
              const int layer = depth.origin + first[1] * depth.stride + tap * depth.dilation;
              if (skips_padding_ && !within<int>(layer, problem.source.view.template length<"d">())) return;
              sync_block();
              halo_.load(halo, halos.plane(first[0], first[1], tap), halos.corner(first[2], first[3], channel));
              sync_block();
              sums.multiply(place, taps * tile_.halo.vectors);
            });
          });
      store.template store<VectorStores::any>(whole, mode_, Array<int, 2>{0, first_filter},
                                              tally_of(carried, own[1], tile, result.view));
    }
  }

 private:
  // Gives (pixel, c) of one tile of the result, or of an epilogue's tensor.
  template <class Views>
  struct InTile {
    const Views& views;
    Array<int, 4> first;  // (n, d, h, w)
    Divisor<int> rows;
    Divisor<int> columns;

    template <class AnyTensor>
    PLEAT_HOST_DEVICE constexpr auto operator()(const AnyTensor& target) const {
      if constexpr (AnyTensor::View::rank == 1) {
        return views(target);
      } else {
        return target.seen_as(plane_of_target(views, target, first[0], first[1])
                                  .view.template pad<"h">(0_c, rows.value)
                                  .template slice<"h">(first[2], rows)
                                  .template pad<"w">(0_c, columns.value)
                                  .template slice<"w">(first[3], columns)
                                  .template merge<"pixel", "h", "w">());
      }
    }
  };

  template <class Carried, class View>
  PLEAT_DEVICE static auto tally_of([[maybe_unused]] Carried& carried, [[maybe_unused]] int part,
                                    [[maybe_unused]] int tile, [[maybe_unused]] const View& result) {
    if constexpr (MayTally) {
      CarriedMoments moments(CarriedTallies::Run(carried, part, tile * Config.m, result.lengths()[0]),
                             [&](int row) { return result.valid({row, 0}); });
      moments.turn_to(0);
      return moments;
    } else {
      return NoTallies{};
    }
  }

  // Blocks that read the same halos are neighbours.
  PLEAT_HOST_DEVICE static constexpr auto blocks_of(int workers, int parts, int columns) {
    return numbering(dim<"worker">(workers), dim<"part">(parts), dim<"column">(columns));
  }

  StencilTile tile_;
  Divisor<int> rows_;
  Divisor<int> columns_;
  RectangleLoader<T, Config.vector_bytes> halo_;
  RectangleLoader<T, Config.vector_bytes> filter_;
  decltype(blocks_of(1, 1, 1)) blocks_;
  decltype(StencilTile::order(1, 1, 1, 1)) tiles_{};
  int workers_;
  int filter_start_;
  int round_size_;
  int halo_start_;
  StoreMode mode_{};
  bool skips_padding_;
};

}  // namespace pleat::detail
