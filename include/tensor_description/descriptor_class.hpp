// The descriptor: its queries, and the transforms that make one from another.
//
// A transform's new dimensions stand where the first of those that it replaces stood. The others pass through.
#pragma once

#include "naming.hpp"
#include "remap.hpp"

namespace pleat {

template <class AnyGraph>
class Descriptor;

namespace detail {

template <class AnyGraph>
PLEAT_HOST_DEVICE constexpr Descriptor<AnyGraph> describe(const AnyGraph& graph) {
  return {graph};
}

template <class T>
inline constexpr bool is_term = requires { typename T::Coefficient; };

// Of an embed's terms, which may follow a constant.
template <class... Dims, class... Coefficients>
PLEAT_HOST_DEVICE LabelList<typename Dims::Label...> labels_of(Term<Dims, Coefficients>... terms);
template <Number First, class... Dims, class... Coefficients>
PLEAT_HOST_DEVICE LabelList<typename Dims::Label...> labels_of(First constant, Term<Dims, Coefficients>... terms);

template <class Graph, bool Empty = __is_empty(Graph)>
struct HasGraph {
  Graph graph;
};
template <class Graph>
struct HasGraph<Graph, true> {
  PLEAT_NO_STORAGE Graph graph;
};

}  // namespace detail

template <class AnyGraph>
class Descriptor : public detail::HasGraph<AnyGraph> {
  template <Name... Ns>
  using Labels = detail::LabelList<detail::LabelOf<Ns>...>;
  template <class Used, class Made = detail::LabelList<>>
  using FaultIn = decltype(detail::fault_in_names<AnyGraph>(Used{}, Made{}));
  using Mistake = Descriptor<detail::Mistaken>;

 public:
  using Graph = AnyGraph;
  // int64 if any number in the descriptor needs it, else int32.
  using Index = typename Graph::Index;
  static constexpr int rank = Graph::rank;
  using Indices = Array<Index, rank>;

  using detail::HasGraph<AnyGraph>::graph;  // For the library's own analyses.

  // Where a dimension stands among the indices.
  template <Name N>
  PLEAT_HOST_DEVICE static constexpr auto position() {
    using Wrong = FaultIn<Labels<N>>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<int>(Wrong{});
    } else {
      return Graph::template position<detail::LabelOf<N>>();
    }
  }

  // As it was given: a Constant if it is static.
  template <Name N>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto length() const {
    using Wrong = FaultIn<Labels<N>>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Constant<1>>(Wrong{});
    } else {
      return graph.template length<id<+N>>();
    }
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Indices lengths() const { return lengths(typename Graph::VisibleIds{}); }

