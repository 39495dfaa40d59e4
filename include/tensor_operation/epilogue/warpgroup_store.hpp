// How a warpgroup's sums leave, one slab at a time and with no other warpgroup's help.
//
// Only two or three warps share a scheduler here, so each branch and each barrier costs its whole latency.
#pragma once

#include "../kernel/branch_on.hpp"
#include "carried_moments.hpp"
#include "carried_norm_sums.hpp"
#include "recheck.hpp"
#include "spreading.hpp"
#include "warp_sums_reader.hpp"

namespace pleat::detail {

// Results of 16 bits are rounded before they are staged, and only their epilogue is named here.
template <class Sums, int N, int Slabs = 1, class RoundedEpilogue = NoEpilogue>
class WarpgroupStore {
  static constexpr int rows = 64;
  static constexpr int threads = 128;
  // Sums leave their registers a portion at a time. Once rounded, two portions fit the stage.
  static constexpr int portion = lesser(N, 32);
  static constexpr int rounded_bytes = rows * 2 * portion * 2;
  using Staged = StagedStore<float, rows, portion, N / portion, threads>;
  using Cache = ColumnCache<RoundedEpilogue, N, threads>;

 public:
  // The columns that are staged at once, where vectors lie along them.
  static constexpr int vector_chunk = N % 64 == 0 ? 64 : portion;
  static constexpr int shared_bytes = greater(Staged::shared_bytes, rounded_bytes + Cache::shared_bytes);

  PLEAT_DEVICE WarpgroupStore(const Sums& sums, char* stage, int barrier, int thread)
      : sums_(sums), stage_(stage), barrier_(barrier), thread_(thread) {}

  // Calls multiply(), and meanwhile fetches what the epilogue will read. `same_columns` are those of the last call.
  template <VectorStores Vectors, class AnyGemm, class Index, class Multiply>
  PLEAT_INLINED PLEAT_DEVICE void fetch_during(const AnyGemm& gemm, Array<Index, 2> origin, bool same_columns,
                                               const Multiply& multiply) const {
    if constexpr (requires { gemm.epilogue.residual; }) {
      constexpr int along = Vectors == VectorStores::along_n || Vectors == VectorStores::any ? 1 : 0;
      if (gemm.epilogue.residual != nullptr) warm_cache<along>(gemm.c, gemm.epilogue.residual, origin);
    }
    if constexpr (Cache::shared_bytes > 0) {
      typename Cache::Fetched fetched{};
      if (!same_columns) fetched = cache().fetch(gemm.epilogue, origin[1]);
      multiply();
      if (same_columns) return;
      sync();
      cache().deposit(gemm.epilogue, fetched);
      sync();
    } else {
      multiply();
    }
  }

  // After a short product, the memory would idle during a norm's sums. So the next tile's reads start before them.
  template <class AnyGemm, class Index>
  PLEAT_DEVICE void warm_cache_for_a_norm(const AnyGemm& gemm, Array<Index, 2> origin) const {
    warm_cache<1>(gemm.c, gemm.epilogue.norm.input, origin);
    if (gemm.epilogue.residual != nullptr) warm_cache<1>(gemm.c, gemm.epilogue.residual, origin);
  }

  template <VectorStores Vectors, class AnyGemm, class Index, class Tally>
  PLEAT_DEVICE void store(const AnyGemm& gemm, StoreMode mode, Array<Index, 2> origin, Tally tally) const {
    if constexpr (spreads<typename AnyGemm::Epilogue>) {
      store_rounded<0, AnyGemm::Epilogue::cells>(gemm.c, gemm.epilogue, origin);
    } else if constexpr (has_norm<typename AnyGemm::Epilogue>) {
      store_rounded<1, 8, true>(gemm.c, gemm.epilogue, origin, tally);
    } else if constexpr (sizeof(typename AnyGemm::C::Element) == 2) {
      in_store_mode<Vectors, typename AnyGemm::C>(mode, [&]<int Along, int Width>() PLEAT_INLINED {
        // An epilogue slows a store of vectors even where it is skipped, so that has a loop without one.
        if constexpr (Width > 1 && requires { gemm.epilogue.residual; }) {
          if (gemm.epilogue.is_identity() && !tally.wanted())
            return store_rounded<Along, Width>(gemm.c, NoEpilogue{}, origin);
          if constexpr (is_carried<Tally> && Along == 1) {
            if (gemm.epilogue.is_identity())
              return store_rounded<Along, Width, true>(gemm.c, NoEpilogue{}, origin, tally);
          }
        }
        if constexpr (is_carried<Tally> && (Along == 0 || Width == 1)) {  // See may_carry_tallies().
          store_rounded<Along, Width>(gemm.c, gemm.epilogue, origin);
        } else {
          store_rounded<Along, Width>(gemm.c, gemm.epilogue, origin, tally);
        }
      });
    } else {
      PLEAT_NO_UNROLL
      for (int slab = 0; slab < Slabs; ++slab, origin[0] += rows)
        Staged::template store<Vectors>(gemm, mode, origin, unrounded(), thread_, Slab{*this, slab}, tally);
    }
  }

