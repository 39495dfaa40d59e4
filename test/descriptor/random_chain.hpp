// Random chains of transforms. A descriptor's structure is in its type, so a compile-time seed chooses the transforms,
// and which numbers are static, dynamic, 64-bit or known multiples. RapidCheck draws the dynamic values.
#pragma once

#include "properties.hpp"

namespace pleat::test {

struct Dice {
  uint64 state;

  // Independent dice for each `use`, by SplitMix64.
  [[nodiscard]] constexpr Dice operator[](int use) const {
    uint64 z = state + (use + 1) * 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return {z ^ z >> 31};
  }
  [[nodiscard]] constexpr int below(int64 count) const { return static_cast<int>(state % count); }
};

// Any kind of number from `least` to `most`.
template <Dice D, int64 Least, class Most>
auto number(Constant<Least> least, Most most) {
  constexpr int kind = D[0].below(24);
  constexpr int factor = kind % 2 == 0 ? 2 : 4;
  if constexpr (kind < 10 && detail::is_static<Most>) {
    return Constant<Least + D[1].below(Most::value - Least + 1)>{};
  } else if constexpr (kind < 3) {
    return least;
  } else if constexpr (kind < 17 && Least <= 0) {
    return multiple_of<factor>(draw(least, most) / factor * factor);
  } else if constexpr (kind == 23) {
    return int64{draw(least, most)};
  } else {
    return draw(least, most);
  }
}

// Vectors need ones and round numbers, which uniform draws seldom give.
template <Dice D>
auto base_length() {
  return number<D[0]>(1_c, 3_c) * Constant<1 << D[1].below(3)>{};
}
template <Dice D>
auto coefficient() {
  if constexpr (D[0].below(2) == 0) {
    return 1_c;
  } else {
    return number<D[1]>(-4_c, 4_c);
  }
}

template <class View, int Nth = 0>
inline constexpr auto new_name =
    detail::Label<'a' + (View::Graph::size + Nth) / 10, '0' + (View::Graph::size + Nth) % 10>::name;

// A user's transforms: one that tells the analysis nothing, and one that also makes padding.
struct Wrap {
  static constexpr const char* name = "wrap";
  int length;
  template <class Index>
  [[nodiscard]] constexpr Array<Index, 1> lower(Array<Index, 1> upper) const {
    return {upper[0] % length};
  }
};
struct InsertZeros {
  static constexpr const char* name = "insert_zeros";
  static constexpr bool pads = true;
  template <class Index>
  [[nodiscard]] constexpr Array<Index, 1> lower(Array<Index, 1> upper) const {
    return {upper[0] % 2 == 0 ? upper[0] / 2 : -1};
  }
};

// Each of these applies one transform to the descriptor, at dimension P, and the same to the model.

template <int P, class View>
auto pad(const View& view, Model& model, auto left, auto right) {
  model.embed(P, -int64{left}, {int64{left} + model.lengths()[P] + int64{right}}, {1});
  return view.template pad<name_at<View, P>>(left, right);
}

template <int... P, class View>
auto merge(const View& view, Model& model) {
  model.merge({P...});
  return view.template merge<new_name<View>, name_at<View, P>...>();
}

template <Dice D, int P, class View>
auto unmerge(const View& view, Model& model) {
  const auto whole = view.template length<name_at<View, P>>();
  const auto inner = [&] {
    constexpr int64 known = detail::gcd(detail::factor_of<detail::Plain<decltype(whole)>>, 2 + D[0].below(5));
    if constexpr (known > 1) {
      return Constant<known>{};
    } else {
      return static_cast<int>(detail::gcd(whole, draw(1, 6)));
    }
  }();
  const auto outer = detail::quotient(whole, inner);
  model.embed(P, 0, {outer, inner}, {inner, 1});
  return view.template unmerge<name_at<View, P>>(dim<new_name<View>>(outer), dim<new_name<View, 1>>(inner));
}

template <Dice D, int P, class View>
auto embed(const View& view, Model& model) {
  using detail::larger;
  const auto size = [](auto weight) { return larger(weight, 0_c - weight); };
  const auto room = view.template length<name_at<View, P>>() - 1_c;
  const auto dilation = coefficient<D[0]>();
  const auto stride = coefficient<D[1]>();
  const auto last_tap = number<D[2]>(0_c, detail::smaller(detail::quotient(room, larger(size(dilation), 1_c)), 3_c));
  const auto rest = room - last_tap * size(dilation);
  const auto slack = number<D[3]>(0_c, detail::smaller(rest, 4_c));
  const auto last_pixel = detail::quotient(rest - slack, larger(size(stride), 1_c));
  const auto constant = slack + larger(0_c - last_tap * dilation, 0_c) + larger(0_c - last_pixel * stride, 0_c);
  model.embed(P, constant, {last_tap + 1_c, last_pixel + 1_c}, {dilation, stride});
  return view.template embed<name_at<View, P>>(constant, term<new_name<View>>(last_tap + 1_c, dilation),
                                               term<new_name<View, 1>>(last_pixel + 1_c, stride));
}

template <Dice D, int P, class View>
auto slice(const View& view, Model& model) {
  const auto length = view.template length<name_at<View, P>>();
  const auto first = number<D[0]>(0_c, detail::quotient(length, 2_c));
  const auto count = length - first - number<D[1]>(0_c, detail::quotient(length - first, 2_c));
  model.embed(P, first, {count}, {1});
  return view.template slice<name_at<View, P>>(first, count);
}

template <Dice D, int P, class View>
auto freeze(const View& view, Model& model) {
  const auto index = number<D>(0_c, view.template length<name_at<View, P>>() - 1_c);
  model.embed(P, index, {}, {});
  return view.template freeze<name_at<View, P>>(index);
}

template <Dice D, class View>
auto broadcast(const View& view, Model& model) {
  const auto length = number<D>(1_c, 3_c);
  model.replace({}, {length}, [](const Numbers&) { return Numbers{}; });
  return view.template broadcast<new_name<View>>(length);
}

template <class View, int... P>
auto reverse_order(const View& view, Model& model, detail::Sequence<P...>) {
  model.replace({View::rank - 1 - P...}, {model.lengths()[View::rank - 1 - P]...}, std::identity{});
  return view.template reorder<name_at<View, View::rank - 1 - P>...>();
}

template <Dice D, int Row, int Column, class View>
auto swizzle(const View& view, Model& model) {
  constexpr Constant<1 << D[0].below(2)> chunk;
  constexpr Constant<1 << D[1].below(3)> period;
  constexpr Constant<1 + D[2].below(2)> rows;
  const auto length = view.template length<name_at<View, Column>>();
  if constexpr (detail::factor_of<detail::Plain<decltype(length)>> % (chunk * period) != 0) {
    const auto rounded = detail::quotient(length + chunk * period - 1_c, chunk * period) * chunk * period;
    const auto padded = pad<Column>(view, model, 0_c, rounded - length);
    return swizzle<D, Row, Column>(padded.template slice<name_at<View, Column>>(0_c, rounded), model);
  } else {
    model.replace({Row, Column}, {model.lengths()[Row], length}, [&](const Numbers& index) {
      return Numbers{index[0], index[1] ^ index[0] / rows.value % period.value * chunk.value};
    });
    return view.template swizzle<name_at<View, Row>, name_at<View, Column>>(chunk, period, rows);
  }
}

template <int P, class View, class Transform>
auto users_transform(const View& view, Model& model, Transform transform) {
  const int length = draw(1, 2 * model.lengths()[P]);
  model.replace({P}, {length},
                [&](const Numbers& index) { return Numbers{transform.lower(Array<int64, 1>{index[0]})[0]}; });
  return view.template transform<name_at<View, P>>(transform, dim<new_name<View>>(length));
}

template <Dice D, class View>
auto any_transform(const View& view, Model& model) {
  constexpr int rank = View::rank;
  constexpr int p = D[0].below(rank);
  constexpr int q = (p + 1 + D[1].below(detail::greater(rank - 1, 1))) % rank;
  // Those that lower the rank come first, and those that raise it last.
  constexpr int first = rank > 1 ? 0 : 10;
  constexpr int choice = first + D[2].below((rank < 4 ? 25 : 18) - first);
  if constexpr (choice < 2 && rank == 3) {
    return merge<p, q, 3 - p - q>(view, model);
  } else if constexpr (choice < 6) {
    return merge<p, q>(view, model);
  } else if constexpr (choice < 7) {
    return freeze<D[3], p>(view, model);
  } else if constexpr (choice < 9) {
    return swizzle<D[3], p, q>(view, model);
  } else if constexpr (choice < 10) {
    return reverse_order(view, model, detail::Iota<rank>{});
  } else if constexpr (choice < 14) {
    return pad<p>(view, model, number<D[3]>(0_c, 4_c), number<D[4]>(0_c, 4_c));
  } else if constexpr (choice < 16) {
    return slice<D[3], p>(view, model);
  } else if constexpr (choice < 17) {
    return view.template rename<name_at<View, p>, new_name<View>>();
  } else if constexpr (choice < 18 && D[3].below(2) == 0) {
    return users_transform<p>(view, model, Wrap{static_cast<int>(model.lengths()[p])});
  } else if constexpr (choice < 18) {
    return users_transform<p>(view, model, InsertZeros{});
  } else if constexpr (choice < 21) {
    return embed<D[3], p>(view, model);
  } else if constexpr (choice < 24) {
    return unmerge<D[3], p>(view, model);
  } else {
    return broadcast<D[3]>(view, model);
  }
}

template <Dice D, int Depth, class View>
void require_of_chain_from(const View& view, Model& model) {
  if constexpr (Depth == 0) {
    require_agreement(SubjectOf<View>(view), model);
  } else {
    const auto next = any_transform<D[Depth]>(view, model);
    require_of_chain_from<D, Depth - 1>(next, model);
  }
}

template <uint64 Seed>
void require_of_chain() {
  constexpr Dice d = Dice{Seed}[0];
  constexpr int depth = 2 + d[0].below(5);
  const auto rows = base_length<d[1]>();
  const auto columns = base_length<d[2]>();
  const auto require_from = [&](const auto& base, const Numbers& strides) {
    Model model({rows, columns}, strides);
    require_of_chain_from<d[3], depth>(base, model);
  };
  if constexpr (d[4].below(4) < 2) {
    require_from(packed(dim<"row">(rows), dim<"column">(columns)), {columns, 1});
  } else if constexpr (d[4].below(4) == 2) {
    require_from(aligned(4_c, dim<"row">(rows), dim<"column">(columns)), {(int64{columns} + 3) / 4 * 4, 1});
  } else {
    const auto down = number<d[5]>(0_c, 2_c);
    const auto across = number<d[6]>(0_c, 16_c);
    require_from(strided(term<"row">(rows, down), term<"column">(columns, across)), {down, across});
  }
}

}  // namespace pleat::test
