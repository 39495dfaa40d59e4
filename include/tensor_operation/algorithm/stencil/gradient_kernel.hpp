// A block keeps a piece of the weight gradient in its registers, and adds rectangle after rectangle of pixels to it.
// Its rows are some taps of a few channels, all of which it takes from one staged halo.
#pragma once

#include "../../epilogue/partial_sums.hpp"
#include "tile.hpp"

namespace pleat::detail {

// In vectors. Shared memory holds a vector of zeros, a word for each pixel and for each vector of a piece's reduction,
// the halo, and then the target's rectangle.
struct StencilGradientPlaces {
  StencilTile tile{};
  Rectangle target{};
  Walk walk{};  // The target's.

  // Of two vectors of the reduction, that each warp holds.
  PLEAT_HOST_DEVICE static constexpr int atoms(int filters) { return filters > 16 ? 5 : 9; }

  // Into which the taps of a round's channels are cut.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int pieces(int filters) const {
    return ceil_div(tile.reduction(), 2 * StencilConfig::warps * atoms(filters));
  }
  static constexpr int halo_start = 1 + (StencilConfig::m + 2 * StencilConfig::warps * 9) / 4;
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int target_start() const { return halo_start + tile.halo.size(); }
  [[nodiscard]] constexpr int bytes() const { return 16 * (target_start() + target.size()); }
};

// The problem is a WeightGradient with three axes, in the stencil's order.
template <class Atom, StencilConfig Config, class Problem>
class StencilWeightGradient {
  using T = typename Atom::Operand;
  static constexpr int width = widest_vector<T>;
  static constexpr int repeats_m = StencilGradientPlaces::atoms(Config.n);
  static constexpr int repeats_n = Config.n / Atom::n;
  using Places = StencilGradientPlaces;
  using Sums = Array<Array<Array<float, 8>, repeats_n>, repeats_m>;

 public:
  static constexpr int threads = Walk::threads;
  static constexpr int min_blocks = Config.min_blocks;
  static constexpr int shared_bytes = Config.shared_bytes();
  static constexpr bool starts_early = true;
  static_assert((Config.n == 16 || Config.n == 32) && Config.vector_bytes == 16,
                "A stencil's weight gradient has 16 or 32 filters, and vectors of 16 bytes.");
  static_assert(Atom::reads(Along::row), "A stencil's weight gradient needs elements of 16 bits.");

  Problem problem;
  PartialSums<float> partials;

  // Each split of the `sums` takes its share of the rectangles.
  PLEAT_HOST_DEVICE constexpr StencilWeightGradient(const Problem& whole, const StencilGradientPlaces& places,
                                                    const PartialSums<float>& sums)
      : problem(whole),
        partials(sums),
        tile_(places.tile),
        rows_(divisor(tile_.rows)),
        columns_(divisor(tile_.columns)),
        vectors_(divisor(tile_.halo.vectors)),
        halo_(tile_.halo, tile_.walk),
        target_(places.target, places.walk),
        blocks_(blocks_of(sums.view.lengths()[0], whole.parts(), get<0>(whole.axes).taps,
                          ceil_div(int{whole.sizes.order.size}, tile_.halo.vectors * width), places.pieces(Config.n),
                          ceil_div(int{whole.sizes.filters}, Config.n))),
        tiles_(StencilTile::order(whole.source.view.template length<"n">(), get<0>(whole.axes).outputs,
                                  ceil_div(get<1>(whole.axes).outputs.value, tile_.rows),
                                  ceil_div(get<2>(whole.axes).outputs.value, tile_.columns))),
        piece_atoms_(ceil_div(tile_.reduction() / 2, places.pieces(Config.n))),
        target_start_(places.target_start()) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const { return blocks_.lengths()[0]; }

  PLEAT_DEVICE void operator()(char* shared) const {
    const auto own = blocks_.base_index({block_index()});
    const int tap = own[2];
    const int channel = own[3] * tile_.halo.vectors * width;
    const int first_filter = own[5] * Config.n;
    const auto views =
        part_views(problem.sizes, own[1], get<0>(problem.axes), get<1>(problem.axes), get<2>(problem.axes));
    const Halos<decltype(Problem::source), Plain<decltype(views)>> halos{problem.source, views};
    const auto patches = staged_patches(halo_.view(), rows_, get<1>(views.axes), columns_, get<2>(views.axes));

    // The warps take turns at the piece's atoms.
    const int warp = warp_uniform(divide(thread_index(), 32_c));
    const int first_atom = own[4] * piece_atoms_ + warp;
    const int atoms = divide(piece_atoms_ + Config.warps - 1 - warp, Constant<Config.warps>{});
    T* const zeros = reinterpret_cast<T*>(shared);
    auto* const words = reinterpret_cast<int32*>(zeros + width);
    if (thread_index() == 0) shared_store(zeros, Vector<T, width>{});
    find_offsets(words, patches, 2 * own[4] * piece_atoms_);
    Sums sums{};
    release_next_kernel();
    await_previous_kernel();
    PLEAT_NO_UNROLL
    for (int tile = own[0]; tile < tiles_.lengths()[0]; tile += partials.view.lengths()[0]) {
      const auto at = tiles_.base_index({tile});
      const int top = at[2] * tile_.rows;
      const int left = at[3] * tile_.columns;
      const auto target = plane_of_target(views, problem.output_gradient, at[0], at[1]);
      sync_block();
      target_.load(zeros + target_start_ * width, target, {top, left, first_filter});
      halo_.load(zeros + Places::halo_start * width, halos.plane(at[0], at[1], tap), halos.corner(top, left, channel));
      sync_block();
      multiply(sums, zeros, words, warp, atoms, lesser(tile_.rows, target.view.lengths()[0] - top) * tile_.columns,
               target.view.lengths()[1] - left);
    }
    store(sums, partials.matrix(own[0], own[1]), {tap, channel, first_filter}, first_atom, atoms);
  }

