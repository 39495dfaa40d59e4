// Gates a staged slab and takes a norm's sums of it, so the backward pass need not read the result again for either.
#pragma once

#include "carried_tallies.hpp"
#include "norm_sums.hpp"

namespace pleat::detail {

// For a warpgroup's Slabs by N results, in chunks of Columns. It loads all their x when it is made, before the
// products, since loads that start later wait behind the stores and the next tile's operands.
template <class T, int Slabs, int N, int Columns, class Gate, class IsReal>
class CarriedNormSums {
  using Sums = NormSums<T, Columns>;
  using Piece = CarriedTallies::Run::Piece;
  static constexpr int chunks = N / Columns;
  static_assert(Slabs == 1 || chunks == 1, "A norm's input would take too many registers.");

 public:
  template <class C>
  PLEAT_DEVICE CarriedNormSums(const CarriedTallies::Run& run, const IsReal& is_real, const Norm<T, Gate>& norm,
                               const C& c, Array<int, 2> origin)
      : run_(run), is_real_(is_real), norm_(norm) {
    const int thread = this->thread();
    Window<WarpRows<Columns, 8>, C, 1, 8> rows(c, {origin[0] + Sums::top_of(thread), origin[1]}, thread & 31);
    PLEAT_UNROLL
    for (int i = 0; i < inputs_.size; ++i) {
      inputs_[i] = {rows.load_from(norm.input).vectors};
      rows.template move<int{Slabs == 1}>(Slabs == 1 ? Columns : CarriedTallies::Run::rows);
    }
  }

  [[nodiscard]] PLEAT_DEVICE bool wanted() const { return true; }

  PLEAT_DEVICE void turn_to(int slab) { run_.turn_to(slab, is_real_); }

  template <int Staged, class Stage, class Send, class Sync>
  PLEAT_DEVICE void take(const Stage& stage, int chunk, int first, const Send& send, const Sync& sync) {
    static_assert(Staged == Columns);
    const int thread = this->thread();
    sync_warp();
    auto gradients = Window<typename Sums::Shape, Stage>(stage, {Sums::top_of(thread), 0}, thread & 31).load();
    PLEAT_NO_UNROLL
    for (Piece piece = run_.first_piece();; piece = run_.after(piece)) {
      hold_numbers(piece.image, first - chunk, sync);
      const uint32 counted =
          (Sums::top_of(thread) < 32 ? piece.counted[0] : piece.counted[1]) >> (Sums::top_of(thread) & 31);
      Sums sums;
      sums.add(norm_.gate, numbers(chunk), gradients, inputs_[0], thread,
               [&](int row) { return has_bit(counted, row); });
      if (!run_.is_followed(piece)) send(Registers<T, WarpRows<Columns, 8>, 1, 8>{gradients.vectors});
      carry(piece, sums.total(reinterpret_cast<float*>(stage.data), this->thread(), sync), chunk, first);
      if (!run_.is_followed(piece)) break;
    }
    PLEAT_UNROLL
    for (int i = 1; i < inputs_.size; ++i) inputs_[i - 1] = inputs_[i];
  }

 private:
  // What follows from it is worked out anew, since no register is left to keep that.
  [[nodiscard]] PLEAT_DEVICE int thread() const { return known_from_here(run_.thread()) & (Sums::threads - 1); }

  // The run's scales and shifts lie after its tallies, and mostly stay for all tiles. The line of zeros says whose they
  // are, since nothing else here reads it.
  template <class Sync>
  PLEAT_DEVICE void hold_numbers(int image, int first, const Sync& sync) const {
    int* const held = reinterpret_cast<int*>(run_.zeros());
    const int wanted = 1 + norm_.scale.view.offset({image, first});
    if (shared_load<1>(held)[0] == wanted) return;
    const int column = thread();
    const Window<ThreadShape<Extents<1, 1>>, decltype(norm_.scale)> own(norm_.scale, {image, first + column}, 0);
    const Array<float, 2> pair{own.load()[0], own.load_from(norm_.shift)[0]};
    sync();
    if (column < N) shared_store(run_.place_of(N + column), bit_cast<Vector<float, 2>>(pair));
    if (column == 0) shared_store(held, bit_cast<Vector<int, 1>>(wanted));
    sync();
  }

  [[nodiscard]] PLEAT_DEVICE typename Sums::Numbers numbers(int chunk) const {
    Array<Vector<float, 4>, 4> pairs;
    PLEAT_UNROLL
    for (int i = 0; i < pairs.size; ++i)
      pairs[i] = shared_load<4>(run_.place_of(N + chunk + Sums::first_of(thread())[1] + 2 * i));
    return bit_cast<typename Sums::Numbers>(pairs);
  }

  PLEAT_DEVICE void carry(const Piece& piece, typename Sums::Total total, int chunk, int first) const {
    if (total.which > 1) return;
    float* const carried = run_.place_of(chunk + total.column, total.which);
    if (piece.before > 0) total.sum += shared_load<1>(carried)[0];
    shared_store(carried, bit_cast<Vector<float, 1>>(total.sum));
    if (piece.slot >= 0) Sums::store(run_.all(), run_.part(), piece.slot, first, total, piece.before + piece.count);
  }

  CarriedTallies::Run run_;
  IsReal is_real_;
  const Norm<T, Gate>& norm_;
  Array<typename Sums::Values, Slabs * chunks> inputs_;
};

}  // namespace pleat::detail
