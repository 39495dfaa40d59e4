// A block stages the halo of a rectangle of outputs once, with the filter, and takes all their taps from there. It
// makes a round for each tap in depth and each block of channels. Blocks are small, and hide each other's latencies.
#pragma once

#include "../../atom/mma_sync.hpp"
#include "../../epilogue/staged_store.hpp"
#include "../../pipeline/block_gemm.hpp"
#include "views.hpp"

namespace pleat {

struct StencilConfig {
  int n = 32;  // The filters of a tile: 16, 32 or 64.

  bool operator==(const StencilConfig&) const = default;

  static constexpr int m = 256;  // The most outputs.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr GemmWarps warps() const { return {4, n > 32 ? 2 : 1}; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int min_blocks() const { return n > 32 ? 2 : n > 16 ? 3 : 4; }
  // So many blocks fit Hopper's shared memory, and one fits any GPU's.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int shared_bytes() const {
    return detail::lesser(220 / min_blocks(), 99) * 1024;
  }
};

namespace detail {

// The problem is a Correlation with three axes, whose filter is rows over (taps, channels in whole vectors).
template <class Atom, StencilConfig Config, VectorStores Stores, class Problem>
class StencilCorrelation {
  using T = typename Atom::Operand;
  using Sums = BlockGemm<Atom, StencilConfig::m, Config.n, Config.warps().m, Config.warps().n, Atom::n>;
  using Store =
      StagedStore<float, StencilConfig::m, Sums::chunk_columns, Config.n / Sums::chunk_columns, Sums::threads>;
  static constexpr int width = widest_vector<T>;
  static constexpr bool copies = vector_width_v<"c", typename decltype(Problem::source)::View, width> == width;

 public:
  static constexpr int threads = Sums::threads;
  static constexpr int min_blocks = Config.min_blocks();
  static constexpr int shared_bytes = Config.shared_bytes();
  static constexpr bool starts_early = true;
  static_assert(Config.n == 16 || Config.n == 32 || Config.n == 64, "A stencil's tile has 16, 32 or 64 filters.");

  Problem problem;

