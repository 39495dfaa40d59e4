// The steps that end in a result's means and variances. Host only.
//
// One or two merge tallies, always in the same order. If the kernel that made the result took none, another first reads
// the result again.
#pragma once

#include "../../utility/arch/gpu.hpp"
#include "../epilogue/staged_store.hpp"
#include "../epilogue/tallies.hpp"
#include "../plan/built_in.hpp"
#include "../scheduler/numbering.hpp"

namespace pleat::detail {

// A template's tensors come with their pointers, and the compiled library's get theirs at each launch.
template <class T>
void point_if_null(T*& pointer, void* memory) {
  if (pointer == nullptr) point(pointer, memory);
}

// What each block takes of a matrix (pixel, c) that is read again: one slot's rows of an image, in some of the columns.
template <class Index>
class ResultPieces {
 public:
  struct Piece {
    int image;
    int number;  // Among the image's.
    int column;
    Index begin;
    Index rows;  // Zero or less if it has none.
  };

  ResultPieces(const Array<Index, 2>& lengths, const TallyLayout& layout)
      : blocks_(blocks_of(layout.images, layout.image_slots(), ceil_div(lengths[1], TallyLayout::reread_columns))),
        image_rows_(static_cast<Index>(lengths[0] / layout.images)),
        rows_(static_cast<Index>(
            round_up(ceil_div(int64{image_rows_}, layout.image_slots()), TallyLayout::reread_rows))) {}

  [[nodiscard]] int count() const { return blocks_.lengths()[0]; }

  [[nodiscard]] PLEAT_DEVICE Piece operator[](int block) const {
    const auto [image, number, stripe] = blocks_.base_index({block}).items;
    return {image, number, stripe * TallyLayout::reread_columns, image * image_rows_ + number * rows_,
            lesser(rows_, image_rows_ - number * rows_)};
  }

 private:
  static constexpr auto blocks_of(int64 images, int64 pieces, int64 stripes) {
    const auto any = number<int>;
    return numbering(dim<"n">(any(images)), dim<"piece">(any(pieces)), dim<"stripe">(any(stripes)));
  }

