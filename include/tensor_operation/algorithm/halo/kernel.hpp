// Hopper's weight gradient for filters of up to 3 by 3 taps, which loads each element once for all nine.
//
// A block takes 64 filters and 64 channels, and the pixels of views.hpp stream past it. They lie in a ring with a
// line of 128 bytes for each, so a tap is just another line to start from. Each multiplier has a row of taps, and takes
// it in one product whose three panels overlap.
#pragma once

#include "../../atom/wgmma.hpp"
#include "../../epilogue/recheck.hpp"
#include "../../epilogue/warpgroup_store.hpp"
#include "../../pipeline/operand_loader.hpp"
#include "../../pipeline/stage_ring.hpp"
#include "views.hpp"

namespace pleat::detail {

// In channels, in filters, and in the pixels of a step.
inline constexpr int halo_block = 64;
inline constexpr int halo_stages = 8;

// The tensors are those of views.hpp.
template <class T, class Source, class OutputGradient, class PartialSums>
class HaloGradient {
  using Atom = Wgmma<T>;
  static constexpr int block = halo_block;
  static constexpr int stages = halo_stages;
  static constexpr int stage_elements = block * block;
  using Ring = StageRing<stages>;
  using Sums = WarpgroupSums<Atom, 1, halo_taps * block>;
  using Store = WarpgroupStore<Sums, halo_taps * block>;

  struct ShiftedAtom : Atom {
    PLEAT_HOST_DEVICE static constexpr bool reads(Along contiguous) { return contiguous == Along::row; }
  };

  // A product may start anywhere in the ring. So that none has to wrap, the source's first stage follows its last
  // again.
  static constexpr int output_start = (stages + 1) * stage_elements;
  static constexpr int ring_start = (output_start + stages * stage_elements) * sizeof(T);
  static constexpr int flag_start = ring_start + Ring::shared_bytes;

  struct Tile {
    int split;
    int part;
    int layer;
    int channel_block;
    int filter_block;
  };

 public:
  static constexpr int threads = (1 + halo_taps) * Atom::lanes;
  static constexpr int shared_bytes = flag_start + sizeof(int32);
  static constexpr bool starts_early = true;

  Source source;
  OutputGradient output_gradient;
  PartialSums partials;

  PLEAT_HOST_DEVICE constexpr HaloGradient(const Source& pixels, const OutputGradient& gradients,
                                           const PartialSums& sums, const HaloShifts& shifts)
      : source(pixels),
        output_gradient(gradients),
        partials(sums),
        order_(order_of(sums.view.lengths())),
        steps_(ceil_div(ceil_div(pixels.view.lengths()[3], block), sums.view.lengths()[0])),
        lead_(ceil_div(shifts.longest(), block)),
        shifts_(shifts) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const { return order_.lengths()[0]; }

  PLEAT_DEVICE void operator()(char* shared) const {
    const int group = warp_uniform(divide(thread_index(), Constant<Atom::lanes>{}));
    const Ring ring(shared + ring_start);
    constexpr bool mixed = SourceLoader::async != OutputLoader::async;
    if (thread_index() == 0) ring.initialize((mixed ? 2 : 1) * Atom::lanes, halo_taps * 4);
    if (thread_index() == 0) shared_store(nan_flag(shared), Vector<int32, 1>{{0}});
    sync_block();
    release_next_kernel();
    await_previous_kernel();

    const auto at = order_.base_index({block_index()});
    const Tile tile{at[0], at[1], at[2], at[3], at[4]};
    if (group == 0) {
      load(reinterpret_cast<T*>(shared), ring, tile);
    } else {
      multiply(reinterpret_cast<T*>(shared), ring, tile, group - 1);
    }
  }

 private:
  // Blocks that read the same pixels are neighbours, and so find them in the cache.
  template <class Lengths>
  PLEAT_HOST_DEVICE static constexpr auto order_of(const Lengths& sums) {
    return packed(dim<"split">(sums[0]), dim<"part">(sums[1]), dim<"layer">(sums[2]), dim<"c">(sums[3]),
                  dim<"k">(ceil_div(sums[5], block)))
        .template merge<"tile", "split", "part", "layer", "c", "k">();
  }

  // Whether any of the block's sums is a NaN.
  PLEAT_DEVICE static int32* nan_flag(void* shared) {
    return reinterpret_cast<int32*>(static_cast<char*>(shared) + flag_start);
  }

  PLEAT_DEVICE static auto matrix_of(const Source& whole, const Tile& tile) {
    return whole.seen_as(whole.view.template freeze<"part">(tile.part).template freeze<"d_tap">(tile.layer));
  }
  PLEAT_DEVICE static auto matrix_of(const OutputGradient& whole, const Tile& tile) {
    return whole.seen_as(whole.view.template freeze<"part">(tile.part));
  }
  template <class Reader, class Whole>
  using Loader =
      OperandLoader<Reader, decltype(matrix_of(some<Whole>(), Tile{})), block, block, Atom::lanes, Along::k, true>;
  using SourceLoader = Loader<ShiftedAtom, Source>;
  using OutputLoader = Loader<Atom, OutputGradient>;

