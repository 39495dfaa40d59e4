// Takes the tallies of a staged tile of 64 rows on the tensor cores. A column's sum is its product with ones, and the
// sum of its squares is its product with itself. That takes a fifth of the instructions of plain loops.
#pragma once

#include "../atom/mma_sync.hpp"
#include "../view/convolution_matrices.hpp"
#include "tallies.hpp"

namespace pleat::detail {

template <class Index>
class WarpTallies {
  static constexpr int rows = TallyLayout::longest_run;

 public:
  // For a matrix's rows from `first` on. The whole warp must call.
  template <class View>
  PLEAT_DEVICE WarpTallies(const typename Tallies<Index>::OfPart& tally, const View& matrix, Index first, int lane)
      : all_(tally.all), part_(tally.part), lane_(lane) {
    if (!all_.wanted()) return;
    end_ = lesser<Index>(matrix.lengths()[0] - first, rows);
    if (all_.padded_) {
      const auto real_from = [&](Index row) { return uint64{lanes_where(matrix.valid({row + lane, 0}))}; };
      real_ = real_from(first) | real_from(first + 32) << 32;
    } else if (end_ > 0) {
      real_ = ~uint64{0} >> (rows - end_);
    }
    const Index image = divide(first, all_.image_rows_);
    slot_ = all_.run_of(first) + static_cast<int>(image);
    image_end_ = (image + 1) * all_.image_rows_.value - first;
  }

  // Of the stage's 16 columns from `column` on, which are the matrix's from `first` on. If there are rows, it calls
  // when_read() as soon as it has done with the stage.
  template <Along Contiguous, class Stage, class WhenRead>
  PLEAT_DEVICE void take(const Stage& stage, int column, int first, const WhenRead& when_read) const {
    using Atom = MmaSync<typename Stage::Element>;
    constexpr Along along = Contiguous == Along::k ? Along::row : Along::k;
    uint64 left = real_;
    int slot = slot_;
    PLEAT_NO_UNROLL
    for (Index end = image_end_; end - all_.image_rows_.value < end_ && end_ > 0; end += all_.image_rows_.value) {
      const uint64 own = end < rows ? left & ((uint64{1} << end) - 1) : left;
      left ^= own;
      Array<typename Atom::Fragment, rows / Atom::k> pieces;
      PLEAT_UNROLL
      for (int i = 0; i < pieces.size; ++i)
        pieces[i] = Atom::template load_a<along>(stage.seen_as(transposed(stage.view)), column, i * Atom::k, lane_);
      if (end >= end_) when_read();
      take<Atom>(pieces, own, slot++, first);
    }
  }

 private:
  // A lane's element e of a piece lies in the column quad + 8 * (e / 2 % 2), and in this row after its first.
  PLEAT_DEVICE static constexpr int row_of(int piece, int e) { return 16 * piece + e / 4 * 8 + e % 2; }

  template <class Atom, class Pieces>
  PLEAT_DEVICE void take(Pieces& pieces, uint64 own, int slot, int first) const {
    using T = typename Atom::Operand;
    const int quad = lane_ >> 2;
    const uint64 counted = own >> 2 * (lane_ & 3);
    if (~own != 0) {
      each_element(pieces, [&](int i, int e) {
        if (!has_bit(counted, row_of(i, e))) pieces[i].set(e, T{});
      });
    }
    typename Atom::Fragment ones{};
    PLEAT_UNROLL
    for (int e = 0; e < ones.size; ++e) ones.set(e, convert<T>(1.F));
    Array<float, 8> sums{};
    Array<float, 8> products{};
    PLEAT_UNROLL
    for (const auto& piece : pieces) {
      Atom::multiply(sums, piece, ones);
      Atom::multiply(products, piece, piece);
    }

    // One lane of each quad holds the diagonal of the products.
    const bool holds = (lane_ & 3) == quad >> 1;
    const auto count = static_cast<float>(count_ones(own));
    const float share = fast_reciprocal(greater(count, 1.F));
    Array<float, 2> means;
    Array<float, 2> deviations;
    bool cancels = false;
    PLEAT_UNROLL
    for (int half = 0; half < 2; ++half) {
      const float squares = (quad & 1) == 0 ? products[6 * half] : products[6 * half + 1];
      means[half] = sums[2 * half] * share;
      means[half] += (sums[2 * half] - means[half] * count) * share;
      deviations[half] = squares - sums[2 * half] * means[half];
      cancels |=
          holds && first + quad + 8 * half < all_.columns_ && !(16 * deviations[half] >= squares && squares < 0x1p127F);
    }
    // Where a mean is large, too few bits are left. Then the distances from it are squared instead.
    if (lanes_where(cancels) != 0) {
      deviations = {};
      each_element(pieces, [&](int i, int e) {
        const float step = convert<float>(pieces[i][e]) - means[e / 2 % 2];
        if (has_bit(counted, row_of(i, e))) deviations[e / 2 % 2] += step * step;
      });
      PLEAT_UNROLL
      for (float& sum : deviations) sum = Tallies<Index>::template over_lanes<4>(sum);
    }
    PLEAT_UNROLL
    for (int half = 0; half < 2; ++half) {
      const int column = first + quad + 8 * half;
      all_.store(part_, slot, column, holds && column < all_.columns_, means[half], deviations[half]);
    }
    all_.store(part_, slot, all_.columns_, lane_ == 0 && first == 0, count, 0);
  }

  template <class Pieces, class Visit>
  PLEAT_DEVICE static void each_element(const Pieces& /*pieces*/, const Visit& visit) {
    PLEAT_UNROLL
    for (int i = 0; i < Pieces::size * 8; ++i) visit(i / 8, i % 8);
  }

  const Tallies<Index>& all_;
  int part_;
  int lane_;
  uint64 real_ = 0;  // A bit for each row that is no padding.
  int slot_ = 0;
  Index image_end_ = 0;  // Both count from the first row.
  Index end_ = 0;
};

}  // namespace pleat::detail
