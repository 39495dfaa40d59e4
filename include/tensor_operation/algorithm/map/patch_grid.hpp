// Numbers the patches of a tensor, so that neighbouring threads touch neighbouring memory.
#pragma once

#include "../../../utility/array.hpp"
#include "../../../utility/divisor.hpp"

namespace pleat::detail {

// Numbers run along the dimension Along, and then along the others from the last to the first. If Across is another
// dimension, a few neighbours along it come before all that: a warp then fills whole cache lines in both directions.
template <class Patch, class Index, int Along, int Across>
class PatchGrid {
  static constexpr int rank = Patch::rank;
  static constexpr int neighbours = Across == Along ? 1 : 4;

 public:
  PLEAT_HOST_DEVICE constexpr explicit PatchGrid(const Array<Index, rank>& lengths) {
    for (int p = 0; p != rank; ++p) {
      const int64 count = ceil_div(int64{lengths[p]}, Patch::at(p) * (p == Across ? neighbours : 1));
      counts_[p] = divisor(static_cast<Index>(count));
      size_ = checked_product<Index>(size_, static_cast<Index>(count));
    }
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Index size() const { return size_; }

  // The first index of a patch.
  PLEAT_DEVICE Array<Index, rank> operator[](Index number) const {
    Array<Index, rank> origin{};
    Index rest = divide(number, Constant<neighbours>{});
    const Index neighbour = number - rest * neighbours;
    const auto take_digit = [&](int p) {
      const Index above = divide(rest, counts_[p]);
      const Index digit = rest - above * counts_[p].value;
      origin[p] = (p == Across ? digit * neighbours + neighbour : digit) * Patch::at(p);
      rest = above;
    };
    take_digit(Along);
    PLEAT_UNROLL
    for (int p = rank - 1; p >= 0; --p) {
      if (p != Along) take_digit(p);
    }
    return origin;
  }

 private:
  Array<Divisor<Index>, rank> counts_{};
  Index size_ = neighbours;
};

}  // namespace pleat::detail