  // A gather starts as soon as its registers are free. So the multipliers fence: here, that would wait for the loads.
  PLEAT_DEVICE void load(T* shared, Ring ring, const Tile& tile) const {
    // A gather of vectors takes few registers, so two can hide each other's latency.
    constexpr int gathers = !SourceLoader::async && OutputLoader::async ? 2 : 1;
    const int first = tile.split * steps_ * block;
    const auto pixels_from = [&](int step) {
      return SourceLoader(matrix_of(source, tile), tile.channel_block * block, first + step * block, thread_index());
    };
    SourceLoader pixels = pixels_from(0);
    [[maybe_unused]] SourceLoader later_pixels = pixels_from(1);
    OutputLoader gradients(matrix_of(output_gradient, tile), tile.filter_block * block, first, thread_index());

    const auto move_on = []<class Each>(Each& loader, int steps) {
      if constexpr (!Each::async) loader.request(nullptr);
      loader.advance(steps);
    };
    const auto fill = []<class Each>(Each& loader, T* stage) {
      if constexpr (Each::async) loader.request(stage);
      loader.deliver(stage);
    };
    const auto step = [&](SourceLoader& own) {
      ring.await_empty();
      fill(own, shared + ring.stage() * stage_elements);
      if (ring.stage() == 0) fill(own, shared + stages * stage_elements);
      move_on(own, gathers);
      fill(gradients, shared + output_start + ring.stage() * stage_elements);
      if constexpr (SourceLoader::async || OutputLoader::async) mbarrier_arrive_after_copies(ring.full());
      if constexpr (!SourceLoader::async || !OutputLoader::async) mbarrier_arrive(ring.full());
      move_on(gradients, 1);
      ring.advance();
    };
    if constexpr (!pixels.async) move_on(pixels, gathers);
    if constexpr (gathers == 2) move_on(later_pixels, gathers);
    if constexpr (!gradients.async) move_on(gradients, 1);
    PLEAT_NO_UNROLL
    for (int left = steps_ + lead_; left > 0; left -= gathers) {
      step(pixels);
      if constexpr (gathers == 2) {
        if (left == 1) break;
        step(later_pixels);
      }
    }
    if constexpr (pixels.async || gradients.async) {
      commit_copies();
      await_copies<0>();
    }
  }

  PLEAT_DEVICE void multiply(T* shared, Ring ring, const Tile& tile, int tap_down) const {
    const int thread = thread_index() & (Atom::lanes - 1);
    constexpr auto lines = packed(dim<"pixel">(Constant<(stages + 1) * block>{}), dim<"c">(Constant<block>{}));
    const int panel_bytes = lines.offset({shifts_.across, 0}) * sizeof(T);
    Sums sums;
    sums.clear();

    // The later taps read `lead_` stages ahead.
    Ring ahead = ring;
    const auto await_next = [&] {
      ahead.await_full();
      ahead.advance();
    };
    for (int stage = 0; stage < lead_; ++stage) await_next();
    PLEAT_NO_UNROLL
    for (int step = 0; step == 0 || step < steps_;
         ++step) {  // With a way round the loop, ptxas serialises its products.
      await_next();
      fence_async_proxy();
      sums.template multiply_pieces<block, OutputLoader::contiguous, Along::row>([&](int k) {
        const auto gradients = OutputLoader::tile_at(shared + output_start + ring.stage() * stage_elements);
        const int shifted = (ring.stage() * block + k + shifts_.first + tap_down * shifts_.down) & (stages * block - 1);
        return Array<uint64, 2>{Atom::operand(gradients.data + gradients.view.offset({0, k})),
                                Atom::operand(shared + lines.offset({shifted, 0}), panel_bytes)};
      });
      sums.template await<1>();
      if (step > 0 && thread % 32 == 0) ring.release_previous();
      ring.advance();
    }
    sums.template await<0>();

    if (is_nan(sums.total())) shared_store(nan_flag(shared), Vector<int32, 1>{{1}});
    sync_group(1, halo_taps * Atom::lanes);  // The stores are staged in the ring.
    const auto own = partials.view.template freeze<"split">(tile.split)
                         .template freeze<"part">(tile.part)
                         .template freeze<"d">(tile.layer)
                         .template freeze<"c_block">(tile.channel_block)
                         .template freeze<"h">(tap_down);
    const Store store(sums, reinterpret_cast<char*>(shared) + tap_down * Store::shared_bytes, 2 + tap_down, thread);
    const Array<int, 2> origin{tile.filter_block * block, 0};
    // The recheck spills registers, so it has a store of its own.
    if (shared_load<1>(nan_flag(shared))[0] == 0) {
      store.template store_partial_sums<0>(partials.seen_as(own), origin);
    } else {
      store.template store_partial_sums<0>(partials.seen_as(own), origin,
                                           rechecked(NoEpilogue{}, terms_of(tile, tap_down)));
    }
  }

  // The zeros between the output's lines meet the source's pixels, but are no terms.
  [[nodiscard]] PLEAT_DEVICE auto terms_of(const Tile& tile, int tap_down) const {
    const auto gradients = matrix_of(output_gradient, tile);
    const auto pixels = matrix_of(source, tile);
    const auto taps = halo_taps_across<block>(pixels.view, shifts_, tile.channel_block, tap_down);
    const int first = tile.split * steps_ * block;
    return real_terms<0>(gradients, pixels.seen_as(taps), gradients.view, first, first + steps_ * block);
  }

  decltype(order_of(some<PartialSums>().view.lengths())) order_;
  int steps_;  // Of each split. The last ones may run past the pixels, into zeros.
  int lead_;
  HaloShifts shifts_;
};

}  // namespace pleat::detail
