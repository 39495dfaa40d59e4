// Operands whose elements are worked out on their way into a kernel: mapped() and concatenated().
//
// One has a view as a tensor does. Whatever is done to that view is done to each of its parts, so every part keeps the
// vectors of its own layout.
#pragma once

#include "../../utility/unset.hpp"
#include "indices.hpp"
#include "window.hpp"

namespace pleat {
namespace detail {

// In place of a functor. Each part is padded to the whole length, so at most one has an element at any index.
struct SideBySide {};

template <class Functor, class Indices, class... Parts>
struct Computed;

template <class Functor, int... I, class... Parts>
struct Computed<Functor, Sequence<I...>, Parts...> {
  using First = TypeAt<0, Tuple<Parts...>>;
  using Element = typename First::Element;
  using View = typename First::View;

  View view;
  Unset<Functor> functor;
  Tuple<Parts...> parts;

  template <class Other>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto seen_as(const Other& other) const {
    return of(functor, get<I>(parts).seen_as(grafted<View>(get<I>(parts).view, other))...);
  }

  // The other's functors and pointers.
  template <class Other>
  PLEAT_HOST_DEVICE void take_from(const Other& other) {
    functor.copy(other.functor);
    (take(item<I>(parts), get<I>(other.parts)), ...);
  }

 private:
  template <class Head, class... Rest>
  PLEAT_HOST_DEVICE static constexpr auto of(const Unset<Functor>& own, const Head& head, const Rest&... rest) {
    return Computed<Functor, Sequence<I...>, Head, Rest...>{head.view, own, tuple(head, rest...)};
  }

  template <class Part, class Other>
  PLEAT_HOST_DEVICE static void take(Part& part, const Other& other) {
    if constexpr (is_computed<Part>) {
      part.take_from(other);
    } else {
      part.data = other.data;
    }
  }
};

// The first part gives the dimensions.
template <class Functor, class First, class... Others>
PLEAT_HOST_DEVICE constexpr auto computed(const Functor& functor, const First& first, const Others&... others) {
  return Computed<Functor, Iota<1 + sizeof...(Others)>, First,
                  decltype(others.seen_as(shaped_like(others.view, first.view)))...>{
      first.view, Unset<Functor>(functor), tuple(first, others.seen_as(shaped_like(others.view, first.view))...)};
}

template <class Along, class Part, class... Rest>
PLEAT_HOST_DEVICE constexpr auto total_length(const Part& part, const Rest&... rest) {
  return sum(part.view.template length<Along::name>(), rest.view.template length<Along::name>()...);
}

// The first Left parts are yet to be padded. Each goes to the back once it is.
template <class Along, int Left, class Before, class After, class Part, class... Rest>
PLEAT_HOST_DEVICE constexpr auto side_by_side([[maybe_unused]] Before before, [[maybe_unused]] After from_here,
                                              const Part& part, const Rest&... rest) {
  if constexpr (Left == 0) {
    return computed(SideBySide{}, part, rest...);
  } else {
    const auto own = total_length<Along>(part);
    const auto after = minus(from_here, own);
    return side_by_side<Along, Left - 1>(plus(before, own), after, rest...,
                                         part.seen_as(part.view.template pad<Along::name>(before, after)));
  }
}

}  // namespace detail

// The operand whose elements are functor(element, extra...), rounded to its own type. Each extra is the element of
// another tensor at the same index, and that tensor repeats along the dimensions that it lacks. Padding stays zero.
template <class Functor, class Operand, class... Extras>
PLEAT_HOST_DEVICE constexpr auto mapped(const Functor& functor, const Operand& operand, const Extras&... extras) {
  return detail::computed(functor, operand, extras...);
}

// The operand in which these follow each other along N. They may differ in that length, and in their layouts.
template <Name N, class First, class... Others>
PLEAT_HOST_DEVICE constexpr auto concatenated(const First& first, const Others&... others) {
  using namespace detail;
  static_assert(
      ((same<typename First::Element, typename Others::Element> && First::View::rank == Others::View::rank) && ...),
      "Tensors that are concatenated must have one type of element, and the same dimensions.");
  using Along = LabelOf<N>;
  return side_by_side<Along, 1 + sizeof...(Others)>(0_c, total_length<Along>(first, others...), first, others...);
}

// It only loads. It must not move between start_load() and finish_load().
template <class Shape, class Functor, int... I, class... Parts, int Along, int Width>
class Window<Shape, detail::Computed<Functor, detail::Sequence<I...>, Parts...>, Along, Width> {
  using Operand = detail::Computed<Functor, detail::Sequence<I...>, Parts...>;
  using Element = typename Operand::Element;
  using View = typename Operand::View;
  template <class Part>
  using On = Window<Shape, decltype(detail::checked(detail::some<Part>()))>;

