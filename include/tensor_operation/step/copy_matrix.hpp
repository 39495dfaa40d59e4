// Copies any matrix into plain rows of whole vectors, which the fastest feeds can read.
#pragma once

#include "../algorithm/algorithm.hpp"
#include "../copy/window.hpp"

namespace pleat::detail {

// The target gets zeros where the source is padding, and past the source's last column.
template <class From, class To>
class CopyMatrix {
  static constexpr int rows = 4;  // Of one thread. They share the work of finding their columns.
  static constexpr int width = widest_vector<typename To::Element>;
  using Shape = ThreadShape<Extents<rows, width>>;

 public:
  static constexpr int threads = 256;
  static constexpr int min_blocks = 3;
  static constexpr bool starts_early = true;

  From from;
  To to;

  // If the source lies along its rows, so do a warp's threads, in pairs that store a whole sector.
  PLEAT_HOST_DEVICE constexpr CopyMatrix(const From& source, const To& target, bool along_rows)
      : from(source), to(target) {
    const int vectors = target.view.lengths()[1] / width;
    const int across = along_rows ? lesser(vectors, 2) : vectors;
    const int down = along_rows ? 32 / across : 1;
    const int bands = ceil_div(target.view.lengths()[0], rows * down);
    // Once there are threads enough to fill a GPU, each takes several bands.
    const auto rounds = static_cast<int>(lesser<int64>(int64{bands} * down * vectors / (1 << 18) + 1, 8));
    order_ = order_of(ceil_div(bands, rounds), ceil_div(vectors, across), down, across);
    round_rows_ = ceil_div(bands, rounds) * down * rows;
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const { return ceil_div(order_.lengths()[0], threads); }

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const int number = block_index() * threads + thread_index();
    const auto at = order_.base_index({number});
    const auto digits = Order::Graph::template LinkAt<0>::uppers(order_.graph.lengths());
    const Array<int, 2> origin{(at[0] * digits[2] + at[2]) * rows, (at[1] * digits[3] + at[3]) * width};
    Window<Shape, From> source(from, origin, 0);
    Window<Shape, To> target(to, origin, 0);
    source.template settle_along<1>();
    release_next_kernel();
    await_previous_kernel();
    if (number >= order_.lengths()[0]) return;
    PLEAT_NO_UNROLL
    for (int row = origin[0]; row < to.view.lengths()[0]; row += round_rows_) {
      target.store(source.load());
      source.template move<0>(round_rows_);
      target.template move<0>(round_rows_);
    }
  }

 private:
  PLEAT_HOST_DEVICE static constexpr auto order_of(int bands, int stripes, int down, int across) {
    return packed(dim<"band">(bands), dim<"stripe">(stripes), dim<"down">(down), dim<"across">(across))
        .template merge<"thread", "band", "stripe", "down", "across">();
  }
  using Order = decltype(order_of(1, 1, 1, 1));

  Order order_{};
  int round_rows_ = 0;
};

// The step. Matrix::of(problem) is what it copies, and Matrix::lies_along_rows(task) says how that lies.
template <class Matrix>
struct CopyRows {
  using Config = NoConfig;
  struct Schedule {
    int64 pitch;
  };

  template <Config, class AnyProblem>
  static constexpr auto kernel(const AnyProblem& problem, const Schedule& schedule) {
    using T = typename AnyProblem::Element;
    const auto from = Matrix::of(problem);
    const auto pitch = number<int, widest_vector<T>>(schedule.pitch);
    const auto to = unbound<T>(strided(term<"row">(int{from.view.lengths()[0]}, pitch), term<"column">(pitch, 1_c)));
    return CopyMatrix<Plain<decltype(from)>, Plain<decltype(to)>>(from, to, Matrix::lies_along_rows(problem.task));
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
    point(kernel.from.data, pointers.source);
    point(kernel.to.data, pointers.result);
  }
};

}  // namespace pleat::detail
