// How a warpgroup's sums leave, one slab at a time and with no other warpgroup's help.
#pragma once

#include "../atom/wgmma.hpp"
#include "../kernel/branch_on.hpp"
#include "column_cache.hpp"
#include "recheck.hpp"
#include "spreading.hpp"
#include "staged_store.hpp"

namespace pleat::detail {

// Gives an epilogue its tensors as a warp holds 16 by Columns sums. `piece(column)` is 16 columns of the residual.
template <int Columns, class Index, class Piece>
struct WarpSumsReader {
  Array<Index, 2> origin;
  int in_cache;  // The place of the origin's column in a ColumnCache.
  Index end;     // Of the result's rows.
  int lane;
  const Piece& piece;

  [[nodiscard]] PLEAT_DEVICE Index rows() const { return end; }
  [[nodiscard]] PLEAT_DEVICE Array<Index, 2> index_of(int value) const {
    const auto at = warp_sums_layout<Columns>().base_index({lane, value});
    return {origin[0] + at[0], origin[1] + at[1]};
  }

  // Of each eight columns, a lane has this one and the next.
  [[nodiscard]] PLEAT_DEVICE int cached_column(int octet) const {
    return in_cache + warp_sums_layout<Columns>().base_index({lane, 0})[1] + 8 * octet;
  }

  template <class View>
  [[nodiscard]] PLEAT_DEVICE auto read(const SharedTensor<float, View>& cached) const {
    Array<float, Columns / 2> values;
    PLEAT_UNROLL
    for (int octet = 0; octet < Columns / 8; ++octet) {
      const auto pair = shared_load<2>(cached.data + cached.view.offset({cached_column(octet)}));
      PLEAT_UNROLL
      for (int v = 0; v < 4; ++v) values[4 * octet + v] = pair[v % 2];
    }
    return values;
  }

  template <class T, class View>
  [[nodiscard]] PLEAT_DEVICE auto read(const Tensor<T, View>& tensor) const {
    using AnyTensor = Tensor<T, View>;
    using Own = typename View::Index;
    constexpr int halves = repeats_down_the_rows<View>() ? 1 : 2;
    const auto loaded =
        Window<Shape<halves>, AnyTensor, 1, 1>(tensor, {static_cast<Own>(origin[0]), static_cast<Own>(origin[1])}, lane)
            .load();
    Array<typename AnyTensor::Element, Columns / 2> values;
    PLEAT_UNROLL
    for (int v = 0; v < values.size; ++v) values[v] = loaded[element_of<halves>(v)];
    return values;
  }

  template <class AnyTensor>
  PLEAT_DEVICE void write(const AnyTensor& tensor, const Array<float, Columns / 2>& values) const {
    Registers<float, Shape<2>> all{};
    PLEAT_UNROLL
    for (int v = 0; v < values.size; ++v) all.set(element_of<2>(v), values[v]);
    store_within(tensor, end, origin, lane, all);
  }

  template <class T>
  [[nodiscard]] PLEAT_DEVICE Vector<T, Columns / 2> read_like_output(const T* /*data*/) const {
    Vector<T, Columns / 2> values{};
    PLEAT_UNROLL
    for (int i = 0; i < Columns / 16; ++i) values.set_piece(i, piece(16 * i));
    return values;
  }

 private:
  // A window on the same places, in one or both halves of the rows, and which of its elements each value is.
  template <int Halves>
  using Shape = CopyShape<Extents<8 * Halves, Columns>, Extents<1, 2>, decltype(lanes_along<1, 4, 32>())>;

  template <int Halves>
  PLEAT_DEVICE static int element_of(int value) {
    const auto at = warp_sums_layout<Columns>().base_index({0, value});
    return at[0] / 8 % Halves * Shape<Halves>::pitch(0) + at[1] / 8 * 2 + at[1] % 2;
  }
};

template <class Sums, int N, int Slabs = 1>
class WarpgroupStore {
  static constexpr int rows = 64;
  static constexpr int threads = 128;
  // Sums leave their registers a portion at a time. Once rounded, two portions fit the stage.
  static constexpr int portion = lesser(N, 32);
  using Staged = StagedStore<float, rows, portion, N / portion, threads>;

 public:
  static constexpr int shared_bytes = Staged::shared_bytes;

  PLEAT_DEVICE WarpgroupStore(const Sums& sums, int slab, char* stage, int barrier, int thread)
      : sums_(sums), slab_(slab), stage_(stage), barrier_(barrier), thread_(thread) {}

