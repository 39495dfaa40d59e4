// Takes a result's moments while its tiles pass through shared memory.
//
// There a thread can walk down a column, and so needs few shuffles. It sees the values as they are stored.
#pragma once

#include "../../utility/arch/bits.hpp"
#include "../../utility/arch/hints.hpp"
#include "../copy/window.hpp"
#include "tally_arithmetic.hpp"
#include "tally_layout.hpp"

namespace pleat::detail {

struct NoTallies {
  constexpr NoTallies() = default;
  PLEAT_HOST_DEVICE constexpr explicit NoTallies(const TallyLayout& /*layout*/) {}

  [[nodiscard]] PLEAT_DEVICE constexpr bool wanted() const { return false; }
  [[nodiscard]] PLEAT_DEVICE constexpr NoTallies of_part(int /*part*/) const { return {}; }
  template <int Rows, class... Any>
  [[nodiscard]] PLEAT_DEVICE constexpr uint32 real_rows(const Any&... /*any*/) const {
    return 0;
  }
};

// A tally of no rows is all zeros.
template <class Index>
class Tallies {
 public:
  float* data = nullptr;  // With none, a kernel takes no tallies.
  decltype(TallyLayout{}.view()) view{};

  constexpr Tallies() = default;
  PLEAT_HOST_DEVICE constexpr explicit Tallies(const TallyLayout& layout)
      : view(layout.view()),
        rows_(static_cast<Index>(layout.rows)),
        image_rows_(divisor(static_cast<Index>(layout.image_rows()))),
        tile_rows_(divisor(static_cast<Index>(layout.tile_rows))),
        run_rows_(divisor(layout.run_rows)),
        image_slots_(divisor(static_cast<int>(layout.image_slots()))),
        line_(divisor(layout.line)),
        real_line_(layout.real_line),
        tile_runs_(layout.tile_runs()),
        period_rows_(layout.period * layout.tile_rows),
        columns_(static_cast<int>(layout.columns)) {}

  [[nodiscard]] PLEAT_DEVICE Index rows() const { return rows_; }
  [[nodiscard]] PLEAT_DEVICE int columns() const { return columns_; }
  [[nodiscard]] PLEAT_DEVICE int period_rows() const { return period_rows_; }
  [[nodiscard]] PLEAT_DEVICE Index image_rows() const { return image_rows_.value; }
  [[nodiscard]] PLEAT_DEVICE int image_of(Index row) const { return static_cast<int>(divide(row, image_rows_)); }
  [[nodiscard]] PLEAT_DEVICE bool wanted() const { return data != nullptr; }

  // The result's own view would need all of a row's digits to tell padding.
  [[nodiscard]] PLEAT_DEVICE bool lies_in_a_line(int row) const {
    return row - divide(row, line_) * line_.value < real_line_;
  }

  // What a store is given.
  struct OfPart {
    const Tallies& all;
    int part;

    [[nodiscard]] PLEAT_DEVICE bool wanted() const { return all.wanted(); }

    // Which of a matrix's Rows from `first` on are not padding. That must not depend on the column. A lane has a bit
    // for every 32nd row, so a kernel keeps one register for this, and not the view's numbers.
    template <int Rows, class View, class Int>
    [[nodiscard]] PLEAT_DEVICE uint32 real_rows(const View& matrix, Int first, int thread) const {
      uint32 bits = 0;
      PLEAT_NO_UNROLL
      for (int word = 0; word < ceil_div(Rows, 32) && wanted(); ++word) {
        const auto row = static_cast<typename View::Index>(first + 32 * word + (thread & 31));
        bits |= uint32{matrix.valid({row, 0})} << word;
      }
      return bits;
    }

    // All Threads call it. `stage` is a shared tensor, whose Rows from `top` on hold the matrix's elements from
    // `origin` on, in Columns columns, rounded or not. `real` is real_rows() of the whole stage.
    template <int Rows, int Columns, int Threads, class Stage, class Matrix, class Int>
    PLEAT_DEVICE void take(const Stage& stage, int top, uint32 real, const Matrix& matrix, Array<Int, 2> origin,
                           int thread) const {
      const Index first = known_from_here(origin[0]);
      const Index end = lesser<Index>(first + Rows, matrix.view.lengths()[0]);
      if (first >= end) return;
      uint64 rows = lanes_where((real >> top / 32 & 1) != 0);
      if constexpr (Rows > 32) rows |= uint64{lanes_where((real >> top / 32 & 2) != 0)} << 32;
      if constexpr (Rows < 32) rows = rows >> top % 32 & ((1 << Rows) - 1);
      const Run run{part, first, end, static_cast<int>(origin[1]), top, rows};
      all.template take<typename Matrix::Element, Rows, Columns, Threads>(stage, run, known_from_here(thread) & 1023);
    }
  };
  [[nodiscard]] PLEAT_DEVICE OfPart of_part(int part) const { return {*this, part}; }

  [[nodiscard]] PLEAT_DEVICE int first_slot_of(int image) const { return image * image_slots_.value; }

  // For an image's rows in the run that has this row.
  [[nodiscard]] PLEAT_DEVICE int slot_of(Index row, int image) const {
    const int run = run_of(row) - run_of(image * image_rows());
    return run + (image - divide(run, image_slots_)) * image_slots_.value;
  }

  // The first and the last of those that an image uses.
  [[nodiscard]] PLEAT_DEVICE Array<int, 2> slots_of(int image) const {
    const int later = run_of((image + 1) * image_rows() - 1) - run_of(image * image_rows());
    return {first_slot_of(image), first_slot_of(image) + lesser(later, image_slots_.value - 1)};
  }

