// Where the blocks that share a reduction leave their unrounded sums, for ReduceSplits to add in a fixed order.
#pragma once

#include "../copy/tensor.hpp"

namespace pleat::detail {

PLEAT_HOST_DEVICE constexpr auto partial_sums_view(int splits, int parts, int m, int n) {
  return packed(dim<"split">(splits), dim<"part">(parts), dim<"m">(m), dim<"n">(multiple_of<4>(round_up(n, 4))));
}

template <class Sum>
struct PartialSums {
  Sum* data = nullptr;  // With none, a kernel stores its results in C.
  decltype(partial_sums_view(1, 1, 1, 1)) view{};

  [[nodiscard]] PLEAT_DEVICE auto matrix(int split, int part) const {
    return tensor(data, view.template freeze<"split">(split).template freeze<"part">(part));
  }
};

// What the GEMM kernels are told about splitting.
template <class Sum>
struct Splitting {
  int splits = 1;
  PartialSums<Sum> partials{};
};

}  // namespace pleat::detail
