// Where a thread's elements of a tile lie in a view, kept so that moving the tile redoes little.
#pragma once

#include "../../tensor_description/share.hpp"
#include "../../utility/arch/bits.hpp"
#include "../../utility/arch/hints.hpp"
#include "shape.hpp"

namespace pleat::detail {

template <class Index>
struct Address {
  Index offset;
  Index displacement;  // From the offset: a constant, wherever the view's strides are.
  bool valid;
};

// Evaluates the view for each access. It takes any view, and suits static ones, whose arithmetic the compiler folds.
template <class Shape, class View>
class DirectLocator {
  using Index = typename View::Index;

 public:
  PLEAT_DEVICE DirectLocator(const View& /*view*/, const typename View::Indices& first) : first_(first) {}

  template <int P>
  PLEAT_DEVICE void move(const View& /*view*/, Index by) {
    first_[P] += by;
  }

  template <int P>
  PLEAT_DEVICE void settle_along() {}

  template <int... P>
  [[nodiscard]] PLEAT_DEVICE Address<Index> locate(const View& view, int element, Sequence<P...>) const {
    const auto all =
        view.graph.descend({(first_[P] + Shape::template distance<P>(Shape::template ordinal<P>(element)))...});
    return {all[0], 0, view.graph.valid(all)};
  }

 private:
  typename View::Indices first_;
};

// For separable views: keeps each dimension's shares. A move along one dimension evaluates only that one's again.
// Vectors of Width along dimension Along are taken to be sound, whether the view's type shows it or not.
template <class Shape, class View, int Along, int Width>
class ShareLocator {
  using Index = typename View::Index;
  using Share = typename Shares<View>::Share;

  // Linear and free of padding: one share serves all of a thread's elements.
  PLEAT_HOST_DEVICE static constexpr bool straight(int p) {
    const Profile along = analysis().dims[p];
    return along.linear_run == 0 && along.valid_run == 0 && !backwards(p);
  }
  // Hardware does not take a negative immediate.
  PLEAT_HOST_DEVICE static constexpr bool backwards(int p) { return analysis().dims[p].step.value < 0; }
  // This many neighbours are evenly spaced and of one validity.
  PLEAT_HOST_DEVICE static constexpr int run(int p) {
    const int shown = backwards(p) ? 1 : analysis().rigid_run(p, static_cast<int>(gcd(Shape::patch(p), 1 << 16)));
    return p == Along ? greater(shown, Width) : shown;
  }
  PLEAT_HOST_DEVICE static constexpr int share_count(int p) { return straight(p) ? 1 : Shape::count(p) / run(p); }
  PLEAT_HOST_DEVICE static constexpr int shares_before(int p) {
    return p == 0 ? 0 : shares_before(p - 1) + share_count(p - 1);
  }
  PLEAT_HOST_DEVICE static constexpr Analysis<View::rank> analysis() {
    constexpr auto copy = static_analysis<View>;
    return copy;
  }

 public:
  PLEAT_DEVICE ShareLocator(const View& view, const typename View::Indices& first) {
    start(view, first, Iota<View::rank>{});
  }

  template <int P>
  PLEAT_DEVICE void move(const View& view, Index by) {
    first_[P] += by;
    find_shares<P>(view);
  }

  template <int P>
  PLEAT_DEVICE void settle_along() {
    constexpr int before = shares_before(P);
    constexpr int count = share_count(P);
    PLEAT_UNROLL
    for (int i = before; i < before + count; ++i) {
      settle(shares_[i].offset);
      PLEAT_UNROLL
      for (int j = 0; j != shares_[i].joint.size; ++j) settle(shares_[i].joint[j]);
    }
  }

  template <int... P>
  [[nodiscard]] PLEAT_DEVICE Address<Index> locate(const View& view, int element, Sequence<P...>) const {
    Share total{0, {}, true};
    Index displacement = 0;
    (add<P>(view, Shape::template ordinal<P>(element), total, displacement), ...);
    const Location<Index> location = Shares<View>::locate(view, total);
    return {location.offset, displacement, location.valid};
  }

 private:
  template <int... P>
  PLEAT_DEVICE void start(const View& view, const typename View::Indices& first, Sequence<P...>) {
    ((first_[P] = first[P]), ...);  // Copied whole, they would share a 64-bit register, and change together.
    (find_step<P>(view), ...);
    (find_shares<P>(view), ...);
  }

  template <int P>
  PLEAT_DEVICE void find_step([[maybe_unused]] const View& view) {
    constexpr Known step = analysis().dims[P].step;
    if constexpr (step.exact || !(straight(P) || run(P) > 1)) {
      steps_[P] = static_cast<Index>(step.value);
    } else {
      typename View::Indices next{};
      next[P] = 1;
      steps_[P] = multiply_add<Index>(view.offset(next), view.offset({}), -1);
    }
  }

  template <int P>
  PLEAT_DEVICE void find_shares(const View& view) {
    constexpr int count = share_count(P);
    constexpr int before = shares_before(P);
    const auto find = [&](int i) PLEAT_INLINED {
      return Shares<View>::template of<P>(view, first_[P] + Shape::template distance<P>(i * run_of<P>));
    };
    // A shape may say that neighbouring lanes have the same rows. Then each finds one, and the whole warp must call.
    if constexpr (P == 0 && count > 1 && Share{}.joint.size == 0 && sizeof(Index) == 4 &&
                  requires { requires Shape::neighbours_share_rows; }) {
      const Share own = find(thread_index() & (count - 1));
      PLEAT_UNROLL
      for (int i = 0; i < count; ++i)
        shares_[i] = {of_neighbour<count>(own.offset, i), {}, of_neighbour<count>(own.valid, i) != 0};
    } else {
      PLEAT_UNROLL
      for (int i = 0; i < count; ++i) shares_[before + i] = find(i);
    }
  }

  template <int P>
  PLEAT_DEVICE void add([[maybe_unused]] const View& view, int ordinal, Share& total, Index& displacement) const {
    constexpr int before = shares_before(P);
    constexpr int length = run(P);
    if constexpr (straight(P)) {
      Share share = shares_[before];
      share.valid &= first_[P] + Shape::template distance<P>(ordinal / length * length) < view.lengths()[P];
      total += share;
      displacement = multiply_add<Index>(displacement, steps_[P], Shape::template distance<P>(ordinal));
    } else {
      total += shares_[before + ordinal / length];
      if constexpr (has_wave_offsets && length > (P == Along ? Width : 1) && !analysis().dims[P].step.exact) {
        // Counted from the run's lowest element, it is plainly not negative.
        const Index lowest = lesser<Index>(multiply_add<Index>(0, steps_[P], length - 1), 0);
        const Index own = multiply_add<Index>(0, steps_[P], ordinal % length);
        total.offset = multiply_add<Index>(total.offset, lowest, 1);
        displacement = multiply_add<Index>(displacement, greater<Index>(multiply_add<Index>(own, lowest, -1), 0), 1);
      } else {
        displacement = multiply_add<Index>(displacement, steps_[P], ordinal % length);
      }
    }
  }

  template <int P>
  static constexpr int run_of = run(P);
  static constexpr int all_shares = shares_before(View::rank);

  typename View::Indices first_;
  typename View::Indices steps_;
  Array<Share, all_shares> shares_;
};

}  // namespace pleat::detail