  decltype(blocks_of(1, 1, 1)) blocks_;
  Index image_rows_;
  Index rows_;
};

inline namespace PLEAT_BACK_END {

// The result is a matrix (pixel, c). A block takes a piece of an image in some of the columns, a slab at a time.
template <class Result>
class TallyResult {
  using T = typename Result::Element;
  using Index = typename Result::View::Index;
  static constexpr int rows = TallyLayout::reread_rows;
  static constexpr int columns = TallyLayout::reread_columns;
  // So many neighbouring lanes share `width` columns.
  static constexpr int lanes = 16;
  static constexpr int width = 4;
  using Totals = Array<Moments, width>;

 public:
  static constexpr int threads = lanes * columns / width;
  static constexpr int shared_bytes = sizeof(T) * rows * (columns + widest_vector<T>);
  // Else nvcc takes twice the registers. AMD's shared memory holds fewer blocks anyway.
  static constexpr int min_blocks = compiling_for_amd ? 1 : sizeof(Index) == 4 ? 4 : 2;
  static constexpr bool starts_early = true;

  TallyResult(const Result& result, const TallyLayout& layout)
      : result_(result),
        tallies_(layout),
        pieces_(result.view.lengths(), layout),
        mode_(best_store_mode<T>(analyse(result.view))),
        unaligned_mode_(best_store_mode<T>(analyse(result.view), 1)) {}

  [[nodiscard]] int blocks() const { return pieces_.count(); }

  static void bind(TallyResult& kernel, const Pointers& pointers) {
    point_if_null(kernel.result_.data, pointers.result);
    point(kernel.tallies_.data, pointers.tallies);
    if (alignment_of(kernel.result_.data) < 16) kernel.mode_ = kernel.unaligned_mode_;
  }

  PLEAT_DEVICE void operator()(char* shared) const {
    const auto piece = pieces_[block_index()];
    const auto place = lanes_along<0, lanes, threads>().base_index({thread_index()});
    const Index begin = piece.begin;
    Totals totals{};
    release_next_kernel();
    in_store_mode<VectorStores::any, Result>(mode_, [&]<int Along, int Width>() PLEAT_INLINED {
      const auto stage = stage_of<Along>(shared);
      PLEAT_NO_UNROLL
      for (Index top = Along == 0 ? begin / Width * Width : begin; top - begin < piece.rows; top += rows) {
        fill<Along, Width>(stage, {top, piece.column});
        sync_block();
        add(totals, stage, place, [&](int row) {
          return within<Index>(top - begin + row, piece.rows) && result_.view.valid({top + row, 0});
        });
        sync_block();
      }
    });

    await_previous_kernel();  // An empty piece has not yet.
    const int slot = tallies_.first_slot_of(piece.image) + piece.number;
    const int first = piece.column + place[1] * width;
    const float count = over_lanes<lanes>(totals[0].count);
    PLEAT_UNROLL
    for (int i = 0; i < width; ++i) {
      const Moments all = total_over_lanes<lanes>(totals[i], count);
      tallies_.store(0, slot, first + i, place[0] == 0, all.mean, all.deviations);
    }
    tallies_.store_count(0, slot, place[0] == 0 && first == 0, count);
  }

 private:
  template <int Along>
  PLEAT_DEVICE static auto stage_of(char* shared) {
    const auto strides = tuple(1_c, Constant<(Along == 0 ? rows : columns) + widest_vector<T>>{});
    return shared_tensor(reinterpret_cast<T*>(shared),
                         strided(term<"row">(Constant<rows>{}, get<Along>(strides)),
                                 term<"column">(Constant<columns>{}, get<1 - Along>(strides))));
  }

  template <int Along, int Width, class Stage>
  PLEAT_DEVICE void fill(const Stage& stage, Array<Index, 2> origin) const {
    const int thread = known_from_here(thread_index()) & 1023;
    // Scalars come a quarter at a time, to save registers.
    constexpr int pieces = Width > 1 ? 1 : 4;
    constexpr int step = (Along == 0 ? columns : rows) / pieces;
    using Shape = StoreShape<Along == 0 ? rows : step, Along == 0 ? step : columns, threads, Along, Width>;
    Window<Shape, Result, Along, Width> source(result_, origin, thread);
    Window<Shape, Stage> target(stage, {0, 0}, thread);
    await_previous_kernel();
    PLEAT_NO_UNROLL
    for (int piece = 0; piece < pieces; ++piece) {
      target.store(source.load());
      source.template move<1 - Along>(step);
      target.template move<1 - Along>(step);
    }
  }

  // This thread's rows of the stage, in two passes.
  template <class Stage, class Counts>
  PLEAT_DEVICE static void add(Totals& totals, const Stage& stage, Array<int, 2> place, const Counts& counts) {
    Array<Array<float, width>, rows / lanes> values;
    Array<bool, rows / lanes> counted;
    Array<float, width> sums{};
    float count = 0;
    PLEAT_UNROLL
    for (int j = 0; j < values.size; ++j) {
      const int row = place[0] + j * lanes;
      const auto staged = Window<ThreadShape<Extents<1, width>>, Stage>(stage, {row, place[1] * width}, 0).load();
      counted[j] = counts(row);
      if (counted[j]) ++count;
      PLEAT_UNROLL
      for (int i = 0; i < width; ++i) {
        values[j][i] = convert<float>(staged[i]);
        if (counted[j]) sums[i] += values[j][i];
      }
    }
    if (count == 0) return;
    const float before = totals[0].count;
    const float share = fast_reciprocal(count);
    const float weight = before > 0 ? count * fast_reciprocal(before + count) : 1;
    PLEAT_UNROLL
    for (int i = 0; i < width; ++i) {
      Moments more{count, mean_of(sums[i], count, share)};
      PLEAT_UNROLL
      for (int j = 0; j < values.size; ++j) {
        if (counted[j]) more.deviations += (values[j][i] - more.mean) * (values[j][i] - more.mean);
      }
      totals[i] = joined(totals[i], more, weight);
    }
  }

  Result result_;
  Tallies<Index> tallies_;
  ResultPieces<Index> pieces_;
  StoreMode mode_;
  StoreMode unaligned_mode_;
};

// Where an image has many slots, few threads would each merge many tallies that lie far apart. So first a thread for
// each column merges a span of slots into its first.
template <class Index>
class CondenseTallies {
 public:
  static constexpr int span = 32;
  static constexpr int threads = 128;
  static constexpr bool starts_early = true;

  explicit CondenseTallies(const TallyLayout& layout)
      : tallies_(layout),
        threads_(threads_of(layout.images, ceil_div(layout.image_slots(), span), layout.groups * layout.phases,
                            layout.columns)) {}

  [[nodiscard]] int blocks() const { return ceil_div(threads_.lengths()[0], threads); }

  static void bind(CondenseTallies& kernel, const Pointers& pointers) { point(kernel.tallies_.data, pointers.tallies); }

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const int number = block_index() * threads + thread_index();
    const auto [image, piece, part, column] = threads_.base_index({number}).items;
    const auto slots = tallies_.slots_of(number < threads_.lengths()[0] ? image : 0);
    const int first = slots[0] + piece * span;
    release_next_kernel();
    if (number < threads_.lengths()[0] && first <= slots[1])
      tallies_.condense(part, first, column, tallies_.template total<span>(part, column, first, slots[1]));
  }

 private:
  static constexpr auto threads_of(int64 images, int64 pieces, int64 parts, int64 columns) {
    const auto any = number<int>;
    return numbering(dim<"n">(any(images)), dim<"piece">(any(pieces)), dim<"part">(any(parts)), dim<"c">(any(columns)));
  }

  Tallies<Index> tallies_;
  decltype(threads_of(1, 1, 1, 1)) threads_;
};

// Means and variances are matrices (image, set), where a set is some neighbouring channels. A team of threads takes one
// element of each, and each of them a handful of slots at a time. Neighbouring threads have neighbouring sets, whose
// tallies lie side by side.
template <class Index, class Means, class Variances>
class MergeTallies {
  static constexpr int handful = 8;

