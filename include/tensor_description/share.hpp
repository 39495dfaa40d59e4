// In a separable view, the offset and each bounded index are sums with one share from each dimension. So a tile of
// r rows by c columns takes r + c evaluations of the view, and then a few additions and comparisons for each element.
#pragma once

#include "descriptor_class.hpp"

namespace pleat::detail {

template <class Index>
struct Location {
  Index offset;
  bool valid;
};

template <class View>
class Shares {
  using Graph = typename View::Graph;
  using Index = typename View::Index;

  static_assert(Graph::size <= 64, "A tile operation takes views of at most 64 dimensions, hidden ones included.");

  // The bounded dimensions that exactly these visible ones reach, a bit each.
  PLEAT_HOST_DEVICE static constexpr uint64 bounded_by(uint64 tops) {
    uint64 mask = 0;
    int id = 0;
    for (const Ancestry& kin : Graph::ancestry()) mask |= uint64{kin.bounded && kin.tops == tops} << id++;
    return mask;
  }

  // Those that several reach together, as a pixel and a tap reach a row.
  PLEAT_HOST_DEVICE static constexpr uint64 jointly_bounded() {
    uint64 mask = 0;
    int id = 0;
    for (const Ancestry& kin : Graph::ancestry()) mask |= uint64{kin.bounded && count_bits(kin.tops) > 1} << id++;
    return mask;
  }

  static constexpr uint64 joint = jointly_bounded();
  static constexpr int joint_count = count_bits(joint);
  // The first dimension also answers for padding that no dimension moves.
  template <int P>
  static constexpr uint64 own = bounded_by(uint64{1} << P) | (P == 0 ? bounded_by(0) : 0);

 public:
  struct Share {
    Index offset;
    Array<Index, joint_count> joint;
    bool valid;  // As far as this dimension decides alone.

    PLEAT_HOST_DEVICE constexpr void operator+=(const Share& other) {
      offset = multiply_add<Index>(offset, other.offset, 1);
      PLEAT_UNROLL
      for (int j = 0; j != joint_count; ++j) joint[j] = multiply_add<Index>(joint[j], other.joint[j], 1);
      valid = valid && other.valid;  // With &=, AMD keeps them in vector registers.
    }
  };

  // The share of `index` along the dimension at position P.
  template <int P>
  PLEAT_HOST_DEVICE static constexpr Share of(const View& view, Index index) {
    static_assert(Graph::separable());
    typename View::Indices at{};
    at[P] = index;
    const auto all = view.graph.descend(at);
    // Each share counts the view's constants, so the first takes the spare copies off.
    const auto zero = P == 0 ? view.graph.descend({}) : typename Graph::Indices{};
    Share share{multiply_add<Index>(all[0], zero[0], 1 - View::rank), {}, true};
    int j = 0;
    collect<P>(view, all, zero, share, j, Iota<Graph::size>{});
    return share;
  }

  // Of the sum of one share from each dimension.
  PLEAT_HOST_DEVICE static constexpr Location<Index> locate(const View& view, const Share& total) {
    return {total.offset, check(view, total, Iota<Graph::size>{})};
  }

 private:
  template <int P, int... Id>
  PLEAT_HOST_DEVICE static constexpr void collect(const View& view, const typename Graph::Indices& all,
                                                  const typename Graph::Indices& zero, Share& share, int& j,
                                                  Sequence<Id...>) {
    (((joint >> Id & 1) != 0 ? void(share.joint[j++] = multiply_add<Index>(all[Id], zero[Id], 1 - View::rank))
                             : void()),
     ...);
    ((share.valid &= (own<P> >> Id & 1) == 0 || within<Index>(all[Id], value_of(view.graph.template length<Id>()))),
     ...);
  }

  template <int... Id>
  PLEAT_HOST_DEVICE static constexpr bool check(const View& view, const Share& total, Sequence<Id...>) {
    bool valid = total.valid;
    int j = 0;
    ((valid &= (joint >> Id & 1) == 0 || within<Index>(total.joint[j++], value_of(view.graph.template length<Id>()))),
     ...);
    return valid;
  }
};

}  // namespace pleat::detail