  // `alignment` is the result's, in bytes. With `skips_padding`, taps that meet only padding in depth are no terms.
  PLEAT_HOST_DEVICE constexpr StencilCorrelation(const Problem& whole, const StencilTile& tile, int alignment,
                                                 bool skips_padding)
      : problem(whole),
        tile_(tile),
        rows_(divisor(tile.down.outputs)),
        columns_(divisor(tile.across.outputs)),
        halo_(staged_halo(tile)),
        halo_order_(halo_order(tile)),
        filter_order_(filter_order(tile)),
        skips_padding_(skips_padding) {
    const auto views = whole.views_of(whole.least_aligned_part());
    order_ = tile_order(whole.target.view.template length<"n">(), get<0>(views.axes).outputs,
                        ceil_div(get<1>(views.axes).outputs.value, rows_.value),
                        ceil_div(get<2>(views.axes).outputs.value, columns_.value), whole.parts(),
                        ceil_div(int{whole.sizes.filters}, Config.n));
    // A vector of pixels must end with a line of the image, and with one of a tile.
    auto result = analyse(views(whole.target).view);
    const int line = get<2>(views.axes).outputs;
    result.dims[0].valid_run = gcd(result.dims[0].valid_run, gcd(line, columns_.value));
    mode_ = best_store_mode<typename decltype(Problem::target)::Element>(result, alignment / int{sizeof(T)});
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const { return order_.lengths()[0]; }

  PLEAT_DEVICE void operator()(char* shared) const {
    const auto at = order_.base_index({block_index()});
    const Array<int, 4> first{at[0], at[1], at[2] * rows_.value, at[3] * columns_.value};
    const int first_filter = at[5] * Config.n;
    const auto views = problem.views_of(at[4]);
    const auto& depth = get<0>(views.axes);
    const auto& down = get<1>(views.axes);
    const auto& across = get<2>(views.axes);
    const int taps = down.taps.value * across.taps.value;

    Sums sums(thread_index());
    const Stage stage(shared, tile_);
    const Array<int, Sums::repeats_m> pixels =
        find_offsets(stage, sums, staged_patches(halo_, rows_, down, columns_, across), taps);
    const auto source =
        problem.source.seen_as(group_of<"c">(problem.source.view, views.sizes.groups, views.group, views.sizes.channels)
                                   .template freeze<"n">(first[0])
                                   .template freeze<"i">(0_c)
                                   .template reorder<"d", "h", "w", "c">());
    const int channels = views.sizes.order.size;
    const auto filter =
        problem.filter.seen_as(problem.filter.view.template freeze<"part">(at[4]).template embed<"reduction">(
            term<"d">(depth.taps.value * int{taps > 0}, taps * channels), term<"tap">(taps, channels),
            term<"c">(channels, 1_c)));
    const int top = down.origin + first[2] * down.stride + lowest_tap(down);
    const int left = across.origin + first[3] * across.stride + lowest_tap(across);
    release_next_kernel();
    await_previous_kernel();

    PLEAT_NO_UNROLL
    for (int tap = 0; tap < filter.view.lengths()[1]; ++tap) {
      const int layer = depth.origin + first[1] * depth.stride + tap * depth.dilation;
      if (skips_padding_ && !within(layer, source.view.lengths()[0])) continue;
      PLEAT_NO_UNROLL
      for (int channel = 0; channel < channels; channel += tile_.vectors * width) {
        load_filter(stage, filter, {first_filter, tap, 0, channel});
        load_halo(stage, source, {layer, top, left, channel});
        commit_copies();
        await_copies<0>();
        sync_block();
        multiply(stage, sums, pixels, taps * tile_.vectors);
        sync_block();
      }
    }

    const InStencilTile<Plain<decltype(views)>> in_tile{views, first, rows_, columns_};
    const auto result = in_tile(problem.target);
    Store::template store<Stores>(gemm(result, result, result, problem.epilogue.seen_through(in_tile)), mode_,
                                  Array<int, 2>{0, first_filter}, reinterpret_cast<float*>(shared), thread_index(),
                                  sums);
  }

 private:
  struct Stage {
    T* zeros;
    T* halo;
    T* filter;
    int32* offsets;

    PLEAT_DEVICE Stage(char* shared, const StencilTile& tile)
        : zeros(reinterpret_cast<T*>(shared)),
          halo(zeros + width),
          filter(zeros + tile.filter_start() * width),
          offsets(reinterpret_cast<int32*>(zeros + tile.offsets_start(Config.n) * width)) {}

    [[nodiscard]] PLEAT_DEVICE T* filter_at(int reduction, int n) const {
      constexpr auto view =
          strided(term<"reduction">(Constant<Config.shared_bytes() / 16>{}, Constant<(Config.n + 1) * width>{}),
                  term<"n">(Constant<Config.n>{}, Constant<width>{}));
      return filter + view.offset({reduction, n});
    }
  };

  // Tiles that read the same halo are neighbours.
  PLEAT_HOST_DEVICE static constexpr auto tile_order(int images, int layers, int bands, int stripes, int parts,
                                                     int columns) {
    return packed(dim<"n">(images), dim<"d">(layers), dim<"h">(bands), dim<"w">(stripes), dim<"part">(parts),
                  dim<"column">(columns))
        .template merge<"tile", "n", "d", "h", "w", "part", "column">();
  }

  // Neighbouring threads copy a pixel's vectors, or gather neighbouring pixels.
  PLEAT_HOST_DEVICE static constexpr auto halo_order(const StencilTile& tile) {
    const auto all = packed(dim<"h">(tile.down.places), dim<"w">(tile.across.places), dim<"vector">(tile.vectors));
    if constexpr (copies) {
      return all.template merge<"number", "h", "w", "vector">();
    } else {
      return all.template merge<"number", "vector", "h", "w">();
    }
  }

  // The last vector of an odd reduction lies in a tap that the filter lacks.
  PLEAT_HOST_DEVICE static constexpr auto filter_order(const StencilTile& tile) {
    return packed(dim<"n">(Constant<Config.n>{}), dim<"tap">(tile.taps + 1), dim<"vector">(tile.vectors))
        .template merge<"reduction", "tap", "vector">()
        .template slice<"reduction">(0_c, tile.reduction())
        .template merge<"number", "n", "reduction">();
  }

  // Stores the reduction's shares of the offsets, and returns those of this thread's pixels.
  template <class Patches>
  [[nodiscard]] PLEAT_DEVICE auto find_offsets(const Stage& stage, const Sums& sums, const Patches& patches,
                                               int taps) const {
    if (thread_index() == 0) shared_store(stage.zeros, Vector<T, width>{});
    for (int k = thread_index(); k < tile_.reduction(); k += threads) {
      const int offset = k < taps * tile_.vectors ? 1 + patches.offset({0, k}) : 0;
      shared_store(stage.offsets + k, Vector<int32, 1>{{static_cast<uint32>(offset * width)}});
    }
    Array<int, Sums::repeats_m> pixels;
    PLEAT_UNROLL
    for (int i = 0; i < pixels.size; ++i) {
      const int pixel = lesser(sums.first_row(i) + line_of_lane()[0], patches.lengths()[0] - 1);
      pixels[i] = (patches.offset({pixel, 0}) - patches.offset({0, 0})) * width;
    }
    return pixels;
  }

  // (row, vector) in an atom's operand.
  PLEAT_DEVICE static Array<int, 2> line_of_lane() {
    return matrix_lines<1, Along::k>().base_index({thread_index() & 31});
  }

  // The filter is (k, d, tap, c).
  template <class Filter>
  PLEAT_DEVICE void load_filter(const Stage& stage, const Filter& filter, const Array<int, 4>& first) const {
    PLEAT_NO_UNROLL
    for (int number = thread_index(); number < filter_order_.lengths()[0]; number += threads) {
      const auto at = filter_order_.base_index({number});
      const Array<int, 4> index{first[0] + at[0], first[1], at[1], first[3] + at[2] * width};
      copy_async<width>(stage.filter_at(at[1] * tile_.vectors + at[2], at[0]), filter.buffer(),
                        filter.view.offset(index), filter.view.valid(index));
    }
  }

  // The source is (d, h, w, c).
  template <class Source>
  PLEAT_DEVICE void load_halo(const Stage& stage, const Source& source, const Array<int, 4>& first) const {
    using Pixel = Window<ThreadShape<Extents<1, 1, 1, width>>, Source, 3, copies ? width : 1>;
    constexpr int together = copies ? 2 : 3;
    const int count = halo_order_.lengths()[0];
    // A window takes no negative index, but reads zeros past the lengths.
    const auto index = [&](int position, int further) {
      return static_cast<int>(lesser<uint32>(first[position] + further, source.view.lengths()[position]));
    };
    PLEAT_NO_UNROLL
    for (int start = thread_index(); start < count; start += together * threads) {
      Array<T*, together> places;
      [[maybe_unused]] Array<typename Pixel::Values, together> values;
      PLEAT_UNROLL
      for (int i = 0; i < together; ++i) {
        const auto at = halo_order_.base_index({lesser(start + i * threads, count - 1)});
        const Pixel pixel(source, {index(0, 0), index(1, at[0]), index(2, at[1]), first[3] + at[2] * width}, 0);
        places[i] = stage.halo + halo_.offset({at[2], at[0], at[1]}) * width;
        if constexpr (copies) {
          const auto from = pixel.locate(0);
          if (start + i * threads < count) copy_async<width>(places[i], source.buffer(), from.offset, from.valid);
        } else {
          values[i] = pixel.load();
        }
      }
      if constexpr (!copies) {
        PLEAT_UNROLL
        for (int i = 0; i < together; ++i) {
          PLEAT_UNROLL
          for (auto& scalar : values[i].vectors) scalar = used_from_here(scalar);  // Packing would wait for the loads.
          if (start + i * threads < count) shared_store(places[i], values[i].template gather<3, width>(0));
        }
      }
    }
  }

  PLEAT_DEVICE void multiply(const Stage& stage, Sums& sums, const Array<int, Sums::repeats_m>& pixels,
                             int reduction) const {
    const Array<int, 2> line = line_of_lane();
    const auto offset_at = [&](int k) {
      return shared_load<1>(stage.offsets + lesser(k, tile_.reduction() - 2) + line[1])[0];
    };
    int offset = offset_at(0);
    PLEAT_NO_UNROLL
    for (int k = 0; k < reduction; k += 2) {
      const int real = int{offset != 0};  // Past the reduction's end, every pixel reads the zeros.
      Array<typename Atom::Fragment, Sums::repeats_m> rows;
      Array<typename Atom::Fragment, Sums::repeats_n> columns;
      PLEAT_UNROLL
      for (int j = 0; j < columns.size; ++j)
        columns[j] = load_matrices<false>(stage.filter_at(k + line[1], sums.first_column(j) + line[0]));
      PLEAT_UNROLL
      for (int i = 0; i < rows.size; ++i) rows[i] = load_matrices<false>(stage.zeros + offset + real * pixels[i]);
      offset = offset_at(k + 2);
      PLEAT_UNROLL
      for (int i = 0; i < rows.size; ++i) {
        PLEAT_UNROLL
        for (int j = 0; j < columns.size; ++j) sums.add(i, j, rows[i], columns[j]);
      }
    }
  }

  StencilTile tile_;
  Divisor<int> rows_;
  Divisor<int> columns_;
  decltype(staged_halo({})) halo_;
  decltype(halo_order({})) halo_order_;
  decltype(filter_order({})) filter_order_;
  decltype(tile_order(1, 1, 1, 1, 1, 1)) order_{};
  StoreMode mode_{};
  bool skips_padding_;
};

}  // namespace detail
}  // namespace pleat
