// A warpgroup's tallies of a 16-bit result, which it carries from tile to tile in shared memory.
//
// They are taken from a staged slab on the tensor cores. A column's sum is its product with ones, and the sum of its
// squares is its product with itself. That takes a quarter of the instructions of plain loops.
#pragma once

#include "../atom/mma_sync.hpp"
#include "staged_store.hpp"

namespace pleat::detail {

// A line of zeros, and two moments for each column.
PLEAT_HOST_DEVICE constexpr int bytes_to_carry_tallies(int columns) { return 16 + 8 * columns; }

PLEAT_HOST_DEVICE constexpr void require_vectors_to_carry_tallies(StoreMode mode) {
  if (mode != StoreMode::vectors_along_n) refuse("A kernel that carries tallies must store vectors", "c", 1, 8);
}

class CarriedTallies {
 public:
  template <class IsReal>
  class Run;

  // A kernel that `descends` takes its last tiles first. It can carry tallies only if they are of one image.
  PLEAT_DEVICE CarriedTallies(const Tallies<int>& all, char* shared, int thread, bool descends = false)
      : all_(all),
        zeros_(reinterpret_cast<float*>(shared)),
        thread_(thread),
        to_next_run_(descends ? -all.period_rows() : all.period_rows()) {
    if (all.wanted() && thread == 0) shared_store(zeros_, Vector<float, 4>{});
  }

  // What a store is given, for so many `rows` from the layout's `first` on. is_real() says of one of those, counted
  // from there, whether it is no padding.
  template <class IsReal>
  [[nodiscard]] PLEAT_DEVICE Run<IsReal> of_run(int part, int first, int rows, const IsReal& is_real) {
    return {*this, part, first, rows, is_real};
  }

 private:
  const Tallies<int>& all_;
  float* zeros_;
  int thread_;
  int to_next_run_;
  float count_ = 0;  // Of the rows whose moments are in shared memory.
};

// A run's slabs, one after the other. Each warp takes all 64 rows of one, in a quarter of a chunk's columns.
//
// With so few warps an instruction takes about four cycles. So all that holds for a whole slab is worked out once, and
// for the first while the last products run.
template <class IsReal>
class CarriedTallies::Run {
  static constexpr int rows = 64;

 public:
  PLEAT_DEVICE Run(CarriedTallies& own, int part, int first, int length, const IsReal& is_real)
      : own_(own), is_real_(is_real), part_(part), first_(first), length_(length) {}

  [[nodiscard]] PLEAT_DEVICE bool wanted() const { return all().wanted(); }

  PLEAT_DEVICE void turn_to(int slab) {
    if (!wanted()) return;
    top_ = slab * rows;
    PLEAT_UNROLL
    for (int half = 0; half < 2; ++half) {
      const int row = top_ + 32 * half + lane();
      real_[half] = lanes_where((row < length_) & is_real_(row));
    }
    const int first = first_ + top_;
    const int image = all().image_of(first);
    first_piece_ =
        piece_of(image, image * all().image_rows() - first, own_.count_, [&] { return all().slot_of(first_, image); });
  }

  // The stage has Columns columns. They are the run's from `chunk` on, and the matrix's from `first` on. It calls
  // meanwhile() once it has started, and release() once it has read the stage.
  template <int Columns, class Stage, class Meanwhile, class Release>
  PLEAT_DEVICE void take(const Stage& stage, int chunk, int first, const Meanwhile& meanwhile, const Release& release) {
    constexpr int octets = ceil_div(Columns, 32);
    const int start = divide(own_.thread_, 32_c) * 8 * octets;
    const int column = start % Columns + (lane() >> 2);
    // One lane of each quad gets the diagonal of the products.
    const bool holds = start < Columns && (lane() & 3) == lane() >> 3;
    Piece piece = first_piece_;
    auto loaded = load<octets>(piece, stage, start % Columns, holds, chunk + column);
    if (!is_followed(piece)) release();
    meanwhile();
    PLEAT_NO_UNROLL
    for (;;) {
      add(piece, loaded, holds, chunk + column, first + column);
      if (!is_followed(piece)) return;
      const int image = piece.image + 1;
      piece =
          piece_of(image, piece.end, bit_cast<float>(known_from_here(0)), [&] { return all().first_slot_of(image); });
      loaded = load<octets>(piece, stage, start % Columns, holds, chunk + column);
      if (!is_followed(piece)) release();
    }
  }

 private:
  // The slab's rows of one image.
  struct Piece {
    int image = 0;
    int end = 0;                 // Of the image, counted from the slab's first row.
    Array<uint32, 2> counted{};  // A bit for each of the slab's rows.
    float count = 0;
    float share = 0;   // Of one row in their mean.
    float before = 0;  // The rows that are carried.
    float weight = 0;  // Of the new rows among all.
    int slot = -1;     // Negative if its tallies are carried on.
  };