  template <VectorStores Vectors, class AnyGemm, class Index, class Tally>
  PLEAT_DEVICE void store(const AnyGemm& gemm, StoreMode mode, Array<Index, 2> origin, const Tally& tally) const {
    if constexpr (spreads<typename AnyGemm::Epilogue>) {
      store_rounded<0, AnyGemm::Epilogue::cells>(gemm.c, gemm.epilogue, origin);
    } else if constexpr (sizeof(typename AnyGemm::C::Element) == 2) {
      in_store_mode<Vectors, typename AnyGemm::C>(mode, [&]<int Along, int Width>() PLEAT_INLINED {
        // An epilogue slows a store of vectors even where it is skipped, so that has a loop without one.
        if constexpr (Width > 1 && requires { gemm.epilogue.residual; }) {
          if (gemm.epilogue.is_identity() && !tally.wanted())
            return store_rounded<Along, Width>(gemm.c, NoEpilogue{}, origin);
        }
        store_rounded<Along, Width>(gemm.c, gemm.epilogue, origin, tally);
      });
    } else {
      Staged::template store<Vectors>(gemm, mode, origin, reinterpret_cast<float*>(stage_), thread_, *this, tally);
    }
  }

  template <int Contiguous = 1, class Matrix, class Index, class Epilogue = NoEpilogue>
  PLEAT_DEVICE void store_partial_sums(const Matrix& matrix, Array<Index, 2> origin,
                                       const Epilogue& epilogue = {}) const {
    Staged::template store_as<Contiguous, 4>(matrix, epilogue, origin, reinterpret_cast<float*>(stage_), thread_,
                                             *this);
  }

  // As StagedStore's source.
  template <class Put>
  PLEAT_DEVICE void deposit(int chunk, const Put& put) const {
    const auto sums = portion_at(chunk);
    PLEAT_UNROLL
    for (int v = 0; v < sums.size; ++v) {
      const auto at = warp_sums_layout<portion>().base_index({lane(), v});
      put(warp_row() + at[0], at[1], sums[v]);
    }
  }

  PLEAT_DEVICE void sync() const { sync_group(barrier_, threads); }

 private:
  [[nodiscard]] PLEAT_DEVICE int warp_row() const { return 16 * divide(thread_, 32_c); }
  [[nodiscard]] PLEAT_DEVICE int lane() const { return thread_ & 31; }

  // Calls use(first column, sums) for each portion of the slab's piece with this number.
  template <int Columns, class Use>
  PLEAT_DEVICE void each_portion(int number, const Use& use) const {
    constexpr int pieces = N / Columns;
    branch_on<Slabs * pieces>(slab_ * pieces + number, [&]<int Piece>() PLEAT_INLINED {
      PLEAT_UNROLL
      for (int column = 0; column < Columns; column += portion)
        use(column, sums_.template portion<portion>(Piece / pieces, (Piece % pieces * Columns + column) / portion));
    });
  }

  [[nodiscard]] PLEAT_DEVICE auto portion_at(int number) const {
    Array<float, portion / 2> sums;
    each_portion<portion>(number, [&](int /*column*/, const auto& own) { sums = own; });
    return sums;
  }

  // Runs the epilogue on the portion with this number, and gives the results to `round`.
  template <class Epilogue, class Cache, class Reader, class Round>
  PLEAT_DEVICE void apply(const Epilogue& epilogue, const Cache& cache, int number, const Reader& reader,
                          const Round& round) const {
    if constexpr (Cache::folds) {
      Array<Array<MultiplyAdd, 2>, portion / 8> folded;
      PLEAT_UNROLL
      for (int octet = 0; octet < folded.size; ++octet) folded[octet] = cache.folded(reader.cached_column(octet));
      // The sums must be moved out of their own registers anyway, and a multiply-add does that at no cost.
      Array<float, portion / 2> sums;
      each_portion<portion>(number, [&](int /*column*/, const auto& own) PLEAT_INLINED {
        PLEAT_UNROLL
        for (int v = 0; v < sums.size; ++v)
          sums[v] = own[v] * folded[v / 4][v % 2].factor + folded[v / 4][v % 2].addend;
      });
      epilogue.finish(sums, reader, round);
    } else {
      auto sums = portion_at(number);
      cache.serve(epilogue).apply(sums, reader);
      round(sums);
    }
  }

