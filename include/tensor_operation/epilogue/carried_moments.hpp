// Takes a staged slab's moments on the tensor cores. A column's sum is its product with ones, and the sum of its
// squares is its product with itself. That takes a quarter of the instructions of plain loops.
#pragma once

#include "../atom/mma_sync.hpp"
#include "carried_tallies.hpp"

namespace pleat::detail {

// Each warp takes all 64 rows of a slab, in a quarter of a chunk's columns.
template <class IsReal>
class CarriedMoments {
  using Piece = CarriedTallies::Run::Piece;

 public:
  PLEAT_DEVICE CarriedMoments(const CarriedTallies::Run& run, const IsReal& is_real) : run_(run), is_real_(is_real) {}

  [[nodiscard]] PLEAT_DEVICE bool wanted() const { return run_.all().wanted(); }

  PLEAT_DEVICE void turn_to(int slab) {
    if (wanted()) run_.turn_to(slab, is_real_);
  }

  template <int Columns, class Stage, class Send, class Sync>
  PLEAT_DEVICE void take(const Stage& stage, int chunk, int first, const Send& send, const Sync& sync) const {
    sync();
    constexpr int octets = ceil_div(Columns, 32);
    const int start = divide(run_.thread(), 32_c) * 8 * octets;
    const int column = start % Columns + (run_.lane() >> 2);
    // One lane of each quad gets the diagonal of the products.
    const bool holds = start < Columns && (run_.lane() & 3) == run_.lane() >> 3;
    Piece piece = run_.first_piece();
    auto loaded = load<octets>(piece, stage, start % Columns, holds, chunk + column);
    if (!run_.is_followed(piece)) sync();
    send();
    PLEAT_NO_UNROLL
    for (;;) {
      add(piece, loaded, holds, chunk + column, first + column);
      if (!run_.is_followed(piece)) return;
      piece = run_.after(piece);
      loaded = load<octets>(piece, stage, start % Columns, holds, chunk + column);
      if (!run_.is_followed(piece)) sync();
    }
  }

 private:
  // Eight columns, as two matrices of 32 rows, and the moments that are carried of the one that this lane holds.
  template <class T>
  struct Octet {
    Array<Vector<T, 8>, 2> halves;
    Vector<float, 2> carried;
  };

  // What does not count is read from the line of zeros.
  template <int Octets, class Stage, class T = typename Stage::Element>
  [[nodiscard]] PLEAT_DEVICE Array<Octet<T>, Octets> load(const Piece& piece, const Stage& stage, int start, bool holds,
                                                          int column) const {
    Array<Octet<T>, Octets> octets;
    PLEAT_UNROLL
    for (int i = 0; i < Octets; ++i) {
      PLEAT_UNROLL
      for (int half = 0; half < 2; ++half) {
        const T* const line = stage.data + stage.view.offset({32 * half + run_.lane(), start + 8 * i});
        const bool counts = (piece.counted[half] & 1U << run_.lane()) != 0;
        octets[i].halves[half] = load_matrices<true>(counts ? line : reinterpret_cast<T*>(run_.zeros()));
      }
      octets[i].carried =
          holds && piece.before > 0 ? shared_load<2>(run_.place_of(column + 8 * i)) : Vector<float, 2>{};
    }
    return octets;
  }

  // Of the column that this lane holds in each: the sum of squares, and then the sum.
  template <class T, int Octets>
  [[nodiscard]] PLEAT_DEVICE auto sums_of(const Array<Octet<T>, Octets>& octets) const {
    const uint32 ones = bit_cast<uint16>(convert<T>(1.F)) * 0x10001U;
    Array<Array<float, 4>, Octets> products{};
    PLEAT_UNROLL
    for (int i = 0; i < 4 * Octets; ++i) {
      const Vector<T, 4> some = octets[i % Octets].halves[i / Octets / 2].template piece<4>(i / Octets % 2);
      mma_sync<T>(products[i % Octets], {{some.words[0], ones, some.words[1], ones}}, some);
    }
    Array<Array<float, 2>, Octets> sums;
    PLEAT_UNROLL
    for (int i = 0; i < 2 * Octets; ++i)
      sums[i / 2][i % 2] = (run_.lane() & 4) == 0 ? products[i / 2][i % 2 * 2] : products[i / 2][i % 2 * 2 + 1];
    return sums;
  }

  // From the mean of the lane that holds the column.
  template <class T>
  [[nodiscard]] PLEAT_DEVICE float squared_distances(const Piece& piece, const Octet<T>& octet, bool holds,
                                                     float held_mean) const {
    const float mean = over_lanes<4>(holds ? held_mean : 0);
    float sum = 0;
    PLEAT_UNROLL
    for (int i = 0; i < 16; ++i) {
      const float step = convert<float>(octet.halves[i / 8][i % 8]) - mean;
      if (has_bit(piece.counted[i / 8] >> 2 * (run_.lane() & 3), i % 8 / 2 * 8 + i % 2)) sum += step * step;
    }
    return over_lanes<4>(sum);
  }

  template <class T, int Octets>
  PLEAT_DEVICE void add(const Piece& piece, const Array<Octet<T>, Octets>& octets, bool holds, int column,
                        int first) const {
    const auto sums = sums_of(octets);
    Array<float, Octets> means;
    Array<float, Octets> deviations;
    bool precise = true;
    PLEAT_UNROLL
    for (int i = 0; i < Octets; ++i) {
      means[i] = sums[i][1] * piece.share;
      deviations[i] = sums[i][0] - sums[i][1] * means[i];
      precise &= deviations[i] + (piece.weight * octets[i].carried[1] - sums[i][0] / 16) >= 0;
    }
    // Where a mean is large beside the deviations so far, too few bits are left.
    if (lanes_where(holds & !precise) != 0) {
      PLEAT_UNROLL
      for (int i = 0; i < Octets; ++i) {
        means[i] = mean_of(sums[i][1], piece.count, piece.share);
        deviations[i] = squared_distances(piece, octets[i], holds, means[i]);
      }
    }
    PLEAT_UNROLL
    for (int i = 0; i < Octets; ++i) {
      const Moments total = joined({piece.before, octets[i].carried[0], octets[i].carried[1]},
                                   {piece.count, means[i], deviations[i]}, piece.weight);
      means[i] = total.mean;
      deviations[i] = total.deviations;
      const Array<float, 2> both{means[i], deviations[i]};
      if (holds) shared_store(run_.place_of(column + 8 * i), bit_cast<Vector<float, 2>>(both));
    }
    if (piece.slot < 0) return;
    PLEAT_UNROLL
    for (int i = 0; i < Octets; ++i)
      run_.all().store(run_.part(), piece.slot, first + 8 * i, holds, means[i], deviations[i]);
    run_.all().store_count(run_.part(), piece.slot, holds && first == 0, piece.before + piece.count);
  }

  CarriedTallies::Run run_;
  IsReal is_real_;
};

}  // namespace pleat::detail
