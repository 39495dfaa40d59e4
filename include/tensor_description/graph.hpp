// What a descriptor holds: every dimension that it ever had, and the transforms that link them. Dimensions are numbered
// as they are made, and number 0 is the offset.
#pragma once

#include "dimension.hpp"
#include "transform.hpp"

namespace pleat::detail {

template <class Transform, bool Empty = __is_empty(Transform)>
struct HasTransform {
  Transform transform;
};
template <class Transform>
struct HasTransform<Transform, true> {
  PLEAT_NO_STORAGE Transform transform;
};

template <class LinkTransform, class Lower, class Upper>
struct Link;

template <class LinkTransform, int... Lower, int... Upper>
struct Link<LinkTransform, Sequence<Lower...>, Sequence<Upper...>> : HasTransform<LinkTransform> {
  using Transform = LinkTransform;
  static constexpr int lower_count = sizeof...(Lower);
  static constexpr int upper_count = sizeof...(Upper);
  static constexpr int first_upper = Array<int, sizeof...(Upper)>{Upper...}.items[0];  // The others follow it.

  PLEAT_HOST_DEVICE static constexpr Array<int, sizeof...(Lower)> lower_ids() { return {Lower...}; }
  PLEAT_HOST_DEVICE static constexpr Array<int, sizeof...(Upper)> upper_ids() { return {Upper...}; }

  template <class T, int N>
  PLEAT_HOST_DEVICE static constexpr Array<T, sizeof...(Lower)> lowers([[maybe_unused]] const Array<T, N>& all) {
    return {all.items[Lower]...};
  }
  template <class T, int N>
  PLEAT_HOST_DEVICE static constexpr Array<T, sizeof...(Upper)> uppers([[maybe_unused]] const Array<T, N>& all) {
    return {all.items[Upper]...};
  }
  template <class T, int N>
  PLEAT_HOST_DEVICE static constexpr void set_lowers([[maybe_unused]] Array<T, N>& all,
                                                     [[maybe_unused]] const Array<T, sizeof...(Lower)>& values) {
    [[maybe_unused]] int i = 0;
    ((all[Lower] = values[i++]), ...);
  }

  // Works out the lower indices from the upper ones. Through a pointer, one instance serves every graph with this link.
  template <bool Signed, class Index>
  PLEAT_HOST_DEVICE constexpr void descend([[maybe_unused]] Index* all) const {
    const Transform map = this->transform;  // Read in place, it makes some kernels spill.
    if constexpr (has_coefficients<Transform>) {
      // Most links are these, and a kernel inlines them a thousand times. It wraps, as multiply_add() does.
      using U = Unsigned<Index>;
      const U total =
          (U(value_of(map.constant)) + ... + (U(value_of(get<Upper - first_upper>(map.coefficients))) * U(all[Upper])));
      ((all[Lower] = static_cast<Index>(total)), ...);
    } else {
      [[maybe_unused]] Array<Index, lower_count> lower{};
      if constexpr (is_merge<Transform>) {
        lower = map.template lower<Index, Signed>({all[Upper]...});
      } else {
        lower = map.lower(Array<Index, upper_count>{all[Upper]...});
      }
      [[maybe_unused]] int i = 0;
      ((all[Lower] = lower.items[i++]), ...);
    }
  }
};

// What a dimension's index depends on.
struct Ancestry {
  uint64 tops = 0;  // One bit for each visible dimension that reaches it.
  bool visible = false;
  bool bounded = false;  // An index outside its length is invalid.
  bool affine = true;    // Only affine transforms lie between it and the visible dimensions.
};

template <class Transform>
struct WidthOf {
  using Type = int32;
};
template <class Transform>
  requires requires { typename Transform::Width; }
struct WidthOf<Transform> {
  using Type = typename Transform::Width;
};

template <class Dims, class Links, bool Empty = __is_empty(Dims) && __is_empty(Links)>
struct GraphNumbers {
  Dims dims;
  Links links;
};
template <class Dims, class Links>
struct GraphNumbers<Dims, Links, true> {
  PLEAT_NO_STORAGE Dims dims;
  PLEAT_NO_STORAGE Links links;
};

template <class Visible, class Dims, class Links>
struct Graph;

template <int... Visible, class... Dims, class... Links>
struct Graph<Sequence<Visible...>, Tuple<Dims...>, Tuple<Links...>> : GraphNumbers<Tuple<Dims...>, Tuple<Links...>> {
  using Index = IndexFor<typename Dims::Length..., typename WidthOf<typename Links::Transform>::Type...>;
  static constexpr int rank = sizeof...(Visible);
  static constexpr int size = sizeof...(Dims);
  static constexpr int link_count = sizeof...(Links);
  static constexpr bool pads = (makes_padding<typename Links::Transform> || ...);
  using Indices = Array<Index, size>;  // One for each dimension, hidden or not.
  using VisibleIds = Sequence<Visible...>;

  template <int Id>
  using DimAt = TypeAt<Id, Tuple<Dims...>>;
  template <int L>
  using LinkAt = TypeAt<L, Tuple<Links...>>;

  PLEAT_HOST_DEVICE static constexpr Array<int, rank> visible() { return {Visible...}; }

  // Where the visible dimension of this name stands, or -1.
  template <class AnyLabel>
  PLEAT_HOST_DEVICE static constexpr int position() {
    constexpr bool match[] = {same<typename DimAt<Visible>::Label, AnyLabel>..., false};
    for (int p = 0; p != rank; ++p) {
      if (match[p]) return p;
    }
    return -1;
  }

