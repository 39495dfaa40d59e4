// How a warpgroup's sums leave, one slab at a time and with no other warpgroup's help.
#pragma once

#include "../atom/wgmma.hpp"
#include "staged_store.hpp"

namespace pleat::detail {

template <class Sums, int N>
class WarpgroupStore {
  static constexpr int rows = 64;
  static constexpr int threads = 128;
  static constexpr int staged_columns = 32;
  static constexpr int rounded_columns = 64;
  using Staged = StagedStore<float, rows, staged_columns, N / staged_columns, threads>;

 public:
  static constexpr int shared_bytes = Staged::shared_bytes;

  PLEAT_DEVICE WarpgroupStore(const Sums& sums, int slab, char* stage, int barrier, int thread)
      : sums_(sums), slab_(slab), stage_(stage), barrier_(barrier), thread_(thread) {}

  template <VectorStores Vectors, class AnyGemm, class Index>
  PLEAT_DEVICE void store(const AnyGemm& gemm, StoreMode mode, Array<Index, 2> origin) const {
    if constexpr (sizeof(typename AnyGemm::C::Element) == 2) {
      if (gemm.epilogue.is_identity()) {
        in_store_mode<Vectors, typename AnyGemm::C>(
            mode, [&]<int Along, int Width>() { store_rounded<Along, Width>(gemm.c, origin); });
        return;
      }
    }
    if constexpr (sizeof(typename AnyGemm::C::Element) != 2 || !same<typename AnyGemm::Epilogue, NoEpilogue>) {
      Staged::template store<Vectors>(gemm, mode, origin, reinterpret_cast<float*>(stage_), thread_, *this);
    }
  }

  template <class Matrix, class Index>
  PLEAT_DEVICE void store_partial_sums(const Matrix& matrix, Array<Index, 2> origin) const {
    Staged::template store_as<1, 4>(matrix, NoEpilogue{}, origin, reinterpret_cast<float*>(stage_), thread_, *this);
  }

  // As StagedStore's source.
  template <class Put>
  PLEAT_DEVICE void deposit(int chunk, const Put& put) const {
    sums_.template visit_chunk<staged_columns>(slab_, chunk, warp(),
                                               [&](int row, int column, const Vector<float, 8>& piece) {
                                                 PLEAT_UNROLL
                                                 for (int v = 0; v < 8; ++v) {
                                                   const auto at = warp_sums_layout<16>().base_index({lane(), v});
                                                   put(row + at[0], column + at[1], piece[v]);
                                                 }
                                               });
  }

  PLEAT_DEVICE void sync() const { sync_group(barrier_, threads); }

 private:
  [[nodiscard]] PLEAT_DEVICE int warp() const { return divide(thread_, 32_c); }
  [[nodiscard]] PLEAT_DEVICE int lane() const { return thread_ & 31; }

  // With no epilogue, sums are rounded first. That halves their bytes in shared memory, and lets stmatrix move them.
  template <int Dimension, int Width, class C, class Index>
  PLEAT_DEVICE void store_rounded(const C& c, Array<Index, 2> origin) const {
    using T = typename C::Element;
    using Own = typename C::View::Index;
    using Shape = StoreShape<rows, rounded_columns, threads, Dimension, Width>;
    constexpr Along contiguous = Dimension == 0 ? Along::row : Along::k;
    const auto stage =
        shared_tensor(reinterpret_cast<T*>(stage_), swizzled_tile<T, rows, rounded_columns, contiguous>());
    const auto line = matrix_lines<8, contiguous>().base_index({lane()});
    const Window<Shape, Plain<decltype(stage)>> staged(stage, {0, 0}, thread_);
    Window<Shape, C, Dimension, Width> output(c, {static_cast<Own>(origin[0]), static_cast<Own>(origin[1])}, thread_);

    PLEAT_NO_UNROLL
    for (int chunk = 0; chunk < N / rounded_columns; ++chunk) {
      sync();
      sums_.template visit_chunk<rounded_columns>(
          slab_, chunk, warp(), [&](int row, int column, const Vector<float, 8>& piece) {
            store_matrices<Dimension == 0>(stage.data + stage.view.offset({row + line[0], column + line[1]}),
                                           convert<T>(piece));
          });
      sync();
      output.store(staged.load());
      output.template move<1>(rounded_columns);
    }
  }

  const Sums& sums_;
  int slab_;
  char* stage_;
  int barrier_;
  int thread_;
};

}  // namespace pleat::detail