  // Straight from the registers, into rows of fp32. Four lanes fill a sector.
  template <class Matrix, class Index>
  PLEAT_DEVICE void store_unstaged(const Matrix& matrix, Array<Index, 2> origin) const {
    using Shape = CopyShape<Extents<16, N>, Extents<1, 2>, decltype(lanes_along<1, 4, 32>())>;
    Window<Shape, Matrix> output(matrix, {static_cast<int>(origin[0]) + warp_row(), static_cast<int>(origin[1])},
                                 lane());
    PLEAT_UNROLL
    for (int slab = 0; slab < Slabs; ++slab, output.template move<0>(rows)) {
      const auto sums = sums_.template portion<N>(slab, 0);
      Registers<float, Shape, 1, 2> values{};
      PLEAT_UNROLL
      for (int v = 0; v < sums.size; ++v) {
        const auto at = warp_sums_layout<N>().base_index({0, v});
        values.set(at[0] / 8 * Shape::pitch(0) + at[1] / 8 * 2 + at[1] % 8, sums[v]);
      }
      output.store(values);
    }
  }

  template <int Contiguous, class Matrix, class Index, class Epilogue = NoEpilogue>
  PLEAT_DEVICE void store_partial_sums(const Matrix& matrix, Array<Index, 2> origin,
                                       const Epilogue& epilogue = {}) const {
    PLEAT_NO_UNROLL
    for (int slab = 0; slab < Slabs; ++slab, origin[0] += rows)
      Staged::template store_as<Contiguous, 4>(matrix, epilogue, origin, unrounded(), thread_, Slab{*this, slab});
  }

 private:
  // As StagedStore's source.
  struct Slab {
    const WarpgroupStore& store;
    int number;

    template <class Put>
    PLEAT_DEVICE void deposit(int chunk, const Put& put) const {
      const auto sums = store.template piece_at<portion>(number, chunk * portion);
      PLEAT_UNROLL
      for (int v = 0; v < sums.size; ++v) {
        const auto at = warp_sums_layout<portion>().base_index({store.lane(), v});
        put(store.warp_row() + at[0], at[1], sums[v]);
      }
    }

    PLEAT_DEVICE void sync() const { store.sync(); }
  };

  [[nodiscard]] PLEAT_DEVICE int warp_row() const { return 16 * divide(thread_, 32_c); }
  [[nodiscard]] PLEAT_DEVICE int lane() const { return thread_ & 31; }
  [[nodiscard]] PLEAT_DEVICE float* unrounded() const { return reinterpret_cast<float*>(stage_); }
  [[nodiscard]] PLEAT_DEVICE Cache cache() const { return {stage_ + rounded_bytes, thread_}; }
  PLEAT_DEVICE void sync() const { sync_group(barrier_, threads); }

  // Calls use(sums) with so many of a slab's columns.
  template <int Columns, class Use>
  PLEAT_DEVICE void with_piece(int slab, int column, const Use& use) const {
    constexpr int pieces = N / Columns;
    branch_on<Slabs * pieces>(slab * pieces + divide(column, Constant<Columns>{}), [&]<int Piece>() PLEAT_INLINED {
      use(sums_.template portion<Columns>(Piece / pieces, Piece % pieces));
    });
  }