 private:
  // Blocks that read the same rectangles are neighbours.
  PLEAT_HOST_DEVICE static constexpr auto blocks_of(int splits, int parts, int layers, int rounds, int pieces,
                                                    int columns) {
    return numbering(dim<"split">(splits), dim<"part">(parts), dim<"d">(layers), dim<"round">(rounds),
                     dim<"piece">(pieces), dim<"column">(columns));
  }

  // A pixel's word has its share of the halo's offsets, and above that its column.
  template <class Patches>
  PLEAT_DEVICE void find_offsets(int32* words, const Patches& patches, int first) const {
    const auto store = [&](int place, int word) { shared_store(words + place, Vector<int32, 1>{{uint32(word)}}); };
    PLEAT_NO_UNROLL
    for (int pixel = thread_index(); pixel < Config.m; pixel += threads) {
      const int share = patches.offset({lesser(pixel, patches.lengths()[0] - 1), 0}) - patches.offset({0, 0});
      store(pixel, (pixel - divide(pixel, columns_) * tile_.columns) << 16 | share);
    }
    const int k = lesser(first + thread_index(), patches.lengths()[1] - 1);
    if (thread_index() < 2 * Config.warps * repeats_m)
      store(Config.m + thread_index(), Places::halo_start + patches.offset({0, k}));
  }

  // Past so many `pixels` or `columns` there are no terms, so both operands read zeros there.
  PLEAT_DEVICE void multiply(Sums& sums, const T* zeros, const int32* words, int warp, int atoms, int pixels,
                             int columns) const {
    const Array<int, 2> a = line_of_a<width, Along::row>();
    const Array<int, 2> b = line_of_b<width, Along::row>();
    Array<int, repeats_m> offsets;
    PLEAT_UNROLL
    for (int i = 0; i < repeats_m; ++i)
      offsets[i] = shared_load<1>(words + Config.m + 2 * (warp + i * Config.warps) + a[0] / width)[0];
    const auto& target = target_.view();
    const auto counts = [&](int pixel, int word) { return int{pixel < pixels && word >> 16 < columns}; };

    PLEAT_NO_UNROLL
    for (int first = 0; first < pixels; first += Atom::k) {
      const int word = shared_load<1>(words + first + a[1])[0];
      const int a_counts = counts(first + a[1], word) * width;
      const int b_counts = counts(first + b[1], shared_load<1>(words + first + b[1])[0]) * width;
      Array<typename Atom::Fragment, repeats_n> filters;
      PLEAT_UNROLL
      for (int j = 0; j < repeats_n; ++j) {
        const int plane = target.offset({lesser(2 * j + b[0] / width, target.lengths()[0] - 1), 0, 0});
        filters[j] = load_b<Along::row>(zeros + b_counts * (target_start_ + plane + first + b[1]));
      }
      const T* const pixel = zeros + a_counts * (word & 0xffff);
      typename Atom::Fragment next = load_matrices<true>(pixel + a_counts * offsets[0]);
      PLEAT_UNROLL
      for (int i = 0; i < repeats_m; ++i) {
        const typename Atom::Fragment taps = next;
        if (i + 1 < repeats_m) next = load_matrices<true>(pixel + a_counts * offsets[lesser(i + 1, repeats_m - 1)]);
        PLEAT_UNROLL
        for (int j = 0; j < repeats_n; ++j) Atom::multiply(sums[i][j], taps, filters[j]);
        if (i + 1 >= atoms) break;
      }
    }
  }

  // `first` is the tap in depth, the channel and the filter.
  template <class Matrix>
  PLEAT_DEVICE void store(const Sums& sums, const Matrix& all, const Array<int, 3>& first, int first_atom,
                          int atoms) const {
    const int channels = problem.sizes.order.size;
    const int round = tile_.halo.vectors * width;
    const auto own = all.seen_as(
        all.view.template unmerge<"m">(dim<"d">(get<0>(problem.axes).taps), dim<"tap">(tile_.taps), dim<"c">(channels))
            .template freeze<"d">(first[0])
            .template pad<"c">(0_c, round)
            .template embed<"c">(first[1], term<"vector">(vectors_, Constant<width>{}),
                                 term<"c">(Constant<width>{}, 1_c))
            .template merge<"m", "tap", "vector", "c">());
    using Shape = CopyShape<Extents<16, Config.n>, Extents<1, 2>, decltype(lanes_along<1, 4, 32>())>;
    PLEAT_UNROLL
    for (int i = 0; i < repeats_m; ++i) {
      if (i >= atoms) break;
      Registers<float, Shape> values{};
      PLEAT_UNROLL
      for (int v = 0; v < Shape::elements; ++v) {
        const auto at = warp_sums_layout<Config.n>().base_index({0, v});
        values.set(at[0] / 8 * Shape::pitch(0) + at[1] / 8 * 2 + at[1] % 2, sums[i][v / 8][v % 8]);
      }
      Window<Shape, Plain<decltype(own)>, 1, 2>(own, {(first_atom + i * Config.warps) * 16, first[2]},
                                                thread_index() & 31)
          .store(values);
    }
  }

  StencilTile tile_;
  Divisor<int> rows_;
  Divisor<int> columns_;
  Divisor<int> vectors_;
  RectangleLoader<T> halo_;
  RectangleLoader<T> target_;
  decltype(blocks_of(1, 1, 1, 1, 1, 1)) blocks_;
  decltype(StencilTile::order(1, 1, 1, 1)) tiles_;
  int piece_atoms_;
  int target_start_;
};

}  // namespace pleat::detail