  // A functor's extras are mostly small and in the cache, and would take more registers than the operand itself.
  static constexpr bool joins = detail::same<Functor, detail::SideBySide>;
  template <int Place>
  static constexpr bool early = joins || Place == 0;
  struct Late {};

 public:
  using Values = Registers<Element, Shape, Along, Width>;
  using Mask = Array<bool, Shape::elements>;
  using Pending = detail::Tuple<detail::Choose<early<I>, typename On<Parts>::Pending, Late>...>;
  static constexpr int along = Along;
  static constexpr int width = Width;

  PLEAT_DEVICE Window(const Operand& operand, const typename View::Indices& origin, int thread)
      : functor_(operand.functor),
        windows_(detail::tuple(on(detail::get<I>(operand.parts), origin, thread, detail::Iota<View::rank>{})...)) {}

  template <int Position>
  PLEAT_DEVICE void move(typename View::Index by) {
    (detail::item<I>(windows_).template move<Position>(by), ...);
  }

  template <int Position>
  PLEAT_DEVICE void settle_along() {
    (detail::item<I>(windows_).template settle_along<Position>(), ...);
  }

  [[nodiscard]] PLEAT_DEVICE Values load() const { return finish_load(start_load()); }

  [[nodiscard]] PLEAT_DEVICE Pending start_load() const { return detail::tuple(start<I>()...); }

  [[nodiscard]] PLEAT_DEVICE Values finish_load(const Pending& pending) const { return combine(finish<I>(pending)...); }

  [[nodiscard]] PLEAT_DEVICE Mask mask() const {
    const Mask each[] = {detail::get<early<I> ? I : 0>(windows_).mask()...};
    Mask any;
    PLEAT_UNROLL
    for (int element = 0; element < Shape::elements; ++element) any[element] = (each[I][element] || ...);
    return any;
  }

 private:
  template <class Part, int... P>
  PLEAT_DEVICE static On<Part> on(const Part& part, const typename View::Indices& origin, int thread,
                                  detail::Sequence<P...>) {
    return On<Part>(detail::checked(part), {static_cast<typename Part::View::Index>(origin[P])...}, thread);
  }

  template <int Place>
  [[nodiscard]] PLEAT_DEVICE auto start() const {
    if constexpr (early<Place>) {
      return detail::get<Place>(windows_).start_load();
    } else {
      return Late{};
    }
  }

  template <int Place>
  [[nodiscard]] PLEAT_DEVICE auto finish([[maybe_unused]] const Pending& pending) const {
    if constexpr (early<Place>) {
      return detail::get<Place>(windows_).finish_load(detail::get<Place>(pending));
    } else {
      return detail::get<Place>(windows_).load();
    }
  }

  template <class Own, class... Others>
  [[nodiscard]] PLEAT_DEVICE Values combine(const Own& own, const Others&... others) const {
    Values values{};
    if constexpr (joins) {
      (overlay(values, own), ..., overlay(values, others));
    } else {
      using Value = Accumulator<Element>;
      const Mask valid = mask();
      PLEAT_UNROLL
      for (int element = 0; element < Shape::elements; ++element) {
        const auto result =
            functor_.value(convert<Value>(own[element]), detail::argument_of<Value>(others[element])...);
        values.set(element, valid[element] ? convert<Element>(result) : Element{});
      }
    }
    return values;
  }

  // Padding is zero bits.
  template <class Part>
  PLEAT_DEVICE static void overlay(Values& values, const Part& part) {
    PLEAT_UNROLL
    for (int v = 0; v < Values::vector_count; ++v) {
      const auto vector = part.template gather<Along, Width>(Values::element(v, 0));
      PLEAT_UNROLL
      for (int w = 0; w < vector.word_count; ++w) values.vectors[v].words[w] |= vector.words[w];
    }
  }

  detail::Unset<Functor> functor_;
  detail::Tuple<On<Parts>...> windows_;
};

}  // namespace pleat