  // Eight columns, as two matrices of 32 rows, and the moments that are carried of the one that this lane holds.
  template <class T>
  struct Octet {
    Array<Vector<T, 8>, 2> halves;
    Vector<float, 2> carried;
  };

  [[nodiscard]] PLEAT_DEVICE const Tallies<int>& all() const { return own_.all_; }
  [[nodiscard]] PLEAT_DEVICE int lane() const { return own_.thread_ & 31; }
  [[nodiscard]] PLEAT_DEVICE int left() const { return length_ - top_; }
  [[nodiscard]] PLEAT_DEVICE bool is_followed(const Piece& piece) const { return piece.end < lesser(left(), rows); }
  [[nodiscard]] PLEAT_DEVICE float* place_of(int column) const {
    constexpr auto moments = strided(term<"column">(Constant<256>{}, 2_c));
    return own_.zeros_ + 4 + moments.offset({column});
  }

  // It leaves the count for the next slab. The last of a slab's pieces does so last.
  template <class Slot>
  [[nodiscard]] PLEAT_DEVICE Piece piece_of(int image, int begin, float before, const Slot& slot) const {
    const int length = all().image_rows();
    Piece piece{.image = image, .end = begin + length, .before = before};
    PLEAT_UNROLL
    for (int half = 0; half < 2; ++half)
      piece.counted[half] = real_[half] & lanes_where(within(32 * half + lane() - begin, length));
    piece.count = static_cast<float>(count_ones(piece.counted[0] | uint64{piece.counted[1]} << 32));
    piece.share = fast_reciprocal(greater(piece.count, 1.F));
    own_.count_ = before + piece.count;
    piece.weight = before > 0 ? piece.count * fast_reciprocal(own_.count_) : 1;

    const bool comes_again = own_.to_next_run_ != 0 && within(own_.to_next_run_ - top_ - begin, length);
    if (left() > 0 && !comes_again && lesser(left(), piece.end) <= rows) {
      piece.slot = slot();
      own_.count_ = 0;
    }
    return piece;
  }

  // What does not count is read from the line of zeros.
  template <int Octets, class Stage, class T = typename Stage::Element>
  [[nodiscard]] PLEAT_DEVICE Array<Octet<T>, Octets> load(const Piece& piece, const Stage& stage, int start, bool holds,
                                                          int column) const {
    Array<Octet<T>, Octets> octets;
    PLEAT_UNROLL
    for (int i = 0; i < Octets; ++i) {
      PLEAT_UNROLL
      for (int half = 0; half < 2; ++half) {
        const T* const line = stage.data + stage.view.offset({32 * half + lane(), start + 8 * i});
        const bool counts = (piece.counted[half] & 1U << lane()) != 0;
        octets[i].halves[half] = load_matrices<true>(counts ? line : reinterpret_cast<T*>(own_.zeros_));
      }
      octets[i].carried = holds && piece.before > 0 ? shared_load<2>(place_of(column + 8 * i)) : Vector<float, 2>{};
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
      sums[i / 2][i % 2] = (lane() & 4) == 0 ? products[i / 2][i % 2 * 2] : products[i / 2][i % 2 * 2 + 1];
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
      if (has_bit(piece.counted[i / 8] >> 2 * (lane() & 3), i % 8 / 2 * 8 + i % 2)) sum += step * step;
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
      if (holds) shared_store(place_of(column + 8 * i), bit_cast<Vector<float, 2>>(both));
    }
    if (piece.slot < 0) return;
    PLEAT_UNROLL
    for (int i = 0; i < Octets; ++i) all().store(part_, piece.slot, first + 8 * i, holds, means[i], deviations[i]);
    all().store_count(part_, piece.slot, holds && first == 0, piece.before + piece.count);
  }

  CarriedTallies& own_;
  IsReal is_real_;
  int part_;
  int first_;
  int length_;
  int top_ = 0;              // Of the slab.
  Array<uint32, 2> real_{};  // A bit for each row that is no padding.
  Piece first_piece_{};
};

template <class Tally>
inline constexpr bool is_carried = false;
template <class IsReal>
inline constexpr bool is_carried<CarriedTallies::Run<IsReal>> = true;

// What a warpgroup keeps of a kernel's tallies.
template <bool Carries, class AnyTallies>
PLEAT_DEVICE decltype(auto) own_tallies(const AnyTallies& all, [[maybe_unused]] char* shared,
                                        [[maybe_unused]] int thread, [[maybe_unused]] bool descends = false) {
  if constexpr (Carries) {
    return CarriedTallies(all, shared, thread, descends);
  } else {
    return all;
  }
}

}  // namespace pleat::detail
