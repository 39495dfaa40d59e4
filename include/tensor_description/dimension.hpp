// Named dimensions.
#pragma once

#include "../utility/number.hpp"

namespace pleat {

// A string as a template argument. It appears only in calls: nvcc cannot launch a kernel whose type holds one.
template <int Size>
struct Name {
  char text[Size]{};

  constexpr Name() = default;
  PLEAT_HOST_DEVICE constexpr Name(const char (&literal)[Size]) {  // NOLINT(google-explicit-constructor)
    for (int i = 0; i < Size; ++i) text[i] = literal[i];
  }

  // A template passes its Name on as dim<+N>. nvcc rewrites host code with each specialisation spelled as it first met
  // it, and it cannot spell a plain N.
  PLEAT_HOST_DEVICE constexpr Name operator+() const { return Name(text); }
};

namespace detail {

// A name as a type.
template <char... Letters>
struct Label {
  static constexpr Name<sizeof...(Letters) + 1> name{{Letters..., '\0'}};
  template <char... More>
  using Suffixed = Label<Letters..., More...>;
};

template <Name N, int... I>
PLEAT_HOST_DEVICE Label<N.text[I]...> spell(Sequence<I...>);
template <Name N>
using LabelOf = decltype(spell<+N>(Iota<sizeof(N.text) - 1>{}));

// For messages, which only the host prints.
template <class AnyLabel>
PLEAT_HOST_DEVICE constexpr const char* text_of() {
#if defined(PLEAT_DEVICE_PASS)
  return nullptr;
#else
  return AnyLabel::name.text;
#endif
}

template <class DimLabel, class DimLength>
struct Dim {
  using Label = DimLabel;
  using Length = DimLength;
  PLEAT_NO_STORAGE Length length;
  char : 0;  // Without it, nvcc gives an empty one no byte on the device.
};

template <class AnyDim, class TermCoefficient>
struct Term {
  using Coefficient = TermCoefficient;
  AnyDim dim;
  Coefficient coefficient;
};

}  // namespace detail

// A dimension with its length, which may be zero.
template <Name N, detail::Number Length>
PLEAT_HOST_DEVICE constexpr auto dim(Length length) {
  using Label = detail::LabelOf<N>;
  PLEAT_REQUIRE(detail::at_most(0_c, length), "A length must not be negative", detail::text_of<Label>(), length, 0);
  return detail::Dim<Label, detail::Stored<Length>>{static_cast<detail::Stored<Length>>(length)};
}

// A dimension with what each step along it adds: a stride in strided(), a coefficient in embed().
template <Name N, detail::Number Length, detail::Number Coefficient>
PLEAT_HOST_DEVICE constexpr auto term(Length length, Coefficient coefficient) {
  using Kept = detail::Stored<Coefficient>;
  return detail::Term<decltype(dim<+N>(length)), Kept>{dim<+N>(length), static_cast<Kept>(coefficient)};
}

}  // namespace pleat
