// Gates a staged slab and takes a norm's sums of it, so the backward pass need not read the result again for either.
#pragma once

#include "carried_tallies.hpp"
#include "norm_sums.hpp"

namespace pleat::detail {

// For a warpgroup's Slabs by N results, in chunks of Columns. It loads all their x when it is made, before the
// products, since loads that start later wait behind the stores and the next tile's operands.
template <class T, int Slabs, int N, int Columns, class Gate, class IsReal>
class CarriedNormSums {
  using Sums = NormSums<T, Columns, 8>;
  using Piece = CarriedTallies::Run::Piece;
  static constexpr int chunks = N / Columns;
  static_assert(Slabs == 1 || chunks == 1, "A norm's input would take too many registers.");

 public:
  template <class C>
  PLEAT_DEVICE CarriedNormSums(const CarriedTallies::Run& run, const IsReal& is_real, const Norm<T, Gate>& norm,
                               const C& c, Array<int, 2> origin)
      : run_(run), is_real_(is_real), norm_(norm), image_(run.all().image_of(origin[0])) {
    Window<WarpRows<Columns, 8>, C, 1, 8> rows(c, {origin[0] + top(), origin[1]}, run.lane());
    PLEAT_UNROLL
    for (int i = 0; i < inputs_.size; ++i) {
      inputs_[i] = {rows.load_from(norm.input).vectors};
      rows.template move<int{Slabs == 1}>(Slabs == 1 ? Columns : CarriedTallies::Run::rows);
    }
    PLEAT_UNROLL
    for (int i = 0; i < chunks; ++i) affines_[i] = Sums::affine_of(norm, image_, origin[1] + i * Columns, run.thread());
  }

  [[nodiscard]] PLEAT_DEVICE bool wanted() const { return true; }

  PLEAT_DEVICE void turn_to(int slab) { run_.turn_to(slab, is_real_); }

  template <int Staged, class Stage, class Send, class Sync>
  PLEAT_DEVICE void take(const Stage& stage, int chunk, int first, const Send& send, const Sync& sync) {
    static_assert(Staged == Columns);
    sync_warp();
    auto gradients = Window<typename Sums::Shape, Stage>(stage, {top(), 0}, run_.lane()).load();
    PLEAT_NO_UNROLL
    for (Piece piece = run_.first_piece();; piece = run_.after(piece)) {
      if (piece.image != image_) affines_[0] = Sums::affine_of(norm_, piece.image, first, run_.thread());
      const uint32 counted = (top() < 32 ? piece.counted[0] : piece.counted[1]) >> (top() & 31);
      Sums sums;
      sums.add(norm_.gate, affines_[0], gradients, inputs_[0], run_.thread(),
               [&](int row) { return has_bit(counted, row); });
      if (!run_.is_followed(piece)) send(Registers<T, WarpRows<Columns, 8>, 1, 8>{gradients.vectors});
      carry(piece, sums.total(reinterpret_cast<float*>(stage.data), run_.thread(), sync), chunk, first);
      if (!run_.is_followed(piece)) break;
    }
    drop_first(inputs_);
    drop_first(affines_);
  }

 private:
  [[nodiscard]] PLEAT_DEVICE int top() const { return Sums::top_of(run_.thread()); }

  template <class Item, int Count>
  PLEAT_DEVICE static void drop_first(Array<Item, Count>& queue) {
    PLEAT_UNROLL
    for (int i = 1; i < Count; ++i) queue[i - 1] = queue[i];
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
  int image_;  // Of the run's first row. Any other image loads its own scales and shifts.
  Array<typename Sums::Values, Slabs * chunks> inputs_;
  Array<typename Sums::Affine, chunks> affines_;
};

}  // namespace pleat::detail
