// Ends a correlation whose taps were multiplied apart: adds up each output's, in a fixed order, and stores the sum
// through the epilogue.
#pragma once

#include "../epilogue/staged_store.hpp"
#include "../feed/threads.hpp"
#include "../scheduler/tile_grid.hpp"

namespace pleat::detail {

// The problem has one channel, and neither operand has memory of its own. The term of pixel m, filter n and tap k lies
// in `terms`, at the sum of the offsets of A(m, k) and B(n, k).
template <class Problem, class Terms>
class TapSums {
 public:
  static constexpr int threads = 128;
  static constexpr int min_blocks = 4;
  static constexpr bool starts_early = true;

 private:
  static constexpr int own_rows = 4;
  static constexpr int rows = own_rows * threads;
  static constexpr int taps = 3;  // At each step.
  using Lanes = decltype(lanes_along<0, threads, threads>());
  using Patches = CopyShape<Extents<rows, taps>, Extents<1, taps>, Lanes>;
  using Results = CopyShape<Extents<rows, 1>, Extents<1, 1>, Lanes>;

 public:
  Problem problem;
  Terms terms;

  PLEAT_HOST_DEVICE constexpr TapSums(const Problem& whole, const Terms& products)
      : problem(whole), terms(products), grid_(whole, 1) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const { return grid_.size(); }

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const TileWork<int> work = grid_[block_index()];
    const auto gemm = problem.part(work.part);
    Window<Patches, Plain<decltype(gemm.a)>, 0, 1> pixels(gemm.a, {work.m, 0}, thread_index());
    pixels.template settle_along<0>();
    release_next_kernel();
    await_previous_kernel();

    Array<float, own_rows> sums{};
    PLEAT_NO_UNROLL
    for (int first = 0; first < gemm.k(); first += taps) {
      PLEAT_UNROLL
      for (int tap = 0; tap < taps; ++tap) {
        const int plane = gemm.b.view.offset({work.n, first + tap});
        PLEAT_UNROLL
        for (int row = 0; row < own_rows; ++row) {
          const auto at = pixels.locate(row * taps + tap);
          sums[row] += global_load<1>(terms.buffer(), multiply_add(at.offset, plane, 1), at.valid, at.displacement)[0];
        }
      }
      pixels.template move<1>(taps);
    }

    using Output = Window<Results, Plain<decltype(gemm.c)>, 0, 1>;
    const Output output(gemm.c, {work.m, work.n}, thread_index());
    if (!gemm.epilogue.is_identity())
      gemm.epilogue.apply(sums, EpilogueReader<Results, Output, int>{output, {work.m, work.n}, thread_index()});
    Registers<float, Results> results{};
    PLEAT_UNROLL
    for (int row = 0; row < own_rows; ++row) results.set(row, sums[row]);
    output.store(results);
  }

 private:
  TileGrid<rows, 1, 1, int> grid_;
};

// The step.
struct AddTaps {
  using Config = NoConfig;
  // Where the terms lie.
  struct Schedule {
    Array<TaskAxis, 3> axes;
    ActivationStrides pixels;
    FilterStrides planes;
    int64 count;
  };

  template <Config, class AnyProblem>
  static constexpr auto kernel(const AnyProblem& whole, const Schedule& schedule) {
    Task task = whole.task;
    task.channels = 1;
    task.axes = schedule.axes;
    task.source = schedule.pixels;
    task.filter = schedule.planes;
    const auto own =
        problem_of<AnyProblem::promise>(task, Strided<float>{}, Strided<float>{}, whole.target, whole.epilogue);
    const auto problem = Lowering<Plain<decltype(own)>, Scalars>(own, Order::plain(task)).in_place();
    const auto terms = unbound<const float>(packed(dim<"term">(static_cast<int>(schedule.count))));
    return TapSums(problem, terms);
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
    point(kernel.terms.data, pointers.source);
    point(kernel.problem.target.data, pointers.result);
    bind_epilogue(kernel.problem.epilogue, pointers);
  }
};

}  // namespace pleat::detail
