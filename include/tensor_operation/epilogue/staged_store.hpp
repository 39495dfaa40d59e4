// Sums leave a kernel through shared memory, a few columns at a time. That frees the way in which they are stored
// from the way in which an atom holds them: stores are coalesced along whichever dimension of C is contiguous.
#pragma once

#include "../copy/window.hpp"
#include "../kernel/config.hpp"
#include "../view/gemm.hpp"
#include "tallies.hpp"

namespace pleat::detail {

// How a launch stores C. Choosing at run time lets one kernel serve every layout of its result.
enum class StoreMode { vectors_along_n, vectors_along_m, half_vectors_along_m, scalars, scalars_along_n };

template <class T>
PLEAT_HOST_DEVICE constexpr Access access_of(StoreMode mode) {
  if (mode >= StoreMode::scalars) return {int{mode == StoreMode::scalars_along_n}, 1};
  return {mode == StoreMode::vectors_along_n ? 1 : 0,
          widest_vector<T> / (mode == StoreMode::half_vectors_along_m ? 2 : 1)};
}

// `most` is the widest vector that the pointers allow.
template <class T>
PLEAT_HOST_DEVICE constexpr StoreMode best_store_mode(const Analysis<2>& c, int most = widest_vector<T>) {
  if (c.vector_width(1, most) == widest_vector<T>) return StoreMode::vectors_along_n;
  if (c.vector_width(0, most) == widest_vector<T>) return StoreMode::vectors_along_m;
  if (sizeof(T) == 2 && c.vector_width(0, most) == 4) return StoreMode::half_vectors_along_m;
  return c.dims[1].step.is(1) && !c.dims[0].step.is(1) ? StoreMode::scalars_along_n : StoreMode::scalars;
}

// The result, and any residual, start at a multiple of `alignment` bytes, and tiles at a multiple of `rows`.
template <VectorStores Vectors, class Problem>
PLEAT_HOST_DEVICE constexpr StoreMode choose_store_mode(const Problem& problem, int alignment, int rows = 0) {
  using T = typename PartOf<Problem>::C::Element;
  if (Vectors == VectorStores::none || alignment <= int{sizeof(T)}) return StoreMode::scalars;
  auto c = analyse(problem.part(problem.least_aligned_part()).c.view);
  c.dims[0].valid_run = gcd(c.dims[0].valid_run, rows);
  return best_store_mode<T>(c, alignment / int{sizeof(T)});
}

// Calls store<Along, Width>() for the mode. Only the modes that C's type and the kernel leave open are compiled.
template <VectorStores Vectors, class C, class Store>
PLEAT_DEVICE void in_store_mode([[maybe_unused]] StoreMode mode, const Store& store) {
  using T = typename C::Element;
  constexpr auto analysis = static_analysis<typename C::View>;
  constexpr StoreMode shown = Vectors == VectorStores::none ? StoreMode::scalars : best_store_mode<T>(analysis);
  constexpr int widest = widest_vector<T>;
  if constexpr (Vectors == VectorStores::none || __is_empty(typename C::View) ||
                shown < StoreMode::half_vectors_along_m) {
    constexpr Access access = access_of<T>(shown);
    store.template operator()<access.along, access.width>();
  } else {
    if constexpr (Vectors != VectorStores::along_m) {
      if (mode == StoreMode::vectors_along_n) return store.template operator()<1, widest>();
    }
    if constexpr (Vectors != VectorStores::along_n) {
      if (mode == StoreMode::vectors_along_m) return store.template operator()<0, widest>();
    }
    if constexpr (Vectors != VectorStores::along_n && sizeof(T) == 2) {
      if (mode == StoreMode::half_vectors_along_m) return store.template operator()<0, widest / 2>();
    }
    if constexpr (Vectors == VectorStores::any) {
      if (mode == StoreMode::scalars_along_n) return store.template operator()<1, 1>();
    }
    store.template operator()<int{Vectors == VectorStores::along_n}, 1>();
  }
}

// Neighbouring threads store neighbouring vectors.
template <int Rows, int Columns, int Threads, int Along, int Width>
using StoreShape =
    CopyShape<Extents<Rows, Columns>, Extents<Along == 0 ? Width : 1, Along == 1 ? Width : 1>,
              decltype(lanes_along<Along, lesser((Along == 0 ? Rows : Columns) / Width, Threads), Threads>())>;

// A warp's own 16 rows, in vectors along them.
template <int Columns, int Width>
struct WarpRows : StoreShape<16, Columns, 32, 1, Width> {
  static constexpr bool neighbours_share_rows = true;
};

// Stores a thread's values in a matrix's first `rows`. A tile's rows past those are another tile's.
template <class Shape, class Matrix, class Rows, class Index, class Sum>
PLEAT_DEVICE void store_within(const Matrix& matrix, Rows rows, Array<Index, 2> origin, int thread,
                               const Registers<Sum, Shape>& values) {
  using View = typename Matrix::View;
  using Own = typename View::Index;
  const auto cut = matrix.seen_as(matrix.view.template slice<LabelAt<View, 0>::name>(0_c, rows));
  Window<Shape, Plain<decltype(cut)>>(cut, {static_cast<Own>(origin[0]), static_cast<Own>(origin[1])}, thread)
      .store(values);
}

// What an epilogue reads and writes its tensors with.
template <class Shape, class Output, class Index>
struct EpilogueReader {
  const Output& output;
  Array<Index, 2> origin;
  int thread;