  // The epilogue runs where the sums are, and they are rounded before they are staged. That halves their bytes, and
  // lets stmatrix move them. A residual comes in by the same way.
  template <int Dimension, int Width, class C, class Epilogue, class Index, class Tally = NoTallies>
  PLEAT_DEVICE void store_rounded(const C& c, const Epilogue& epilogue, Array<Index, 2> origin,
                                  const Tally& tally = {}) const {
    using T = typename C::Element;
    using Own = typename C::View::Index;
    // Vectors along a row should fill its lines of the cache. Other stores would only take more registers.
    constexpr int chunk_columns = N % 64 == 0 && Dimension == 1 && Width > 1 ? 64 : portion;
    using Shape = Choose<spreads<Epilogue>, SpreadShape<rows, chunk_columns, Width>,
                         StoreShape<rows, chunk_columns, threads, Dimension, Width>>;
    const int storer = spreads<Epilogue> ? spreader_of(thread_).pair : thread_;
    constexpr bool transposes = Dimension == 0;
    constexpr Along contiguous = transposes ? Along::row : Along::k;
    const auto stage = shared_tensor(reinterpret_cast<T*>(stage_), swizzled_tile<T, rows, chunk_columns, contiguous>());
    const auto line = matrix_lines<8, contiguous>().base_index({lane()});
    const Window<Shape, Plain<decltype(stage)>> staged(stage, {0, 0}, storer);
    Window<Shape, C, Dimension, Width> output(c, {static_cast<Own>(origin[0]), static_cast<Own>(origin[1])}, storer);

    const auto place = [&](int column) {
      return stage.data + stage.view.offset({warp_row() + line[0], column + line[1]});
    };
    const auto put = [&](int column, const Array<float, portion / 2>& sums) PLEAT_INLINED {
      PLEAT_UNROLL
      for (int further = 0; further < portion; further += 16) {
        Vector<float, 8> piece{};
        PLEAT_UNROLL
        for (int v = 0; v < 8; ++v) piece.set(v, sums[further / 2 + v]);
        store_matrices<transposes>(place(column + further), convert<T>(piece));
      }
    };

    const T* residual = nullptr;
    if constexpr (requires { epilogue.residual; }) residual = epilogue.residual;
    // Loads queue behind stores, so a chunk's start before the last chunk's stores do. Scalars take too many registers.
    constexpr bool ahead = Dimension == 1 && Width > 1;
    typename Plain<decltype(output)>::Values residuals{};
    if (residual != nullptr) {
      if constexpr (ahead) residuals = output.load_from(residual);
      warm_cache<chunk_columns>(output, residual);
    }
    constexpr int tile_bytes = rows * chunk_columns * sizeof(T);
    using Cache = ColumnCache<Epilogue, threads, chunk_columns, shared_bytes - tile_bytes>;
    Cache cache(stage_ + tile_bytes, thread_);
    const bool caches = !is_identity_but_for_recheck(epilogue);
    if (caches) cache.fetch(epilogue, origin[1]);
    [[maybe_unused]] const uint32 real = tally.template real_rows<rows>(c.view, origin[0], thread_);

    PLEAT_NO_UNROLL
    for (int chunk = 0; chunk < N; chunk += chunk_columns) {
      const bool last = chunk + chunk_columns == N;
      if (residual != nullptr) staged.store(ahead ? residuals : output.load_from(residual));  // Where it last read.
      if (ahead && residual != nullptr && !last) {
        auto next = output;
        next.template move<1>(chunk_columns);
        residuals = next.load_from(residual);
      }
      const int in_cache = chunk & (Cache::columns - 1);
      if (caches && in_cache == 0) {
        cache.deposit(epilogue);
        if (chunk + Cache::columns < N) cache.fetch(epilogue, origin[1] + chunk + Cache::columns);
      }
      sync();
      if (epilogue.is_identity()) {
        each_portion<chunk_columns>(divide(chunk, Constant<chunk_columns>{}), put);
      } else {
        PLEAT_NO_UNROLL
        for (int column = 0; column < chunk_columns; column += portion) {
          const auto piece = [&](int further) { return load_matrices<transposes>(place(column + further)); };
          const WarpSumsReader<portion, Index, Plain<decltype(piece)>> reader{
              {origin[0] + warp_row(), origin[1] + chunk + column},
              in_cache + column,
              c.view.lengths()[0],
              lane(),
              piece};
          apply(epilogue, cache, divide(chunk + column, Constant<portion>{}), reader,
                [&](const auto& sums) PLEAT_INLINED { put(column, sums); });
        }
      }
      sync();
      if constexpr (spreads<Epilogue>) {
        epilogue.store(output, staged.load(), spreader_of(thread_).line);
      } else {
        output.store(staged.load());
      }
      if constexpr (!same<Tally, NoTallies>) {
        if (tally.wanted()) {
          tally.template take<rows, chunk_columns, threads>(stage, 0, real, c,
                                                            Array<Index, 2>{origin[0], origin[1] + chunk}, thread_);
          sync();  // The next residual comes in before the next barrier.
        }
      }
      output.template move<1>(chunk_columns);
    }
  }

  // So that only the first chunk waits for memory.
  template <int Columns, class Output, class T>
  PLEAT_DEVICE static void warm_cache(Output output, const T* residual) {
    PLEAT_NO_UNROLL
    for (int chunk = Columns; chunk < N; chunk += Columns) {
      output.template move<1>(Columns);
      output.prefetch_from(residual);
    }
  }

  const Sums& sums_;
  int slab_;
  char* stage_;
  int barrier_;
  int thread_;
};

}  // namespace pleat::detail