  PLEAT_DEVICE void store(int part, int slot, int column, bool valid, float mean, float deviations) const {
    store_pair(part, slot, column, valid && column < columns_, mean, deviations);
  }
  PLEAT_DEVICE void store_count(int part, int slot, bool valid, float count) const {
    store_pair(part, slot, columns_, valid, count, 0);
  }

  // Of Count slots from `first` on, but none past `last`. They lie a `span` apart if they were condensed. The count of
  // such a tally lies beside that of the slot's own rows. It awaits the kernel that took them, once it knows where
  // they are.
  template <int Count>
  [[nodiscard]] PLEAT_DEVICE Moments total(int part, int column, int first, int last, int span = 1) const {
    const Buffer<const float, int> buffer{data, view.span()};
    const int of_moments = known_from_here(view.offset({part, first, column, 0}));
    const int of_count = known_from_here(view.offset({part, first, columns_, int{span > 1}}));
    await_previous_kernel();
    Array<Moments, Count> some;
    PLEAT_UNROLL
    for (int i = 0; i < Count; ++i) {
      const bool valid = first + i * span <= last;
      const int step = view.offset({0, valid ? i * span : 0, 0, 0});
      const auto moments = global_load<2>(buffer, of_moments + step, valid);
      some[i] = {global_load<1>(buffer, of_count + step, valid)[0], moments[0], moments[1]};
    }
    return total_of(some);
  }

  // Replaces a slot's tally with one that takes in those after it.
  PLEAT_DEVICE void condense(int part, int slot, int column, const Moments& all) const {
    store(part, slot, column, true, all.mean, all.deviations);
    global_store(Buffer<float, int>{data, view.span()}, view.offset({part, slot, columns_, 1}), column == 0,
                 Vector<float, 1>{{bit_cast<uint32>(all.count)}});
  }

 private:
  struct Run {
    int part;
    Index first;
    Index end;
    int column;
    int top;
    uint64 real;
  };

  [[nodiscard]] PLEAT_DEVICE int run_of(Index row) const {
    const Index tile = divide(row, tile_rows_);
    return static_cast<int>(tile) * tile_runs_ + divide(static_cast<int>(row - tile * tile_rows_.value), run_rows_);
  }

  // Eight lanes share some columns. Each takes every eighth row.
  template <class Stored, int Rows, int Columns, int Threads, class Stage>
  PLEAT_DEVICE void take(const Stage& stage, Run run, int thread) const {
    constexpr int width = ceil_div(8 * Columns, Threads);
    static_assert(Rows % 8 == 0 && Columns % width == 0, "A tile with tallies must divide among lanes in eights.");
    const auto place = lanes_along<0, 8, Threads>().base_index({thread});
    const int column = lesser(place[1] * width, Columns - width);
    const auto line = [&](int row) {
      const auto staged = Window<ThreadShape<Extents<1, width>>, Stage>(stage, {run.top + row, column}, 0).load();
      Array<float, width> values;
      PLEAT_UNROLL
      for (int i = 0; i < width; ++i) values[i] = convert<float>(convert<Stored>(staged[i]));
      return values;
    };

    PLEAT_NO_UNROLL
    for (int image = image_of(run.first); image * image_rows() < run.end; ++image) {
      const Index taken = (image + 1) * image_rows() - run.first;
      const uint64 own = taken < Rows ? run.real & ((uint64{1} << taken) - 1) : run.real;
      run.real ^= own;

      // Distances from the first of the values are small where the mean is large. That row also stands in for those
      // that do not count, and so adds zeros.
      const int pivot_row = count_ones(~own & (own - 1)) % Rows;
      const auto pivots = line(pivot_row);
      Array<float, width> sums{};
      Array<float, width> squares{};
      PLEAT_UNROLL
      for (int row = 0; row < Rows; row += 8) {
        const auto values = line(has_bit(own >> place[0], row) ? row + place[0] : pivot_row);
        PLEAT_UNROLL
        for (int i = 0; i < width; ++i) {
          const float step = values[i] - pivots[i];
          sums[i] += step;
          squares[i] += step * step;
        }
      }

      const auto count = static_cast<float>(count_ones(own));
      const int slot = slot_of(run.first, image);
      const bool stores = place[0] == 0 && place[1] * width < Columns;
      PLEAT_UNROLL
      for (int i = 0; i < width; ++i) {
        const float sum = over_lanes<8>(sums[i]);
        const float step = sum * fast_reciprocal(count);
        const float deviations = over_lanes<8>(squares[i]) - sum * step;
        store(run.part, slot, run.column + column + i, stores, own == 0 ? 0 : pivots[i] + step,
              own == 0 || deviations < 0 ? 0 : deviations);
      }
      store_count(run.part, slot, thread == 0 && run.column == 0, count);
    }
  }

  PLEAT_DEVICE void store_pair(int part, int slot, int column, bool valid, float first, float second) const {
    const Vector<float, 2> pair{{bit_cast<uint32>(first), bit_cast<uint32>(second)}};
    global_store(Buffer<float, int>{data, view.span()}, view.offset({part, slot, column, 0}), valid, pair);
  }

  Index rows_ = 0;
  Divisor<Index> image_rows_{};
  Divisor<Index> tile_rows_{};
  Divisor<int> run_rows_{};
  Divisor<int> image_slots_{};
  Divisor<int> line_{};
  int real_line_ = 0;
  int tile_runs_ = 0;
  int period_rows_ = 0;
  int columns_ = 0;
};

}  // namespace pleat::detail
