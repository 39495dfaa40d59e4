// Copies each part's filter matrix into plain rows, which the fast loaders can read whatever the filter's layout was.
#pragma once

#include "../copy/copy.hpp"
#include "../scheduler/tile_grid.hpp"

namespace pleat::detail {

// The target has the dimensions (part, k, reduction). Where it is longer than a part's reduction, it gets zeros.
// Neighbouring threads read along Lanes, which should be the dimension with the shorter stride.
template <Along Lanes, class Problem, class Target>
class PackFilter {
 public:
  static constexpr int threads = 256;
  static constexpr bool starts_early = true;

 private:
  // Each thread takes several rows, since finding a column costs several divisions. More would leave a small filter too
  // few blocks, and the product waits for the slowest.
  // A tile has the columns of several taps, which lie in the same sectors.
  static constexpr int rows = 8;
  static constexpr int columns = threads;
  using Patch = Choose<Lanes == Along::k, Extents<rows, 1>, Extents<1, 8>>;
  using Shape = CopyShape<Extents<rows, columns>, Patch,
                          decltype(lanes_along<static_cast<int>(Lanes), Lanes == Along::k ? threads : 8, threads>())>;

 public:
  Problem problem;
  Target target;

  PLEAT_HOST_DEVICE constexpr PackFilter(const Problem& whole, const Target& plain)
      : problem(whole),
        target(plain),
        order_(tile_order(1, ceil_div(plain.view.lengths()[1], rows), whole.parts(),
                          ceil_div(plain.view.lengths()[2], columns))) {}

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const { return order_.lengths()[0]; }

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    const auto at = order_.base_index({block_index()});
    const auto from = problem.filter_part(at[2]);
    const auto to = target.seen_as(target.view.template freeze<"part">(at[2]));
    const Array<int, 2> origin{at[1] * rows, at[3] * columns};
    release_next_kernel();
    await_previous_kernel();
    BlockCopy<Shape, Plain<decltype(from)>, Plain<decltype(to)>>(from, origin, to, origin).run();
  }

 private:
  decltype(tile_order(1, 1, 1, 1)) order_;
};

}  // namespace pleat::detail