  [[nodiscard]] PLEAT_DEVICE Index rows() const { return output.tensor().view.lengths()[0]; }
  [[nodiscard]] PLEAT_DEVICE Array<Index, 2> index_of(int element) const {
    const auto first = Shape::first(origin, thread, Iota<2>{});
    return {first[0] + Shape::template distance<0>(Shape::template ordinal<0>(element)),
            first[1] + Shape::template distance<1>(Shape::template ordinal<1>(element))};
  }

  // One element at a time, since nothing is known of its alignment.
  template <class AnyTensor>
  [[nodiscard]] PLEAT_DEVICE auto read(const AnyTensor& tensor) const {
    using Own = typename AnyTensor::View::Index;
    return Window<Shape, AnyTensor, 1, 1>(tensor, {static_cast<Own>(origin[0]), static_cast<Own>(origin[1])}, thread)
        .load();
  }

  template <class AnyTensor, class Sum>
  PLEAT_DEVICE void write(const AnyTensor& tensor, const Array<Sum, Shape::elements>& values) const {
    Registers<Sum, Shape> all{};
    PLEAT_UNROLL
    for (int i = 0; i < Shape::elements; ++i) all.set(i, values[i]);
    const auto& result = output.tensor().view;
    store_within(tensor, result.template length<LabelAt<Plain<decltype(result)>, 0>::name>(), origin, thread, all);
  }

  // Memory that lies as the output does.
  template <class T>
  [[nodiscard]] PLEAT_DEVICE auto read_like_output(const T* data) const {
    return output.load_from(data);
  }
};

// Threads threads store Chunks chunks of Rows by Columns, side by side.
//
// The `source` has two members. deposit(chunk, put) calls put(row, column, sum) for the thread's sums in that chunk,
// and sync() is a barrier among the threads.
template <class Sum, int Rows, int Columns, int Chunks, int Threads>
class StagedStore {
  // Lines run along the dimension of the stores. One vector of padding spreads them over the banks.
  template <int Along>
  PLEAT_HOST_DEVICE static constexpr auto stage_view() {
    constexpr Constant<Rows> rows;
    constexpr Constant<Columns> columns;
    if constexpr (Along == 0) {
      return strided(term<"m">(rows, 1_c), term<"n">(columns, rows + 4_c));
    } else {
      return strided(term<"m">(rows, columns + 4_c), term<"n">(columns, 1_c));
    }
  }

 public:
  static constexpr int shared_bytes = (Rows * Columns + 4 * greater(Rows, Columns)) * sizeof(Sum);

  template <VectorStores Vectors, class AnyGemm, class Index, class Source, class Tally = NoTallies>
  PLEAT_DEVICE static void store(const AnyGemm& gemm, StoreMode mode, Array<Index, 2> origin, Sum* stage, int thread,
                                 const Source& source, const Tally& tally = {}) {
    in_store_mode<Vectors, typename AnyGemm::C>(mode, [&]<int Along, int Width>() {
      store_as<Along, Width>(gemm.c, gemm.epilogue, origin, stage, thread, source, tally);
    });
  }

  template <int Along, int Width, class C, class Epilogue, class Index, class Source, class Tally = NoTallies>
  PLEAT_DEVICE static void store_as(const C& c, const Epilogue& epilogue, Array<Index, 2> origin, Sum* stage,
                                    int thread, const Source& source, const Tally& tally = {}) {
    constexpr int width = lesser(Width, Rows * Columns / Threads);
    using Shape = StoreShape<Rows, Columns, Threads, Along, width>;
    using Output = Window<Shape, C, Along, width>;
    using Own = typename C::View::Index;

    constexpr auto layout = stage_view<Along>();
    const Window<Shape, SharedTensor<Sum, Plain<decltype(layout)>>> staged({stage, layout}, {0, 0}, thread);
    Output output(c, {static_cast<Own>(origin[0]), static_cast<Own>(origin[1])}, thread);

    [[maybe_unused]] const uint32 real = tally.template real_rows<Rows>(c.view, origin[0], thread);

    PLEAT_NO_UNROLL
    for (int chunk = 0; chunk < Chunks && origin[1] < c.view.lengths()[1]; ++chunk) {
      source.sync();
      source.deposit(chunk, [&](int row, int column, Sum sum) {
        shared_store(stage + stage_view<Along>().offset({row, column}), Vector<Sum, 1>{{bit_cast<uint32>(sum)}});
      });
      source.sync();

      const auto values = staged.load();
      Array<Sum, Shape::elements> sums;
      PLEAT_UNROLL
      for (int i = 0; i < Shape::elements; ++i) sums[i] = values[i];
      if (!epilogue.is_identity()) epilogue.apply(sums, EpilogueReader<Shape, Output, Index>{output, origin, thread});
      Registers<Sum, Shape> results{};
      PLEAT_UNROLL
      for (int i = 0; i < Shape::elements; ++i) results.set(i, sums[i]);
      if constexpr (same<Tally, NoTallies>) {
        output.store(results);
      } else {
        if (tally.wanted()) staged.store(results);
        output.store(results);
        if (tally.wanted()) take_tallies(tally, staged.tensor(), real, c, origin, found_again(thread), source);
      }

      output.template move<1>(Columns);
      origin[1] += Columns;
    }
  }

 private:
  template <class Tally, class Stage, class C, class Index, class Source>
  PLEAT_DEVICE static void take_tallies(const Tally& tally, const Stage& stage, uint32 real, const C& c,
                                        Array<Index, 2> origin, int thread, const Source& source) {
    constexpr int run = gcd(Rows, TallyLayout::usual_run);
    source.sync();
    PLEAT_NO_UNROLL
    for (int top = 0; top < Rows; top += run, origin[0] += run)
      tally.template take<run, Columns, Threads>(stage, top, real, c, origin, thread);
  }
};

}  // namespace pleat::detail
