// Copies each part's filter matrix into plain rows, which the fast loaders can read whatever the filter's layout was.
#pragma once

#include "../copy/copy.hpp"
#include "../scheduler/tile_grid.hpp"

namespace pleat::detail {

// The target has the dimensions (part, k, reduction). Where it is longer than a part's reduction, it gets zeros.
template <class Problem, class Target>
class PackFilter {
  static constexpr int rows = 8;
  static constexpr int columns = 256;

 public:
  static constexpr int threads = columns;

  PLEAT_HOST_DEVICE PackFilter(const Problem& problem, const Target& target)
      : problem_(problem),
        target_(target),
        order_(tile_order(1, ceil_div(target.view.lengths()[1], rows), problem.parts(),
                          ceil_div(target.view.lengths()[2], columns))) {}

  [[nodiscard]] PLEAT_HOST_DEVICE int blocks() const { return order_.lengths()[0]; }

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    // A thread keeps to one column, since finding a column takes several divisions.
    using Shape = CopyShape<Extents<rows, columns>, Extents<rows, 1>, decltype(lanes_along<1, columns, threads>())>;
    release_next_kernel();
    const auto at = order_.base_index({block_index()});
    const auto from = problem_.filter_part(at[2]);
    const auto to = target_.seen_as(target_.view.template freeze<"part">(at[2]));
    const Array<int, 2> origin{at[1] * rows, at[3] * columns};
    BlockCopy<Shape, Plain<decltype(from)>, Plain<decltype(to)>>(from, origin, to, origin).run();
  }

 private:
  Problem problem_;
  Target target_;
  decltype(tile_order(1, 1, 1, 1)) order_;
};

}  // namespace pleat::detail
