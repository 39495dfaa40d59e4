// The steps that end in a result's means and variances. Host only.
//
// One or two merge tallies, always in the same order. If the kernel that made the result took none, another first reads
// the result again.
#pragma once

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

inline namespace PLEAT_BACK_END {

// The result is a matrix (pixel, c). A block takes one run of its rows, in 64 of its columns.
template <class Result>
class TallyResult {
  using T = typename Result::Element;
  using Index = typename Result::View::Index;
  static constexpr int side = TallyLayout::longest_run;
  static constexpr Constant<side + widest_vector<T>> pitch{};

 public:
  static constexpr int threads = 128;
  static constexpr int shared_bytes = side * pitch * sizeof(T);
  static constexpr bool starts_early = true;

  TallyResult(const Result& result, const TallyLayout& layout)
      : result_(result),
        tallies_(layout),
        blocks_(blocks_of(ceil_div(layout.rows, side), ceil_div(layout.columns, side))),
        mode_(best_store_mode<T>(analyse(result.view))),
        unaligned_mode_(best_store_mode<T>(analyse(result.view), 1)) {}

  [[nodiscard]] int blocks() const { return blocks_.lengths()[0]; }

  static void bind(TallyResult& kernel, const Pointers& pointers) {
    point_if_null(kernel.result_.data, pointers.result);
    point(kernel.tallies_.data, pointers.tallies);
    if (alignment_of(kernel.result_.data) < 16) kernel.mode_ = kernel.unaligned_mode_;
  }

  PLEAT_DEVICE void operator()(char* shared) const {
    const auto block = blocks_.base_index({block_index()});
    const Array<Index, 2> origin{Index{block[0]} * side, Index{block[1]} * side};
    release_next_kernel();
    await_previous_kernel();
    const int along = in_vectors(shared, origin);
    sync_block();
    const auto tally = tallies_.of_part(0);
    const uint32 real = tally.template real_rows<side>(result_.view, origin[0], thread_index());
    const auto take = [&](const auto& stage) {
      tally.template take<side, side, threads>(stage, 0, real, result_, origin, thread_index());
    };
    return along == 0 ? take(stage_of<0>(shared)) : take(stage_of<1>(shared));
  }

 private:
  static constexpr auto blocks_of(int64 runs, int64 stripes) {
    return numbering(dim<"run">(static_cast<int>(runs)), dim<"stripe">(static_cast<int>(stripes)));
  }

  template <int Along>
  PLEAT_DEVICE static auto stage_of(char* shared) {
    constexpr Constant<side> length;
    const auto strides = tuple(1_c, Plain<decltype(pitch)>{});
    return shared_tensor(reinterpret_cast<T*>(shared), strided(term<"row">(length, get<Along>(strides)),
                                                               term<"column">(length, get<1 - Along>(strides))));
  }

  // Fills the stage, and says along which dimension that is contiguous.
  PLEAT_DEVICE int in_vectors(char* shared, Array<Index, 2> origin) const {
    int along = 0;
    in_store_mode<VectorStores::any, Result>(mode_, [&]<int Along, int Width>() {
      // Scalars come a quarter at a time, to save registers.
      constexpr int columns = Width > 1 || Along == 1 ? side : side / 4;
      constexpr int rows = Width > 1 || Along == 0 ? side : side / 4;
      using Shape = StoreShape<rows, columns, threads, Along, Width>;
      Window<Shape, Result, Along, Width> source(result_, origin, thread_index());
      Window<Shape, decltype(stage_of<Along>(shared))> target(stage_of<Along>(shared), {0, 0}, thread_index());
      PLEAT_NO_UNROLL
      for (int piece = 0; piece < side * side / rows / columns; ++piece) {
        target.store(source.load());
        source.template move<1 - Along>(side / 4);
        target.template move<1 - Along>(side / 4);
      }
      along = Along;
    });
    return along;
  }

  Result result_;
  Tallies<Index> tallies_;
  decltype(blocks_of(1, 1)) blocks_;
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
        threads_(threads_of(layout.images,
                            ceil_div(ceil_div(layout.slots(), layout.images) + 2 * layout.tile_runs(), span),
                            layout.groups * layout.phases, layout.columns)) {}

  [[nodiscard]] int blocks() const { return ceil_div(threads_.lengths()[0], threads); }

  static void bind(CondenseTallies& kernel, const Pointers& pointers) { point(kernel.tallies_.data, pointers.tallies); }

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const int number = block_index() * threads + thread_index();
    const auto [image, piece, part, column] = threads_.base_index({number}).items;
    const auto slots = tallies_.slots_of(number < threads_.lengths()[0] ? image : 0);
    const int first = slots[0] + piece * span;
    release_next_kernel();
    await_previous_kernel();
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
  static constexpr int handful = 16;

 public:
  static constexpr int threads = handful * handful;
  static constexpr int shared_bytes = threads * sizeof(Vector<float, 4>);
  static constexpr bool starts_early = true;

  // It reads one slot in each `span`. A row of the tallies may have several pixels, `folds` of them, but then no parts.
  MergeTallies(const Means& means, const Variances& variances, const TallyLayout& layout, int span, int folds)
      : means_(means), variances_(variances), tallies_(layout), span_(divisor(span)) {
    const auto narrow = [](int64 length) { return static_cast<int>(length); };
    const int sets = narrow(means.view.lengths()[1]);
    phases_ = narrow(layout.phases * folds);
    members_ = narrow(layout.groups * layout.columns / folds / sets);
    fold_columns_ = folds > 1 ? narrow(layout.columns / folds) : 0;
    const int64 handfuls = ceil_div(layout.slots(), layout.images * span * handful) * phases_ * members_;
    const bool few_sets = layout.images * sets <= 512;
    team_ = handfuls <= 1 ? 1 : handfuls > 2 * handful && few_sets ? threads : handful;
    threads_ = three(narrow(ceil_div(layout.images * sets, threads / team_)), team_, threads / team_);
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
    const int across = team_ == 1 ? threads : team_ == handful ? handful : 1;
    const auto [beyond, image, set] = elements_.base_index({block * across + own}).items;
    const auto [first, last] = tallies_.slots_of(image).items;
    const int count = beyond > 0 ? 0 : (divide(last - first, span_) / handful + 1) * phases_ * members_;
    release_next_kernel();
    await_previous_kernel();

    Moments total;
    PLEAT_NO_UNROLL
    for (int next = rank; next < count; next += team_) {
      const auto item = items_.base_index({next});
      const auto channel = channels_.base_index({set * members_ + item[2]});
      const int slot = first + item[0] * handful * span_.value;
      const int part = fold_columns_ > 0 ? 0 : channel[1] * phases_ + item[1];
      total =
          total + tallies_.template total<handful>(part, channel[2] + item[1] * fold_columns_, slot, last, span_.value);
    }
    PLEAT_NO_UNROLL
    for (int left = team_; left > 1; left /= handful) total = gathered(total, shared, left / handful * across);
    if (rank > 0 || count == 0) return;
    put(means_, image, set, total.mean);
    put(variances_, image, set, total.variance());
  }

 private:
  static constexpr auto three(int outer, int middle, int inner) {
    return numbering(dim<"outer">(outer), dim<"middle">(middle), dim<"inner">(inner));
  }

  // Each of the first `apart` threads gets the total of a handful that lie so far apart.
  PLEAT_DEVICE static Moments gathered(const Moments& own, char* shared, int apart) {
    const auto place = [&](int thread) { return reinterpret_cast<float*>(shared) + 4 * thread; };
    shared_store(place(thread_index()),
                 bit_cast<Vector<float, 4>>(Array<float, 4>{own.count, own.mean, own.deviations, 0}));
    sync_block();
    Array<Moments, handful> some{};
    PLEAT_UNROLL
    for (int i = 0; i < handful; ++i) {
      const auto theirs = shared_load<4>(place(lesser(thread_index(), apart - 1) + i * apart));
      some[i] = {theirs[0], theirs[1], theirs[2]};
    }
    sync_block();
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
  int team_ = 0;
  decltype(three(1, 1, 1)) threads_{};   // (block, rank in the team, element of the block)
  decltype(three(1, 1, 1)) elements_{};  // (0 unless past the last, image, set)
  decltype(three(1, 1, 1)) items_{};     // (handful of slots, phase or fold, member of the set)
  decltype(three(1, 1, 1)) channels_{};  // (0, group, column)
};

template <class Index, class Means, class Variances>
std::vector<Step> merging_steps(const Means& means, const Variances& variances, const TallyLayout& layout,
                                int folds = 1) {
  constexpr int span = CondenseTallies<Index>::span;
  const bool condenses = layout.slots() / layout.images >= 16 * span && layout.bytes() > 1 << 20;
  std::vector<Step> steps;
  if (condenses) steps.push_back({launcher_of_kernel(CondenseTallies<Index>(layout))});
  steps.push_back({launcher_of_kernel(
      MergeTallies<Index, Means, Variances>(means, variances, layout, condenses ? span : 1, folds))});
  return steps;
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
