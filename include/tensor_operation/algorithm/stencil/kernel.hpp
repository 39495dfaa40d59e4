// A block keeps one part's tile of filters in shared memory, and takes rectangle after rectangle of outputs. It stages
// each one's halo once, and takes all their taps from there, in a round for each tap in depth and each few channels.
// Blocks are small, and hide each other's latencies.
#pragma once

#include "../../epilogue/staged_store.hpp"
#include "../../kernel/branch_on.hpp"
#include "tile.hpp"

namespace pleat::detail {

// In vectors. Shared memory holds two offsets for each vector of a round's reduction, each round's filter, and then the
// halo. The sums leave through the halo's place.
struct StencilPlaces {
  StencilTile tile{};
  Rectangle filter{};  // One round's: a row for each tap, and a column for each filter.
  Walk walk{};         // The filter's.
  int rounds = 1;

  // So many of a tile's sums are stored at a time.
  PLEAT_HOST_DEVICE static constexpr int stored_rows(int filters) { return 2048 / filters; }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int filter_start() const { return tile.reduction() / 2 + 1; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int halo_start() const { return filter_start() + rounds * filter.size(); }
  [[nodiscard]] constexpr int bytes() const {
    return 16 * (halo_start() + greater(tile.halo.size(), stored_rows(filter.columns) * (filter.columns + 4) / 4));
  }
};

// The problem is a Correlation with three axes.
template <class Atom, StencilConfig Config, class Problem>
class StencilCorrelation {
  using T = typename Atom::Operand;
  static constexpr int width = widest_vector<T>;
  static constexpr int pattern = Config.warps * Atom::m;  // The warps' atoms lie one below the other.
  static constexpr int repeats_m = Config.m / pattern;
  static constexpr int repeats_n = Config.n / Atom::n;
  static constexpr int stored_rows = StencilPlaces::stored_rows(Config.n);
  using Sums = Array<Array<Array<float, 8>, repeats_n>, repeats_m>;

 public:
  static constexpr int threads = Walk::threads;
  static constexpr int min_blocks = Config.min_blocks;
  static constexpr int shared_bytes = Config.shared_bytes();
  static constexpr bool starts_early = true;
  static_assert(Config.n == 16 || Config.n == 32, "A stencil's tile has 16 or 32 filters.");

  Problem problem;