  template <int Columns>
  [[nodiscard]] PLEAT_DEVICE auto piece_at(int slab, int column) const {
    Array<float, Columns / 2> sums;
    with_piece<Columns>(slab, column, [&](const auto& own) PLEAT_INLINED { sums = own; });
    return sums;
  }

  // Runs the epilogue on a piece, and gives the results to `round`.
  template <int Columns, class Epilogue, class Reader, class Round>
  PLEAT_DEVICE void apply(const Epilogue& epilogue, int slab, int column, const Reader& reader,
                          const Round& round) const {
    if constexpr (same<Epilogue, NoEpilogue> || spreads<Epilogue>) {
      with_piece<Columns>(slab, column, round);
    } else if constexpr (Cache::folds) {
      Array<Array<MultiplyAdd, 2>, Columns / 8> folded;
      PLEAT_UNROLL
      for (int octet = 0; octet < folded.size; ++octet) folded[octet] = cache().folded(reader.cached_column(octet));
      // The sums must be moved out of their own registers anyway, and a multiply-add does that at no cost.
      Array<float, Columns / 2> sums;
      with_piece<Columns>(slab, column, [&](const auto& own) PLEAT_INLINED {
        PLEAT_UNROLL
        for (int v = 0; v < sums.size; ++v)
          sums[v] = own[v] * folded[v / 4][v % 2].factor + folded[v / 4][v % 2].addend;
      });
      epilogue.finish(sums, reader, round);
    } else {
      auto sums = piece_at<Columns>(slab, column);
      cache().serve(epilogue).apply(sums, reader);
      round(sums);
    }
  }