  // The number of indices, padding included.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int64 element_count() const {
    int64 count = 1;
    for (const Index length : lengths()) count = detail::checked_product<int64>(count, length);
    return count;
  }

  // Every valid offset is in [0, span): the memory of the base descriptor.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto span() const { return graph.template length<0>(); }

  // False for padding, and for an index outside the lengths.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr bool valid(const Indices& index) const {
    return graph.valid(graph.descend(index));
  }

  // Of a valid index.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Index offset(const Indices& index) const { return graph.descend(index)[0]; }

  // The same element's index in the base descriptor. Padding lies outside the base's lengths.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto base_index(const Indices& index) const {
    return Graph::template LinkAt<0>::uppers(graph.descend(index));
  }

  // The pass-through transform: the same dimension under another name.
  template <Name Old, Name New>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto rename() const {
    using Wrong = FaultIn<Labels<Old>, Labels<New>>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Mistake>(Wrong{});
    } else {
      return transform<+Old>(detail::affine<Kind::pass_through>(0_c, 1_c), dim<+New>(length<+Old>()));
    }
  }

  template <Name N, detail::Number Left, detail::Number Right>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto pad(Left left, Right right) const {
    using Wrong = FaultIn<Labels<N>, Labels<N>>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Mistake>(Wrong{});
    } else {
      PLEAT_REQUIRE(detail::at_most(0_c, left), "Padding must not be negative", text<N>(), left, 0);
      PLEAT_REQUIRE(detail::at_most(0_c, right), "Padding must not be negative", text<N>(), right, 0);
      constexpr bool pads = !detail::is_constant<Left, 0> || !detail::is_constant<Right, 0>;
      return transform<+N>(detail::affine<Kind::pad, pads>(0_c - left, 1_c),
                           dim<+N>(detail::sum(left, length<+N>(), right)));
    }
  }

  // Padding that is not zeros: the elements mirrored about the first and the last, those two repeated, or the other
  // end.
  template <Name N, detail::Number Left, detail::Number Right>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto pad_reflect(Left left, Right right) const {
    using Wrong = FaultIn<Labels<N>, Labels<N>>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Mistake>(Wrong{});
    } else {
      return bordered<+N, PaddingMode::reflect>(left, right, length<+N>() - 1_c);
    }
  }
  template <Name N, detail::Number Left, detail::Number Right>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto pad_replicate(Left left, Right right) const {
    using Wrong = FaultIn<Labels<N>, Labels<N>>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Mistake>(Wrong{});
    } else {
      return bordered<+N, PaddingMode::replicate>(left, right, detail::larger(left, right));
    }
  }
  template <Name N, detail::Number Left, detail::Number Right>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto pad_circular(Left left, Right right) const {
    using Wrong = FaultIn<Labels<N>, Labels<N>>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Mistake>(Wrong{});
    } else {
      return bordered<+N, PaddingMode::circular>(left, right, length<+N>());
    }
  }

  // The dimension over and over, up to a new length.
  template <Name N, detail::Number Length>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto modulo(Length repeated) const {
    using Wrong = FaultIn<Labels<N>, Labels<N>>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Mistake>(Wrong{});
    } else {
      require_elements<+N>();
      using Modulo = detail::Modulo<decltype(detail::divisor(length<+N>()))>;
      return transform<+N>(Modulo{detail::tuple(detail::divisor(length<+N>()))}, dim<+N>(repeated));
    }
  }

  // Old index = table[new index]. An entry outside the old length is padding.
  template <Name N, int Count>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto lookup(const Array<int, Count>& table) const {
    using Wrong = FaultIn<Labels<N>, Labels<N>>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Mistake>(Wrong{});
    } else {
      return transform<+N>(detail::Lookup<Count>{table}, dim<+N>(Constant<Count>{}));
    }
  }

  // One dimension whose digits are the Parts, outermost first.
  template <Name Whole, Name... Parts>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto merge() const {
    static_assert(sizeof...(Parts) > 0, "A merge names the new dimension and then at least one old one.");
    using Wrong = FaultIn<Labels<Parts...>, Labels<Whole>>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Mistake>(Wrong{});
    } else {
      using Merge = detail::Merge<decltype(detail::divisor(length<+Parts>()))...>;
      return transform<+Parts...>(Merge{detail::tuple(detail::divisor(length<+Parts>())...)},
                                  dim<+Whole>(detail::product(widened(length<+Parts>())...)));
    }
  }

  // The inverse of merge: unmerge<"c">(dim<"group">(4_c), dim<"c">(16_c)).
  template <Name Whole, class... Parts>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto unmerge(Parts... parts) const {
    using Wrong = FaultIn<Labels<Whole>, detail::LabelList<typename Parts::Label...>>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Mistake>(Wrong{});
    } else {
      PLEAT_REQUIRE(detail::equal(detail::product(widened(parts.length)...), length<+Whole>()),
                    "The lengths of an unmerge must multiply out to the length that they replace", text<Whole>(),
                    detail::product(widened(parts.length)...), length<+Whole>());
      return transform<+Whole>(place_values<Kind::unmerge>(detail::tuple(), parts.length...), parts...);
    }
  }

  // Old index = constant + the sum of coefficient * new index. The constant may be left out.
  template <Name N, class First, class... Terms>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto embed(First constant, Terms... terms) const {
    using Wrong = FaultIn<Labels<N>, decltype(detail::labels_of(constant, terms...))>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Mistake>(Wrong{});
    } else if constexpr (detail::is_term<First>) {
      return embed<+N>(0_c, constant, terms...);
    } else {
      PLEAT_REQUIRE(detail::at_most(0_c, lowest_of(constant, terms...)),
                    "An embed must not reach below index 0, so pad the dimension first", text<N>(),
                    lowest_of(constant, terms...), 0);
      PLEAT_REQUIRE(detail::at_most(end_of(constant, terms...), length<+N>()),
                    "An embed must not reach past the length of its dimension, so pad that first", text<N>(),
                    end_of(constant, terms...), length<+N>());
      return transform<+N>(detail::affine<Kind::embed>(constant, terms.coefficient...), terms.dim...);
    }
  }

  // `count` indices from `first` on.
  template <Name N, detail::Number First, detail::Number Count>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto slice(First first, Count count) const {
    using Wrong = FaultIn<Labels<N>, Labels<N>>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Mistake>(Wrong{});
    } else {
      require_range<N>(first, count);
      return transform<+N>(detail::affine<Kind::slice>(first, 1_c), dim<+N>(count));
    }
  }

  // Fixes a dimension's index, and so removes the dimension.
  template <Name N, detail::Number At>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto freeze(At index) const {
    using Wrong = FaultIn<Labels<N>>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Mistake>(Wrong{});
    } else {
      require_range<N>(index, 1_c);
      return transform<+N>(detail::affine<Kind::freeze>(index));
    }
  }

  // A new last dimension, along which every element repeats.
  template <Name N, detail::Number Length>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto broadcast(Length length) const {
    using Wrong = FaultIn<Labels<>, Labels<N>>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Mistake>(Wrong{});
    } else {
      return transform<>(detail::Broadcast{}, dim<+N>(length));
    }
  }

  template <Name... Order>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto reorder() const {
    using Wrong = FaultIn<Labels<Order...>>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Mistake>(Wrong{});
    } else if constexpr (sizeof...(Order) != rank) {
      static_assert(sizeof...(Order) == rank, "A reorder must name every dimension.");
      return Mistake{};
    } else {
      return detail::describe(detail::make_graph<detail::Sequence<id<+Order>...>>(graph.dims, graph.links));
    }
  }

  // Permutes each row's chunks, to spread a column over the banks of shared memory:
  // column XOR chunk * (row / rows % period). Chunk and period are powers of two.
  template <Name Row, Name Column, int64 Chunk, int64 Period, int64 Rows = 1>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto swizzle(Constant<Chunk> chunk, Constant<Period> period,
                                                         Constant<Rows> /*rows*/ = {}) const {
    static_assert(Chunk > 0 && Period > 0 && Rows > 0 && ((Chunk * Period) & (Chunk * Period - 1)) == 0,
                  "A swizzle's chunk and period must be powers of two, and its rows positive.");
    using Wrong = FaultIn<Labels<Row, Column>, Labels<Row, Column>>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Mistake>(Wrong{});
    } else {
      PLEAT_REQUIRE(detail::divides(chunk * period, length<+Column>()),
                    "A swizzled length must be a multiple of the chunk times the period", text<Column>(),
                    length<+Column>(), chunk * period);
      return transform<+Row, +Column>(detail::Swizzle<Chunk, Period, Rows>{}, dim<+Row>(length<+Row>()),
                                      dim<+Column>(length<+Column>()));
    }
  }

  // Any transform, your own too: it replaces the dimensions Lower with `uppers`.
  //
  //   struct Wrap {                                  // trivially copyable and default-constructible
  //     static constexpr const char* name = "wrap";
  //     static constexpr bool pads = false;          // optional; if true, a lower index out of range is padding
  //     static constexpr int moves_runs_of = 1;      // optional, from one dimension to one: docs/tutorial.md
  //     int length;
  //     template <class Index>
  //     PLEAT_HOST_DEVICE constexpr Array<Index, 1> lower(Array<Index, 1> upper) const { return {upper[0] % length}; }
  //   };
  //
  // `lower` is also called on indices that are negative or past the new lengths, and may then return anything.
  template <Name... Lower, class Transform, class... Uppers>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto transform([[maybe_unused]] const Transform& map,
                                                           [[maybe_unused]] Uppers... uppers) const {
    using Wrong = FaultIn<Labels<Lower...>, detail::LabelList<typename Uppers::Label...>>;
    if constexpr (detail::is_fault<Wrong>) {
      return detail::reported<Mistake>(Wrong{});
    } else {
      using Extended = decltype(detail::extend<id<+Lower>...>(graph, map, uppers...));
      return Descriptor<Extended>{{detail::extend<id<+Lower>...>(graph, map, uppers...)}};
    }
  }

 private:
  using Kind = detail::AffineKind;

  template <Name N>
  static constexpr int id = Graph::visible()[Graph::template position<detail::LabelOf<N>>()];

  template <Name N>
  PLEAT_HOST_DEVICE static constexpr const char* text() {
    return detail::text_of<detail::LabelOf<N>>();
  }

  template <int... Id>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Indices lengths(detail::Sequence<Id...>) const {
    return {detail::value_of(graph.template length<Id>())...};
  }

  template <class Length>
  PLEAT_HOST_DEVICE static constexpr auto widened(Length length) {
    return detail::widen_to<Index>(length);
  }

  template <class Term>
  PLEAT_HOST_DEVICE static constexpr auto reach(Term term) {
    return (widened(term.dim.length) - 1_c) * term.coefficient;
  }

  // The range that an embed reaches. Both ends are 0 if it has no index at all.
  template <class First, class... Terms>
  PLEAT_HOST_DEVICE static constexpr auto lowest_of(First constant, Terms... terms) {
    return detail::product(detail::smaller(terms.dim.length, 1_c)...) *
           detail::sum(constant, detail::smaller(reach(terms), 0_c)...);
  }
  template <class First, class... Terms>
  PLEAT_HOST_DEVICE static constexpr auto end_of(First constant, Terms... terms) {
    return detail::product(detail::smaller(terms.dim.length, 1_c)...) *
           detail::sum(constant, detail::larger(reach(terms), 0_c)..., 1_c);
  }

  // The affine map whose coefficients are the place values of digits with these lengths.
  template <Kind Made, int... I, class... Done>
  PLEAT_HOST_DEVICE static constexpr auto place_values(const detail::Slots<detail::Sequence<I...>, Done...>& done) {
    return detail::affine<Made>(0_c, detail::get<I>(done)...);
  }
  template <Kind Made, class Done, class First, class... Rest>
  PLEAT_HOST_DEVICE static constexpr auto place_values(const Done& done, First /*length*/, Rest... rest) {
    return place_values<Made>(detail::append(done, detail::Sequence<Done::size>{}, detail::product(widened(rest)...)),
                              rest...);
  }

  template <Name N, PaddingMode Mode, class Left, class Right, class Most>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto bordered(Left left, Right right, [[maybe_unused]] Most most) const {
    require_elements<+N>();
    PLEAT_REQUIRE(detail::at_most(0_c, detail::smaller(left, right)), "Padding must not be negative", text<N>(),
                  detail::smaller(left, right), 0);
    PLEAT_REQUIRE(detail::at_most(detail::larger(left, right), most), "Padding must be no longer than what it repeats",
                  text<N>(), detail::larger(left, right), most);
    using Own = decltype(length<+N>());
    return transform<+N>(detail::Bordered<Mode, detail::Stored<Left>, Own>{detail::tuple(
                             static_cast<detail::Stored<Left>>(left), length<+N>())},
                         dim<+N>(detail::sum(left, length<+N>(), right)));
  }

  template <Name N>
  PLEAT_HOST_DEVICE constexpr auto require_elements() const {
    PLEAT_REQUIRE(detail::at_most(1_c, length<+N>()), "A dimension that is repeated must not be empty", text<N>(),
                  length<+N>(), 1);
  }

  template <Name N, class First, class Count>
  PLEAT_HOST_DEVICE constexpr auto require_range([[maybe_unused]] First first, [[maybe_unused]] Count count) const {
    PLEAT_REQUIRE(detail::at_most(0_c, first), "A slice or a frozen index must not start below 0", text<N>(), first, 0);
    PLEAT_REQUIRE(detail::at_most(detail::plus(first, count), length<+N>()),
                  "A slice or a frozen index must end within the length of its dimension", text<N>(),
                  detail::plus(first, count), length<+N>());
  }
};

}  // namespace pleat
