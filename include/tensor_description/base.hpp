// The descriptors that chains start from.
#pragma once

#include "descriptor_class.hpp"

namespace pleat {
namespace detail {

template <class AnyTerm>
PLEAT_HOST_DEVICE constexpr auto require_forward(AnyTerm term) {
  PLEAT_REQUIRE(at_most(0_c, term.coefficient),
                "A stride must not be negative, though an embed can reverse a dimension",
                text_of<typename decltype(term.dim)::Label>(), term.coefficient, 0);
}

}  // namespace detail

// Any strides: strided(term<"row">(rows, pitch), term<"column">(columns, 1_c)).
template <class... Terms>
PLEAT_HOST_DEVICE constexpr auto strided(Terms... terms) {
  using namespace detail;
  using Index = IndexFor<decltype(terms.dim.length)..., typename Terms::Coefficient...>;
  (require_forward(terms), ...);
  const auto full = product(smaller(terms.dim.length, 1_c)...);
  const auto span = times(full, sum(1_c, times(widen_to<Index>(terms.dim.length) - 1_c, terms.coefficient)...));
  const auto memory = make_graph<Sequence<0>>(tuple(dim<"offset">(span)), tuple());
  using Made = LabelList<typename decltype(terms.dim)::Label...>;
  using Wrong = decltype(fault_in_names<Graph<Sequence<>, Tuple<Dim<Label<>, int>>, Tuple<>>>(LabelList<>{}, Made{}));
  if constexpr (is_fault<Wrong>) {
    return reported<Descriptor<Mistaken>>(Wrong{});
  } else {
    return describe(extend<0>(memory, affine<AffineKind::strided>(0_c, terms.coefficient...), terms.dim...));
  }
}

namespace detail {

template <class... Dims>
PLEAT_HOST_DEVICE constexpr auto last_length(Dims... dims) {
  return get<sizeof...(Dims)>(tuple(1_c, dims.length...));
}

// Row-major, where a row of the last dimension takes `pitch` elements.
template <class Index, class Pitch, int... I, class... Dims>
PLEAT_HOST_DEVICE constexpr auto row_major([[maybe_unused]] Pitch pitch, Sequence<I...>, Dims... dims) {
  [[maybe_unused]] const auto extent = [&]<int Outer, int Inner, class AnyDim>(AnyDim inner) {
    if constexpr (Inner <= Outer) {
      return 1_c;
    } else if constexpr (Inner == sizeof...(I) - 1) {
      return widen_to<Index>(pitch);
    } else {
      return widen_to<Index>(inner.length);
    }
  };
  [[maybe_unused]] const auto with_stride = [&]<int Outer, class AnyDim>(AnyDim outer) {
    const auto stride = product(extent.template operator()<Outer, I>(dims)...);
    return Term<AnyDim, Plain<decltype(stride)>>{outer, stride};
  };
  return strided(with_stride.template operator()<I>(dims)...);
}

}  // namespace detail

// Row-major, with each row of the last dimension starting at a multiple of the alignment.
template <int64 Alignment, class... Dims>
PLEAT_HOST_DEVICE constexpr auto aligned(Constant<Alignment> alignment, Dims... dims) {
  static_assert(Alignment > 0, "An alignment must be positive.");
  const auto row = detail::last_length(dims...);
  using Index = detail::IndexFor<typename Dims::Length...>;
  if constexpr (detail::factor_of<detail::Plain<decltype(row)>> % Alignment == 0) {
    return detail::row_major<Index>(row, detail::Iota<sizeof...(Dims)>{}, dims...);
  } else {
    const auto pitch = detail::quotient(row + Constant<Alignment - 1>{}, alignment) * alignment;
    return detail::row_major<Index>(pitch, detail::Iota<sizeof...(Dims)>{}, dims...);
  }
}

// Row-major with no gaps: packed(dim<"n">(n), dim<"c">(64_c), dim<"h">(h), dim<"w">(w)).
template <class... Dims>
PLEAT_HOST_DEVICE constexpr auto packed(Dims... dims) {
  return detail::row_major<detail::IndexFor<typename Dims::Length...>>(detail::last_length(dims...),
                                                                       detail::Iota<sizeof...(Dims)>{}, dims...);
}

}  // namespace pleat