 public:
  static constexpr int threads = 256;
  static constexpr int shared_bytes = 2 * threads * sizeof(Vector<float, 4>);
  static constexpr bool starts_early = true;

  // It reads one slot in each `span`. A row of the tallies may have several pixels, `folds` of them, but then no parts.
  MergeTallies(const Means& means, const Variances& variances, const TallyLayout& layout, int span, int folds)
      : means_(means), variances_(variances), tallies_(layout), span_(divisor(span)) {
    const auto narrow = [](int64 length) { return static_cast<int>(length); };
    const int sets = narrow(means.view.lengths()[1]);
    phases_ = narrow(layout.phases * folds);
    members_ = narrow(layout.groups * layout.columns / folds / sets);
    fold_columns_ = folds > 1 ? narrow(layout.columns / folds) : 0;
    const int64 handfuls = ceil_div(layout.image_slots(), span * handful) * phases_ * members_;
    // Four neighbouring sets fill a sector. More threads than a GPU holds at once would only wait.
    const int64 elements = layout.images * sets;
    const int64 largest_team = lesser<int64>(elements <= 128 ? threads : threads / 4, (1 << 16) / elements);
    while (team_ < handfuls && 2 * int64{team_} <= largest_team) team_ *= 2;
    across_ = threads / team_;
    in_pairs_ = layout.image_slots() <= 2;
    threads_ = three(narrow(ceil_div(elements, across_)), team_, across_);
    elements_ = three(1, narrow(layout.images), sets);
    items_ = three(narrow(layout.slots()), phases_, members_);
    channels_ = three(1, narrow(layout.groups), narrow(layout.columns));
  }

  [[nodiscard]] int blocks() const { return threads_.lengths()[0] / threads; }

  static void bind(MergeTallies& kernel, const Pointers& pointers) {
    point(kernel.tallies_.data, pointers.tallies);
    point_if_null(kernel.means_.data, pointers.means);
    point_if_null(kernel.variances_.data, pointers.variances);
  }

