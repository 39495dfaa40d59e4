// The step that gates a result in place and takes a norm's sums, where the kernel that made it did not. Host only.
#pragma once

#include "../epilogue/norm_sums.hpp"
#include "moments.hpp"

namespace pleat::detail {
inline namespace PLEAT_BACK_END {

// The result is a matrix (pixel, c). A block takes a piece of an image in some of the columns.
template <class Result, class AnyNorm>
class TallyNormSums {
  using T = typename Result::Element;
  using Index = typename Result::View::Index;
  using Sums = NormSums<T, TallyLayout::reread_columns>;

 public:
  static constexpr int threads = Sums::threads;
  static constexpr int shared_bytes = Sums::shared_bytes;
  static constexpr bool starts_early = true;

  TallyNormSums(const Result& result, const AnyNorm& norm, const TallyLayout& layout)
      : result_(result),
        norm_(norm),
        tallies_(layout),
        pieces_(result.view.lengths(), layout),
        has_vectors_(best_store_mode<T>(analyse(result.view)) == StoreMode::vectors_along_n) {}

  [[nodiscard]] int blocks() const { return pieces_.count(); }

  static void bind(TallyNormSums& kernel, const Pointers& pointers) {
    point(kernel.result_.data, pointers.result);
    point(kernel.tallies_.data, pointers.tallies);
    kernel.norm_.bind(pointers);
    if (alignments_of(pointers).result < 16) kernel.has_vectors_ = false;
  }

  PLEAT_DEVICE void operator()(char* shared) const {
    release_next_kernel();
    await_previous_kernel();
    const auto piece = pieces_[block_index()];
    const int thread = thread_index();
    const Window<ThreadShape<Extents<1, 8>>, decltype(norm_.scale)> line(
        norm_.scale, {piece.image, piece.column + Sums::first_of(thread)[1]}, 0);
    const auto scales = line.load(), shifts = line.load_from(norm_.shift);
    typename Sums::Numbers numbers;
    PLEAT_UNROLL
    for (int i = 0; i < numbers.size; ++i) numbers[i] = {scales[i], shifts[i]};
    // The rows after the piece are another block's.
    const auto own = result_.seen_as(result_.view.template slice<"pixel">(0_c, piece.begin + piece.rows));
    Sums sums;
    PLEAT_NO_UNROLL
    for (Index top = Sums::top_of(thread); top < piece.rows; top += 64) {
      const Array<Index, 2> origin{piece.begin + top, piece.column};
      typename Sums::Values gradients, inputs;
      with_window(own, origin, [&](const auto& window) PLEAT_INLINED {
        gradients = in_vectors(window.load());
        inputs = in_vectors(window.load_from(norm_.input));
      });
      sums.add(norm_.gate, numbers, gradients, inputs, thread, [&](int row) { return top + row < piece.rows; });
      with_window(own, origin, [&](const auto& window) PLEAT_INLINED { window.store(gradients); });
    }
    Sums::store(tallies_, 0, tallies_.first_slot_of(piece.image) + piece.number, piece.column,
                sums.total(reinterpret_cast<float*>(shared), thread, [] { sync_block(); }),
                static_cast<float>(greater<Index>(piece.rows, 0)));
  }

 private:
  template <class Matrix, class Use>
  PLEAT_DEVICE void with_window(const Matrix& matrix, Array<Index, 2> origin, const Use& use) const {
    if (has_vectors_) return use(Window<typename Sums::Shape, Matrix, 1, 8>(matrix, origin, thread_index() & 31));
    use(Window<typename Sums::Shape, Matrix, 1, 1>(matrix, origin, thread_index() & 31));
  }

  template <class Loaded>
  PLEAT_DEVICE static typename Sums::Values in_vectors(const Loaded& loaded) {
    typename Sums::Values values;
    PLEAT_UNROLL
    for (int row = 0; row < values.vector_count; ++row) values.vectors[row] = loaded.template gather<1, 8>(8 * row);
    return values;
  }

  Result result_;
  AnyNorm norm_;
  Tallies<Index> tallies_;
  ResultPieces<Index> pieces_;
  bool has_vectors_;
};

}  // namespace PLEAT_BACK_END
}  // namespace pleat::detail