  // So many `workers` share the rectangles. `alignment` is the result's, in bytes. With `skips_padding`, taps that meet
  // only padding in depth are no terms.
  PLEAT_HOST_DEVICE constexpr StencilCorrelation(const Problem& whole, const StencilPlaces& places, int workers,
                                                 int alignment, bool skips_padding)
      : problem(whole),
        tile_(places.tile),
        rows_(divisor(tile_.rows)),
        columns_(divisor(tile_.columns)),
        halo_(tile_.halo, tile_.walk),
        filter_(places.filter, places.walk),
        blocks_(blocks_of(workers, whole.parts(), ceil_div(int{whole.sizes.filters}, Config.n))),
        workers_(workers),
        filter_start_(places.filter_start() * width),
        round_size_(places.filter.size() * width),
        halo_start_(places.halo_start() * width),
        skips_padding_(skips_padding) {
    const auto views = whole.views_of(whole.least_aligned_part());
    const int line = get<2>(views.axes).outputs;
    tiles_ = StencilTile::order(whole.target.view.template length<"n">(), get<0>(views.axes).outputs,
                                ceil_div(get<1>(views.axes).outputs.value, tile_.rows), ceil_div(line, tile_.columns));
    // A vector of pixels must end with a line of the image, and with one of a tile.
    auto result = analyse(views(whole.target).view);
    result.dims[0].valid_run = gcd(result.dims[0].valid_run, gcd(line, tile_.columns));
    mode_ = best_store_mode<typename decltype(Problem::target)::Element>(result, alignment / int{sizeof(T)});
    if (mode_ == StoreMode::scalars_along_n && whole.sizes.filters < 8)
      mode_ = StoreMode::scalars;  // Fewer lanes idle.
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

    auto* const offsets = reinterpret_cast<int32*>(shared);
    T* const filters = reinterpret_cast<T*>(shared) + filter_start_;
    T* const halo = reinterpret_cast<T*>(shared) + halo_start_;
    const Array<const T*, repeats_m> pixels = find_offsets(
        offsets, halo, staged_patches(halo_.view(), rows_, get<1>(views.axes), columns_, get<2>(views.axes)));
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
    release_next_kernel();
    await_previous_kernel();
    each_round([&](int tap, int channel, T* place) PLEAT_INLINED {
      filter_.load(place, problem.filter.seen_as(filter.template freeze<"d">(tap)), {0, first_filter, channel});
    });

    PLEAT_NO_UNROLL
    for (int tile = own[0]; tile < tiles_.lengths()[0]; tile += workers_) {
      const auto at = tiles_.base_index({tile});
      const Array<int, 4> first{at[0], at[1], at[2] * tile_.rows, at[3] * tile_.columns};
      Sums sums{};
      each_round([&](int tap, int channel, const T* place) PLEAT_INLINED {
        const int layer = depth.origin + first[1] * depth.stride + tap * depth.dilation;
        if (skips_padding_ && !within<int>(layer, problem.source.view.template length<"d">())) return;
        sync_block();
        halo_.load(halo, halos.plane(first[0], first[1], tap), halos.corner(first[2], first[3], channel));
        sync_block();
        multiply(sums, offsets, pixels, place, taps * tile_.halo.vectors);
      });
      store(sums, InTile<Plain<decltype(views)>>{views, first, rows_, columns_}, first_filter, halo);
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

  // As StagedStore's source: the sums of `stored_rows` rows.
  struct Piece {
    const Sums& sums;
    int number;

    template <class Put>
    PLEAT_DEVICE void deposit(int /*chunk*/, const Put& put) const {
      constexpr int atoms = stored_rows / pattern;
      branch_on<repeats_m / atoms>(number, [&]<int Number>() PLEAT_INLINED {
        PLEAT_UNROLL
        for (int v = 0; v < atoms * repeats_n * 8; ++v) {
          const int i = v / 8 / repeats_n;
          const int j = v / 8 % repeats_n;
          const auto at = Atom::c_layout().base_index({thread_index() & 31, v % 8});
          put(first_row(i) + at[0], j * Atom::n + at[1], sums[Number * atoms + i][j][v % 8]);
        }
      });
    }

    PLEAT_DEVICE void sync() const { sync_block(); }
  };

  // Blocks that read the same halos are neighbours.
  PLEAT_HOST_DEVICE static constexpr auto blocks_of(int workers, int parts, int columns) {
    return numbering(dim<"worker">(workers), dim<"part">(parts), dim<"column">(columns));
  }

  // Of this warp's i-th atom.
  PLEAT_DEVICE static int first_row(int i) { return divide(thread_index(), 32_c) * Atom::m + i * pattern; }

  // Stores the reduction's shares of the halo's and the filter's offsets, and returns the places of this thread's
  // pixels.
  template <class Patches>
  [[nodiscard]] PLEAT_DEVICE auto find_offsets(int32* offsets, const T* halo, const Patches& patches) const {
    const auto filter = filter_.view().template freeze<"w">(0_c).template merge<"reduction", "h", "vector">();
    PLEAT_NO_UNROLL
    for (int k = thread_index(); k < tile_.reduction() + 2; k += threads) {
      const int real = int{k < patches.lengths()[1]} * width;
      shared_store(offsets + 2 * k, Vector<int32, 2>{{static_cast<uint32>(real * patches.offset({0, k})),
                                                      static_cast<uint32>(real * filter.offset({k}))}});
    }
    Array<const T*, repeats_m> pixels;
    PLEAT_UNROLL
    for (int i = 0; i < repeats_m; ++i) {
      const int pixel = lesser(first_row(i) + line_of_a<1, Along::k>()[0], patches.lengths()[0] - 1);
      pixels[i] = halo + (patches.offset({pixel, 0}) - patches.offset({0, 0})) * width;
    }
    return pixels;
  }

  PLEAT_DEVICE static void multiply(Sums& sums, const int32* offsets, const Array<const T*, repeats_m>& pixels,
                                    const T* filter, int reduction) {
    const Array<int, 2> line = line_of_b<1, Along::k>();
    const auto offsets_at = [&](int k) {
      return Array<int, 2>{shared_load<1>(offsets + 2 * (k + line_of_a<1, Along::k>()[1]))[0],
                           shared_load<1>(offsets + 2 * (k + line[1]) + 1)[0]};
    };
    Array<int, 2> offset = offsets_at(0);
    const auto step = [&]<bool Whole>(int k) PLEAT_INLINED {
      Array<typename Atom::Fragment, repeats_m> rows;
      Array<typename Atom::Fragment, repeats_n> columns;
      PLEAT_UNROLL
      for (int j = 0; j < repeats_n; ++j) {
        columns[j] = load_b<Along::k>(filter + (j * Atom::n + line[0]) * width + offset[1]);
        if constexpr (!Whole) columns[j].set_piece(1, Vector<T, width / 2>{});
      }
      PLEAT_UNROLL
      for (int i = 0; i < repeats_m; ++i) {
        rows[i] = load_matrices<false>(pixels[i] + offset[0]);
        if constexpr (!Whole) rows[i].set_piece(1, Vector<T, width / 2>{});
      }
      if constexpr (Whole) offset = offsets_at(k + 2);
      PLEAT_UNROLL
      for (int i = 0; i < repeats_m; ++i) {
        PLEAT_UNROLL
        for (int j = 0; j < repeats_n; ++j) Atom::multiply(sums[i][j], rows[i], columns[j]);
      }
    };
    int k = 0;
    PLEAT_NO_UNROLL
    for (; k + 1 < reduction; k += 2) step.template operator()<true>(k);
    if (k < reduction) step.template operator()<false>(k);
  }

  template <class Seen>
  PLEAT_DEVICE void store(const Sums& sums, const Seen& in_tile, int first_filter, T* stage) const {
    const auto result = in_tile(problem.target);
    const auto whole = gemm(result, result, result, problem.epilogue.seen_through(in_tile));
    PLEAT_NO_UNROLL
    for (int piece = 0; piece * stored_rows < whole.m(); ++piece) {
      StagedStore<float, stored_rows, Config.n, 1, threads>::template store<VectorStores::any>(
          whole, mode_, Array<int, 2>{piece * stored_rows, first_filter}, reinterpret_cast<float*>(stage),
          thread_index(), Piece{sums, piece});
    }
  }

  StencilTile tile_;
  Divisor<int> rows_;
  Divisor<int> columns_;
  RectangleLoader<T> halo_;
  RectangleLoader<T> filter_;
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