  PLEAT_DEVICE void operator()(char* shared) const {
    const auto [block, rank, own] = threads_.base_index({block_index() * threads + thread_index()}).items;
    const auto [beyond, image, set] = elements_.base_index({block * across_ + own}).items;
    const auto [first, last] = tallies_.slots_of(image).items;
    const int count = beyond > 0 ? 0 : (divide(last - first, span_) / handful + 1) * phases_ * members_;
    release_next_kernel();

    Moments total;
    PLEAT_NO_UNROLL
    for (int next = rank; next < count; next += team_) {
      const auto item = items_.base_index({next});
      const auto channel = channels_.base_index({set * members_ + item[2]});
      const int slot = first + item[0] * handful * span_.value;
      const int part = fold_columns_ > 0 ? 0 : channel[1] * phases_ + item[1];
      const int column = channel[2] + item[1] * fold_columns_;
      const Moments more = in_pairs_ ? tallies_.template total<2>(part, column, slot, last)
                                     : tallies_.template total<handful>(part, column, slot, last, span_.value);
      total = next == rank ? more : total + more;
    }
    PLEAT_NO_UNROLL
    for (int held = threads; held > across_; held = greater(held / handful, across_)) {
      total = gathered(total, shared, held);
      shared += held * sizeof(Vector<float, 4>);
    }
    if (rank > 0 || count == 0) return;
    put(means_, image, set, total.mean);
    put(variances_, image, set, total.variance());
  }

 private:
  static constexpr auto three(int outer, int middle, int inner) {
    return numbering(dim<"outer">(outer), dim<"middle">(middle), dim<"inner">(inner));
  }

  // So many threads hold totals. Each of the first few gets that of up to a handful of them.
  PLEAT_DEVICE Moments gathered(const Moments& own, char* shared, int held) const {
    const int apart = greater(held / handful, across_);
    const auto place = [&](int thread) { return reinterpret_cast<float*>(shared) + 4 * thread; };
    if (thread_index() < held) {
      shared_store(place(thread_index()),
                   bit_cast<Vector<float, 4>>(Array<float, 4>{own.count, own.mean, own.deviations, 0}));
    }
    sync_block();
    if (thread_index() >= apart) return {};
    Array<Moments, handful> some{};
    PLEAT_UNROLL
    for (int i = 0; i < handful; ++i) {
      if (i * apart >= held) continue;
      const auto theirs = shared_load<4>(place(thread_index() + i * apart));
      some[i] = {theirs[0], theirs[1], theirs[2]};
    }
    return total_of(some);
  }

  template <class Matrix>
  PLEAT_DEVICE static void put(const Matrix& matrix, int image, int set, float value) {
    using One = ThreadShape<Extents<1, 1>>;
    Registers<float, One> values{};
    values.set(0, value);
    Window<One, Matrix>(matrix, {image, set}, 0).store(values);
  }

  Means means_;
  Variances variances_;
  Tallies<Index> tallies_;
  Divisor<int> span_;
  int phases_ = 0;
  int members_ = 0;
  int fold_columns_ = 0;
  int team_ = 1;
  int across_ = 0;  // The elements of a block.
  bool in_pairs_ = false;
  decltype(three(1, 1, 1)) threads_{};   // (block, rank in the team, element of the block)
  decltype(three(1, 1, 1)) elements_{};  // (0 unless past the last, image, set)
  decltype(three(1, 1, 1)) items_{};     // (handful of slots, phase or fold, member of the set)
  decltype(three(1, 1, 1)) channels_{};  // (0, group, column)
};

template <class Index, class Means, class Variances>
std::vector<Step> merging_steps(const Means& means, const Variances& variances, const TallyLayout& layout,
                                int folds = 1) {
  constexpr int span = CondenseTallies<Index>::span;
  const bool condenses = layout.image_slots() > 32 * span && layout.bytes() > 1 << 20;
  std::vector<Step> steps;
  if (condenses) steps.push_back({launcher_of_kernel(CondenseTallies<Index>(layout))});
  steps.push_back({launcher_of_kernel(
      MergeTallies<Index, Means, Variances>(means, variances, layout, condenses ? span : 1, folds))});
  return steps;
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
