// A warpgroup's tallies of a 16-bit result, which it carries from tile to tile in shared memory. This says which rows
// count for which image, and when a tally leaves. CarriedMoments and CarriedNormSums do the arithmetic.
#pragma once

#include "staged_store.hpp"

namespace pleat::detail {

// A line of zeros, and two numbers for each column.
PLEAT_HOST_DEVICE constexpr int bytes_to_carry_tallies(int columns) { return 16 + 8 * columns; }

PLEAT_HOST_DEVICE constexpr void require_vectors_to_carry_tallies(StoreMode mode) {
  if (mode != StoreMode::vectors_along_n) refuse("A kernel that carries tallies must store vectors", "c", 1, 8);
}

class CarriedTallies {
 public:
  class Run;

  // A kernel that `descends` takes its last tiles first. It can carry tallies only if they are of one image.
  PLEAT_DEVICE CarriedTallies(const Tallies<int>& all, char* shared, int thread, bool descends = false)
      : all_(all),
        zeros_(reinterpret_cast<float*>(shared)),
        thread_(thread),
        to_next_run_(descends ? -all.period_rows() : all.period_rows()) {
    if (all.wanted() && thread == 0) shared_store(zeros_, Vector<float, 4>{});
  }

 private:
  const Tallies<int>& all_;
  float* zeros_;
  int thread_;
  int to_next_run_;
  float count_ = 0;  // Of the rows whose tallies are in shared memory.
};

// So many rows from the layout's `first` on, one slab after the other.
//
// With so few warps an instruction takes about four cycles. So all that holds for a whole slab is worked out once, and
// for the first while the last products run.
class CarriedTallies::Run {
 public:
  static constexpr int rows = 64;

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

  PLEAT_DEVICE Run(CarriedTallies& own, int part, int first, int length)
      : own_(own), part_(part), first_(first), length_(length) {}

  // is_real() says of a row, counted from the run's first, whether it is no padding.
  template <class IsReal>
  PLEAT_DEVICE void turn_to(int slab, const IsReal& is_real) {
    top_ = slab * rows;
    PLEAT_UNROLL
    for (int half = 0; half < 2; ++half) {
      const int row = top_ + 32 * half + lane();
      real_[half] = lanes_where((row < length_) & is_real(row));
    }
    const int first = first_ + top_;
    const int image = all().image_of(first);
    first_piece_ =
        piece_of(image, image * all().image_rows() - first, own_.count_, [&] { return all().slot_of(first_, image); });
  }

  [[nodiscard]] PLEAT_DEVICE const Piece& first_piece() const { return first_piece_; }
  [[nodiscard]] PLEAT_DEVICE bool is_followed(const Piece& piece) const { return piece.end < lesser(left(), rows); }
  [[nodiscard]] PLEAT_DEVICE Piece after(const Piece& piece) const {
    const int image = piece.image + 1;
    return piece_of(image, piece.end, bit_cast<float>(known_from_here(0)), [&] { return all().first_slot_of(image); });
  }

  [[nodiscard]] PLEAT_DEVICE const Tallies<int>& all() const { return own_.all_; }
  [[nodiscard]] PLEAT_DEVICE int part() const { return part_; }
  [[nodiscard]] PLEAT_DEVICE int thread() const { return own_.thread_; }
  [[nodiscard]] PLEAT_DEVICE int lane() const { return own_.thread_ & 31; }
  [[nodiscard]] PLEAT_DEVICE float* zeros() const { return own_.zeros_; }
  [[nodiscard]] PLEAT_DEVICE float* place_of(int column, int which = 0) const {
    constexpr auto pairs = packed(dim<"column">(Constant<256>{}), dim<"which">(2_c));
    return own_.zeros_ + 4 + pairs.offset({column, which});
  }

 private:
  [[nodiscard]] PLEAT_DEVICE int left() const { return length_ - top_; }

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

  CarriedTallies& own_;
  int part_;
  int first_;
  int length_;
  int top_ = 0;              // Of the slab.
  Array<uint32, 2> real_{};  // A bit for each row that is no padding.
  Piece first_piece_{};
};

// What a store is given for a Run has turn_to(slab), and take<Columns>(stage, chunk, first, send, sync). The stage has
// a slab in Columns columns, of which each warp has just written its own rows. They are the run's from `chunk` on, and
// the matrix's from `first` on. send() stores those rows, and send(values) others in their place. sync() is the
// warpgroup's barrier. After take() the stage is free.
template <class Tally>
inline constexpr bool is_carried = requires(Tally tally) { tally.turn_to(0); };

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
