// A block takes some rows of A. Its threads stand in a grid over (m, k), each sums its own patches in registers, and a
// tree in shared memory adds those of one row. The order of the sum is fixed, and no step depends on the wave's size.
#pragma once

#include "../../copy/window.hpp"
#include "../../kernel/block_size.hpp"
#include "../../view/gemv.hpp"
#include "schedule.hpp"

namespace pleat::detail {

// Stands for an x of ones, so that the kernel sums A's rows.
struct Ones {};

// Where a kernel that is split leaves its sums: a row for each split. With no data, they go to y.
using GemvPartials = Tensor<float, decltype(packed(dim<"split">(0), dim<"m">(0)))>;

template <class Problem>
class TiledGemv {
  using A = typename Problem::A;
  using Index = typename A::View::Index;
  static constexpr bool along_m =
      static_analysis<typename A::View>.dims[0].step.is(1) && !static_analysis<typename A::View>.dims[1].step.is(1);
  static constexpr int width =
      static_analysis<typename A::View>.vector_width(along_m ? 0 : 1, widest_vector<typename A::Element>);
  static constexpr int rows = GemvPatch::of(width, along_m).rows;
  static constexpr int depth = GemvPatch::of(width, along_m).depth;
  using Row = ThreadShape<Extents<1, rows>>;
  using Sums = Registers<float, Row>;

 public:
  static constexpr int threads = most_block_size;
  static constexpr int shared_bytes = threads * rows * sizeof(float);

  Problem problem;
  GemvPartials partials;

  PLEAT_HOST_DEVICE static constexpr GemvPatch patch() { return GemvPatch::of(width, along_m); }

  PLEAT_HOST_DEVICE constexpr TiledGemv(const Problem& product, GemvSchedule schedule, const GemvPartials& sums = {})
      : problem(product),
        partials(sums),
        block_size_(schedule.threads),
        splits_(schedule.splits),
        row_lanes_(divisor(schedule.row_lanes)),
        depth_lanes_(divisor(schedule.threads / schedule.row_lanes)),
        tiles_(divisor(static_cast<int>(ceil_div(int64{product.a.view.lengths()[0]}, schedule.row_lanes * rows)))) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int block_size() const { return block_size_; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const { return tiles_.value * splits_; }

  PLEAT_DEVICE void operator()(char* shared) const {
    const int split = divide(block_index(), tiles_);
    const int tile = block_index() - split * tiles_.value;
    const Divisor<int> side = along_m ? row_lanes_ : depth_lanes_;
    const int outer = divide(thread_index(), side);
    const int inner = thread_index() - outer * side.value;
    const int depth_lane = along_m ? outer : inner;
    const Index m = (Index{tile} * row_lanes_.value + (along_m ? inner : outer)) * rows;

    Sums sums = multiply(m, (Index{split} * depth_lanes_.value + depth_lane) * depth);
    add_lanes(sums, depth_lane, reinterpret_cast<float*>(shared));
    if (depth_lane != 0) return;
    if (partials.data != nullptr) {
      Window<Row, GemvPartials>(partials, {split, static_cast<int>(m)}, 0).store(sums);
    } else {
      store(sums, m);
    }
  }

 private:
  [[nodiscard]] PLEAT_DEVICE Sums multiply(Index m, Index first) const {
    const Index step = Index{splits_} * depth_lanes_.value * depth;
    Window<ThreadShape<Extents<rows, depth>>, A> a(problem.a, {m, first}, 0);
    Sums sums{};
    PLEAT_NO_UNROLL
    for (Index k = first; k < problem.a.view.lengths()[1]; k += step, a.template move<1>(step)) {
      const auto elements = a.load();
      const auto factors = load_x(k);
      PLEAT_UNROLL
      for (int i = 0; i < rows * depth; ++i) {
        sums.set(i / depth, sums[i / depth] + convert<float>(elements[i]) * convert<float>(factors[i % depth]));
      }
    }
    return sums;
  }

  [[nodiscard]] PLEAT_DEVICE auto load_x([[maybe_unused]] Index k) const {
    using X = typename Problem::X;
    if constexpr (same<X, Ones>) {
      Array<float, depth> ones{};
      for (float& one : ones) one = 1;
      return ones;
    } else {
      return Window<ThreadShape<Extents<depth>>, X>(problem.x, {static_cast<typename X::View::Index>(k)}, 0).load();
    }
  }

  // Leaves each row's total with the first of its lanes. At each level, the upper half hands its sums to the lower.
  PLEAT_DEVICE void add_lanes(Sums& sums, int depth_lane, float* shared) const {
    const auto slots = shared_tensor(shared, packed(dim<"thread">(Constant<threads>{}), dim<"m">(Constant<rows>{})));
    using Slot = Window<Row, Plain<decltype(slots)>>;
    const int apart = along_m ? row_lanes_.value : 1;
    PLEAT_NO_UNROLL
    for (int half = depth_lanes_.value / 2; half > 0; half /= 2) {
      if (depth_lane >= half && depth_lane < 2 * half) Slot(slots, {thread_index(), 0}, 0).store(sums);
      sync_block();
      if (depth_lane >= half) continue;
      const auto others = Slot(slots, {thread_index() + half * apart, 0}, 0).load();
      PLEAT_UNROLL
      for (int i = 0; i < rows; ++i) sums.set(i, sums[i] + others[i]);
    }
  }

  PLEAT_DEVICE void store(const Sums& sums, Index m) const {
    using Y = typename Problem::Y;
    using Column = ThreadShape<Extents<rows>>;
    const Window<Column, Y> y(problem.y, {static_cast<typename Y::View::Index>(m)}, 0);
    const auto old = problem.beta != 0 ? y.load() : typename Window<Column, Y>::Values{};
    Registers<float, Column> results{};
    PLEAT_UNROLL
    for (int i = 0; i < rows; ++i) results.set(i, problem.alpha * sums[i] + problem.beta * convert<float>(old[i]));
    y.store(results);
  }

  int block_size_;
  int splits_;
  Divisor<int> row_lanes_;
  Divisor<int> depth_lanes_;
  Divisor<int> tiles_;
};

}  // namespace pleat::detail