  template <int Id>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto length() const {
    return get<Id>(this->dims).length;
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Indices lengths() const { return lengths(Iota<size>{}); }

  PLEAT_HOST_DEVICE static constexpr Array<Ancestry, size> ancestry() {
    Array<Ancestry, size> all{};
    for (int p = 0; p != rank; ++p) all[visible()[p]] = {uint64{1} << p, true, true, true};
    inherit(all, Iota<link_count>{});
    return all;
  }

  // Whether each index is a sum of functions of one visible index each.
  PLEAT_HOST_DEVICE static constexpr bool separable() {
    const auto all = ancestry();
    const auto mixes = [](auto uppers) {
      uint64 tops = 0;
      for (const Ancestry& upper : uppers) tops |= upper.tops;
      return count_bits(tops) > 1;
    };
    return ((is_affine<typename Links::Transform> || !mixes(Links::uppers(all))) && ...);
  }

  // Every dimension's index. Unless Signed, a negative visible index gives arbitrary hidden ones.
  template <bool Signed = false>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Indices descend([[maybe_unused]] const Array<Index, rank>& index) const {
    Indices all{};
    [[maybe_unused]] int p = 0;
    ((all.items[Visible] = index.items[p++]), ...);
    descend_links<Signed>(all, Iota<link_count>{});
    return all;
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr bool valid(const Indices& all) const { return valid(all, Iota<size>{}); }

 private:
  // Only a merge cares. Padding can make a hidden dimension's index negative.
  template <int L, bool Signed>
  PLEAT_HOST_DEVICE static constexpr bool may_be_negative() {
    if constexpr (is_merge<typename LinkAt<L>::Transform>) {
      constexpr int upper = LinkAt<L>::upper_ids()[0];
      return Signed || ((upper != Visible) && ...);
    } else {
      return false;
    }
  }

  template <int... Id>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Indices lengths(Sequence<Id...>) const {
    return {value_of(length<Id>())...};
  }

  template <bool Signed, int... L>
  PLEAT_HOST_DEVICE constexpr void descend_links(Indices& all, Sequence<L...>) const {
    constexpr int last = link_count - 1;
    (get<last - L>(this->links).template descend<may_be_negative<last - L, Signed>()>(all.items), ...);
  }

  template <int... Id>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr bool valid(const Indices& all, Sequence<Id...>) const {
    constexpr auto kin = ancestry();
    return (int{!kin[Id].bounded || within<Index>(all[Id], value_of(length<Id>()))} & ...) != 0;
  }

  template <int... L>
  PLEAT_HOST_DEVICE static constexpr void inherit(Array<Ancestry, size>& all, Sequence<L...>) {
    (inherit<LinkAt<link_count - 1 - L>>(all), ...);
  }

  template <class Next>
  PLEAT_HOST_DEVICE static constexpr void inherit(Array<Ancestry, size>& all) {
    using Transform = typename Next::Transform;
    Ancestry below{0, false, makes_padding<Transform>, is_affine<Transform>};
    for (const Ancestry& upper : Next::uppers(all)) {
      below.tops |= upper.tops;
      below.affine = below.affine && upper.affine;
    }
    for (const int id : Next::lower_ids()) all[id] = below;
  }
};

template <class Visible, class Dims, class Links>
PLEAT_HOST_DEVICE constexpr Graph<Visible, Dims, Links> make_graph(const Dims& dims, const Links& links) {
  return {{dims, links}};
}

// The visible dimensions after a link: its uppers stand where the first of its lowers stood, or last.
template <class Old, class Next>
PLEAT_HOST_DEVICE constexpr auto visible_after() {
  Array<int, Old::rank - Next::lower_count + Next::upper_count> result{};
  int count = 0;
  bool placed = false;
  for (int p = 0; p <= Old::rank; ++p) {
    bool replaced = p == Old::rank;
    for (const int lower : Next::lower_ids()) replaced = replaced || lower == Old::visible()[p];
    if (!replaced) {
      result[count++] = Old::visible()[p];
    } else if (!placed) {
      for (const int upper : Next::upper_ids()) result[count++] = upper;
      placed = true;
    }
  }
  return result;
}

template <class Old, class Next, int... P>
PLEAT_HOST_DEVICE constexpr auto visible_after(Sequence<P...>) {
  [[maybe_unused]] constexpr auto ids = visible_after<Old, Next>();
  return Sequence<ids.items[P]...>{};
}

template <int First, int... I>
PLEAT_HOST_DEVICE Sequence<(First + I)...> count_from(Sequence<I...>);

// The graph with one more link, from the dimensions numbered Lower to new ones.
template <int... Lower, class Old, class Transform, class... Uppers>
PLEAT_HOST_DEVICE constexpr auto extend(const Old& old, const Transform& transform, const Uppers&... uppers) {
  using Upper = decltype(count_from<Old::size>(Iota<sizeof...(Uppers)>{}));
  using Next = Link<Transform, Sequence<Lower...>, Upper>;
  using Visible = decltype(visible_after<Old, Next>(Iota<Old::rank - Next::lower_count + Next::upper_count>{}));
  using Last = Sequence<Old::link_count>;
  // Built in place, since each copy of a graph is one more for the compiler to take apart.
  return Graph<Visible, decltype(append(old.dims, Upper{}, uppers...)), decltype(append(old.links, Last{}, Next{}))>{
      {append(old.dims, Upper{}, uppers...), append(old.links, Last{}, Next{transform})}};
}

}  // namespace pleat::detail