  // The epilogue runs where the sums are, and they are rounded before they are staged. That halves their bytes, and
  // lets stmatrix move them. A residual comes in by the same way.
  template <int Dimension, int Width, bool AlwaysTallies = false, class C, class Epilogue, class Index,
            class Tally = NoTallies>
  PLEAT_DEVICE void store_rounded(const C& c, const Epilogue& epilogue, Array<Index, 2> origin,
                                  Tally tally = {}) const {
    using T = typename C::Element;
    using Own = typename C::View::Index;
    // With vectors along the rows, a warp stores its own and waits for no other. They should fill their lines of the
    // cache. Other stores would only take more registers.
    constexpr bool by_warps = Dimension == 1;
    constexpr bool in_lines = by_warps && Width > 1;
    constexpr int columns = in_lines ? vector_chunk : portion;
    using Shape =
        Choose<spreads<Epilogue>, SpreadShape<rows, columns, Width>,
               Choose<by_warps, WarpRows<columns, Width>, StoreShape<rows, columns, threads, Dimension, Width>>>;
    const int storer = spreads<Epilogue> ? spreader_of(thread_).pair : by_warps ? lane() : thread_;
    const int top = by_warps ? warp_row() : 0;
    const auto sync_storers = [&] { by_warps ? sync_warp() : sync(); };
    constexpr bool transposes = Dimension == 0;
    constexpr Along contiguous = transposes ? Along::row : Along::k;
    const auto stage = shared_tensor(reinterpret_cast<T*>(stage_), swizzled_tile<T, rows, columns, contiguous>());
    const auto line = matrix_lines<8, contiguous>().base_index({lane()});
    const Window<Shape, Plain<decltype(stage)>> staged(stage, {top, 0}, storer);
    Window<Shape, C, Dimension, Width> output(c, {static_cast<Own>(origin[0] + top), static_cast<Own>(origin[1])},
                                              storer);

    const auto place = [&](int column) {
      return stage.data + stage.view.offset({warp_row() + line[0], column + line[1]});
    };
    const auto piece = [&](int column) { return load_matrices<transposes>(place(column)); };
    const auto put = [&](const Array<float, columns / 2>& sums) PLEAT_INLINED {
      PLEAT_UNROLL
      for (int column = 0; column < columns; column += 16) {
        Vector<float, 8> some{};
        PLEAT_UNROLL
        for (int v = 0; v < 8; ++v) some.set(v, sums[column / 2 + v]);
        const Vector<T, 8> rounded = convert<T>(some);
        if constexpr (Sums::has_stmatrix) {
          store_matrices<transposes>(place(column), rounded);
        } else {
          constexpr int width = transposes ? 1 : 2;
          PLEAT_UNROLL
          for (int v = 0; v < 8; v += width) {
            const auto at = warp_sums_layout<16>().base_index({lane(), v});
            shared_store(stage.data + stage.view.offset({warp_row() + at[0], column + at[1]}),
                         rounded.template piece<width>(v / width));
          }
        }
      }
    };

    const T* residual = nullptr;
    if constexpr (requires { epilogue.residual; }) residual = epilogue.residual;
    const int end = static_cast<int>(lesser<Index>(c.view.lengths()[1] - origin[1], N));

    PLEAT_NO_UNROLL
    for (int slab = 0;;) {
      // Loads queue behind stores, so a chunk's start before the last chunk's stores do. Scalars take too many
      // registers.
      typename Plain<decltype(output)>::Values residuals{};
      if (in_lines && residual != nullptr) residuals = output.load_from(residual);
      const bool tallies = AlwaysTallies || tally.wanted();
      [[maybe_unused]] uint32 real = 0;
      if constexpr (!is_carried<Tally>) real = tally.template real_rows<rows>(c.view, origin[0], thread_);
      int chunk = 0;
      // The compiler would not see that a lone chunk is the last, and so would keep its residual's registers.
      PLEAT_NO_UNROLL
      for (; chunk < end && (columns < N || chunk == 0); chunk += columns, output.template move<1>(columns)) {
        if (residual != nullptr) {
          staged.store(in_lines ? residuals : output.load_from(residual));  // Where it last read.
          if (in_lines && chunk + columns < N) {
            auto next = output;
            next.template move<1>(columns);
            residuals = next.load_from(residual);
          }
        }
        sync_storers();
        const WarpSumsReader<columns, Index, Plain<decltype(piece)>> reader{
            {origin[0] + warp_row(), origin[1] + chunk}, chunk, c.view.lengths()[0], lane(), piece};
        if (Width == 1 && epilogue.is_identity()) {
          if constexpr (Width == 1) with_piece<columns>(slab, chunk, put);
        } else {
          apply<columns>(epilogue, slab, chunk, reader, put);
        }
        const auto send = [&](const auto&... changed) PLEAT_INLINED {
          if constexpr (sizeof...(changed) > 0) {
            output.store(changed...);
          } else if constexpr (spreads<Epilogue>) {
            epilogue.store(output, staged.load(), spreader_of(thread_).line);
          } else {
            output.store(staged.load());
          }
        };
        if (!tallies) {
          sync_storers();
          send();
        } else if constexpr (is_carried<Tally>) {
          tally.template take<columns>(stage, chunk, static_cast<int>(origin[1] + chunk), send, [&] { sync(); });
        } else if constexpr (!same<Tally, NoTallies>) {
          sync();
          send();
          const Array<Index, 2> corner{origin[0], origin[1] + chunk};
          tally.template take<rows, columns, threads>(stage, 0, real, c, corner, thread_);
          sync();
        }
      }
      origin[0] += rows;
      if (++slab == Slabs || origin[0] >= c.view.lengths()[0]) break;
      output.template move<1>(-chunk);
      output.template move<0>(rows);
      if constexpr (is_carried<Tally>) tally.turn_to(slab);
    }
  }

  // Asks for one element in each line of the cache, if those lie along this dimension.
  template <int Dimension, class C, class T, class Index>
  PLEAT_DEVICE void warm_cache(const C& c, const T* residual, Array<Index, 2> origin) const {
    using Own = typename C::View::Index;
    constexpr int line = 128 / sizeof(T);
    constexpr int down = lesser(Slabs, 2) * rows / (Dimension == 0 ? line : 1);
    constexpr int step = threads / down * (Dimension == 1 ? line : 1);
    auto at = lanes_along<0, down, threads>().base_index({thread_});
    at[Dimension] *= line;
    Window<ThreadShape<Extents<1, 1>>, C> element(
        c, {static_cast<Own>(origin[0] + at[0]), static_cast<Own>(origin[1] + at[1])}, 0);
    PLEAT_UNROLL
    for (int column = 0; column < N; column += step) {
      if (column + at[1] < N) element.prefetch_from(residual);
      element.template move<1>(step);
    }
  }

  const Sums& sums_;
  char* stage_;
  int barrier_;
  int thread_;
};

}  // namespace pleat::detail
