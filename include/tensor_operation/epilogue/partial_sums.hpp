// Where the blocks that share a reduction leave their unrounded sums, for ReduceSplits to add in a fixed order.
#pragma once

#include "../copy/tensor.hpp"

namespace pleat::detail {

struct PartialPitches {
  int64 split;
  int64 part;
  int64 row;
};

// A kernel may take a `bundle` of parts as one product. Theirs are then the blocks on the diagonal of its sums.
PLEAT_HOST_DEVICE constexpr PartialPitches partial_pitches(int64 parts, int64 m, int64 n, int bundle) {
  const int64 row = round_up(n * bundle, 4);
  const int64 part = m * row + (bundle > 1 ? n : 0);
  return {parts * part, part, row};
}

PLEAT_HOST_DEVICE constexpr auto partial_sums_view(int splits, int parts, int m, int n, int bundle = 1) {
  const PartialPitches pitches = partial_pitches(parts, m, n, bundle);
  const auto vectors = [](int64 length) { return multiple_of<4>(static_cast<int>(length)); };
  return strided(term<"split">(splits, vectors(pitches.split)), term<"part">(parts, vectors(pitches.part)),
                 term<"m">(m, vectors(pitches.row)), term<"n">(vectors(round_up(n, 4)), 1_c));
}

template <class Sum>
struct PartialSums {
  Sum* data = nullptr;  // With none, a kernel stores its results in C.
  decltype(partial_sums_view(1, 1, 1, 1)) view{};

  [[nodiscard]] PLEAT_DEVICE auto matrix(int split, int part) const {
    return tensor(data, view.template freeze<"split">(split).template freeze<"part">(part));
  }

  // Its rows up to `end`.
  [[nodiscard]] PLEAT_DEVICE auto matrix(int split, int part, int end) const {
    const auto all = matrix(split, part);
    return all.seen_as(all.view.template slice<"m">(0_c, lesser(all.view.lengths()[0], end)));
  }
};

// What the GEMM kernels are told about splitting.
template <class Sum>
struct Splitting {
  int splits = 1;
  PartialSums<Sum> partials{};
};

}  // namespace pleat::detail
