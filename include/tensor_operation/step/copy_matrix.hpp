// Copies any matrices into plain rows of whole vectors, which the fastest feeds can read.
#pragma once

#include "../../utility/arch/gpu.hpp"
#include "../algorithm/algorithm.hpp"
#include "../copy/window.hpp"
#include "../scheduler/numbering.hpp"

namespace pleat::detail {

// How the source lies, which says what a warp should read together.
struct Grain {
  bool along_rows = false;
  int runs = 1;  // A row has so many equal runs, whose elements take turns in memory, as a KCYX filter's taps do.
};

// The source is one matrix, or a problem whose parts each have a filter. The target is (part, row, column). It gets
// zeros where the source is padding, and past the source's last column.
//
// Strides that are no part of a view's type may still allow vectors. With `Probes`, it finds those.
template <class From, class To, bool Probes = false>
class CopyMatrix {
  static constexpr int rows = 4;  // Of one thread. They share the work of finding their columns.
  static constexpr int width = widest_vector<typename To::Element>;
  using Shape = ThreadShape<Extents<rows, width>>;

 public:
  static constexpr int threads = 256;
  static constexpr int min_blocks = compiling_for_amd ? 2 : 3;  // With 3, gfx906 would spill.
  static constexpr bool starts_early = true;

  From from;
  To to;
  // A copy lets the next kernel start only once all before it have ended. So a second need not wait until its own end.
  bool follows_a_copy = false;

  PLEAT_HOST_DEVICE constexpr CopyMatrix(const From& source, const To& target, Grain grain) : from(source), to(target) {
    const auto lengths = target.view.lengths();
    run_vectors_ = lengths[2] / width / grain.runs;
    // Along rows, threads come in pairs that store a whole sector.
    across_ = grain.along_rows ? lesser(run_vectors_, 2) : run_vectors_;
    down_ = grain.along_rows ? ceil_div(16, grain.runs) : 1;
    const int bands = ceil_div(lengths[1], rows * down_);
    // Once there are threads enough to fill a GPU, each takes several bands.
    const int64 patches = int64{lengths[0]} * bands * down_ * run_vectors_ * grain.runs;
    const int together = ceil_div(bands, static_cast<int>(lesser<int64>(patches / (1 << 18) + 1, 8)));
    threads_ = threads_of(together, ceil_div(run_vectors_, across_), down_, across_, grain.runs);
    blocks_ = blocks_of(ceil_div(threads_.lengths()[0], threads), lengths[0]);
    round_rows_ = together * down_ * rows;
    if constexpr (Probes) {
      const auto analysis = analyse(source.view);
      access_ = {1, analysis.vector_width(1, width)};
      if (access_.width == 1 && analysis.vector_width(0, rows) == rows) access_ = {0, rows};
    }
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const { return blocks_.lengths()[0]; }

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    if constexpr (Probes) {
      const Access access = reinterpret_cast<uint64>(from.data) % 16 == 0 ? access_ : Access{1, 1};
      if (access.along == 0) return copy<0, rows>();
      if (access.width == width) return copy<1, width>();
      if (access.width == width / 2) return copy<1, width / 2>();
      if constexpr (width / 4 > 1) {
        if (access.width == width / 4) return copy<1, width / 4>();
      }
    }
    copy<>();
  }

 private:
  template <int... Vectors>
  PLEAT_DEVICE void copy() const {
    const auto block = blocks_.base_index({block_index()});
    const int number = block[0] * threads + thread_index();
    const auto at = threads_.base_index({number});
    const int vector = at[1] * across_ + at[3];
    const Array<int, 2> origin{(at[0] * down_ + at[2]) * rows, (at[4] * run_vectors_ + vector) * width};
    const auto plain = to.seen_as(to.view.template freeze<"part">(block[1]));
    Window<Shape, Plain<decltype(matrix(0))>, Vectors...> source(matrix(block[1]), origin, 0);
    Window<Shape, Plain<decltype(plain)>> target(plain, origin, 0);
    source.template settle_along<1>();
    if (!follows_a_copy) await_previous_kernel();
    release_next_kernel();
    const int end = number < threads_.lengths()[0] && vector < run_vectors_ ? plain.view.lengths()[0] : 0;
    PLEAT_NO_UNROLL
    for (int row = origin[0]; row < end; row += round_rows_) {
      target.store(source.load());
      source.template move<0>(round_rows_);
      target.template move<0>(round_rows_);
    }
    if (follows_a_copy && thread_index() == 0) await_previous_kernel();
  }

  [[nodiscard]] PLEAT_DEVICE auto matrix([[maybe_unused]] int part) const {
    if constexpr (requires { from.view; }) {
      return from;
    } else {
      return from.filter_part(part);
    }
  }

  PLEAT_HOST_DEVICE static constexpr auto blocks_of(int blocks, int parts) {
    return numbering(dim<"block">(blocks), dim<"part">(parts));
  }
  PLEAT_HOST_DEVICE static constexpr auto threads_of(int bands, int stripes, int down, int across, int runs) {
    return numbering(dim<"band">(bands), dim<"stripe">(stripes), dim<"down">(down), dim<"across">(across),
                     dim<"run">(runs));
  }

  decltype(blocks_of(1, 1)) blocks_{};
  decltype(threads_of(1, 1, 1, 1, 1)) threads_{};
  int run_vectors_ = 0;
  int across_ = 0;
  int down_ = 0;
  int round_rows_ = 0;
  Access access_{1, 1};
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
    const auto to = unbound<T>(
        strided(term<"part">(1_c, 0_c), term<"row">(int{from.view.lengths()[0]}, pitch), term<"column">(pitch, 1_c)));
    constexpr bool probes = is_strided<typename AnyProblem::Source> && is_strided<typename AnyProblem::Target>;
    const Grain grain{Matrix::lies_along_rows(problem.task)};
    return CopyMatrix<Plain<decltype(from)>, Plain<decltype(to)>, probes>(from, to, grain);
  }

  template <class Kernel>
  PLEAT_HOST_DEVICE static void bind(Kernel& kernel, const Pointers& pointers) {
    bind_source(kernel.from, pointers);
    point(kernel.to.data, pointers.result);
    kernel.follows_a_copy = pointers.follows_a_copy;
  }
};

}  // namespace pleat::detail
