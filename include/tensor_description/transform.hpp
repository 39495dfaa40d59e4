// The three kinds of index map from which most built-in transforms are made. Each takes the indices of the dimensions
// that it creates (upper) to those of the dimensions that it replaces (lower).
#pragma once

#include "../utility/divisor.hpp"
#include "../utility/tuple.hpp"
#include "profile.hpp"

namespace pleat::detail {

enum class AffineKind { strided, pass_through, pad, unmerge, embed, slice, freeze };

template <class Origin, class Coefficients, bool Empty = __is_empty(Origin) && __is_empty(Coefficients)>
struct AffineNumbers {
  Origin constant;
  Coefficients coefficients;
};
template <class Origin, class Coefficients>
struct AffineNumbers<Origin, Coefficients, true> {
  PLEAT_NO_STORAGE Origin constant;
  PLEAT_NO_STORAGE Coefficients coefficients;
};

// lower = constant + the sum of coefficient * upper. With Pads, a lower index outside its length is padding.
template <AffineKind Kind, bool Pads, class Origin, class... Coefficients>
struct Affine : AffineNumbers<Origin, Tuple<Coefficients...>> {
  static constexpr AffineKind kind = Kind;
  static constexpr bool affine = true;
  static constexpr bool pads = Pads;
  static constexpr int uppers = sizeof...(Coefficients);
  using Width = IndexFor<Origin, Coefficients...>;

  template <Seeing Sees, int... I>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Array<Known, uppers> known_coefficients(Sequence<I...>) const {
    return {known<Sees>(get<I>(this->coefficients))...};
  }

  template <Seeing Sees>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Profiles<uppers> analyse(Array<Profile, 1> lowers,
                                                                     Array<Known, uppers> lengths) const {
    Profile below = lowers[0];
    const Known start = known<Sees>(this->constant);
    const auto weights = known_coefficients<Sees>(Iota<uppers>{});
    if constexpr (Pads) {
      const bool adds_nothing = below.length.exact && lengths[0].is(below.length.value);
      if (!adds_nothing) below.valid_run = greater<int64>(gcd(below.valid_run, below.length.value), 1);
    }
    Profiles<uppers> result{{}, below.alignment(start.value)};
    for (int i = 0; i != uppers; ++i) {
      int64 others = start.value;
      for (int j = 0; j != uppers; ++j) {
        if (j != i && !lengths[j].is(1)) others = gcd(others, weights[j].value);
      }
      Profile& seen = result.upper[i];
      if (weights[i].is(1)) {
        seen = below.entered_at(others);
      } else {
        const bool moves = !weights[i].is(0);
        seen.step = below.step * weights[i];
        seen.linear_run = moves && below.linear_run != 0 ? 1 : 0;
        seen.jump = below.alignment(gcd(others, weights[i].value));
        seen.valid_run = moves && below.valid_run != 0 ? 1 : 0;
      }
    }
    return result;
  }
};

template <class T>
inline constexpr bool has_coefficients = false;
template <AffineKind Kind, bool Pads, class... Numbers>
inline constexpr bool has_coefficients<Affine<Kind, Pads, Numbers...>> = true;

template <AffineKind Kind, bool Pads = false, class Origin, class... Coefficients>
PLEAT_HOST_DEVICE constexpr auto affine(Origin constant, Coefficients... coefficients) {
  return Affine<Kind, Pads, Stored<Origin>, Stored<Coefficients>...>{
      {static_cast<Stored<Origin>>(constant), tuple(static_cast<Stored<Coefficients>>(coefficients)...)}};
}

// The lower indices are the upper one's digits, outermost first. The outermost digit takes whatever is left over.
template <class... Radices>
struct Merge {
  static constexpr const char* name = "merge";
  static constexpr int digits = sizeof...(Radices);

  PLEAT_NO_STORAGE Tuple<Radices...> radices;

  // A negative index needs Signed, which costs three more instructions a digit.
  template <class Index, bool Signed = true>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Array<Index, digits> lower(const Array<Index, 1>& upper) const {
    Array<Index, digits> result{};
    split<Signed, digits - 1>(upper.items[0], result);
    return result;
  }

  // Adds (Sign 1) or subtracts (Sign -1) another index's digits, by carry or borrow.
  template <int Sign, int I = digits - 1, class Index>
  PLEAT_HOST_DEVICE constexpr void step(Array<Index, digits>& at, const Array<Index, digits>& by,
                                        Index carry = 0) const {
    at[I] += Sign * (by[I] + carry);
    if constexpr (I > outermost()) {
      const Index radix = value_of(get<I>(radices));
      const bool wraps = Sign > 0 ? at[I] >= radix : at[I] < 0;
      if (wraps) at[I] -= Sign * radix;
      step<Sign, I - 1>(at, by, Index{wraps});
    }
  }

  template <Seeing>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Profiles<1> analyse(Array<Profile, digits> lowers,
                                                                Array<Known, 1> /*lengths*/) const {
    Profile merged = lowers[digits - 1];
    for (int i = digits - 2; i >= 0; --i) merged = join(lowers[i], merged);
    return {{merged}};
  }

 private:
  // Digits that can only be zero need no division.
  PLEAT_HOST_DEVICE static constexpr int outermost() {
    constexpr bool unit[] = {is_constant<Radices, 1>...};
    int first = 0;
    while (first < digits - 1 && unit[first]) ++first;
    return first;
  }

  // Of a digit whose radix is a static power of two, beside dynamic ones. Otherwise 0.
  template <class Radix>
  PLEAT_HOST_DEVICE static constexpr int bits_of(Radix /*radix*/) {
    constexpr auto mask = static_cast<uint64>(factor_of<Radix> - 1);
    constexpr bool power = is_static<Radix> && (mask & (mask + 1)) == 0 && mask >> 30 == 0;
    return power && !(is_static<Radices> && ...) ? count_bits(mask) : 0;
  }

  template <bool Signed, int I, class Index>
  PLEAT_HOST_DEVICE constexpr void split(Index rest, Array<Index, digits>& result) const {
    if constexpr (I == outermost()) {
      result.items[I] = rest;
    } else if constexpr (constexpr int bits = bits_of(Plain<decltype(get<I>(radices))>{}); bits > 0) {
      // In this form, nvcc sees that indices a constant apart share their higher digits. But it makes slower code of
      // the merges that number a tile's threads.
      result.items[I] = rest & ((Index{1} << bits) - 1);
      split<Signed, I - 1>((rest - result.items[I]) >> bits, result);
    } else {
      const auto radix = get<I>(radices);
      const Index above = Signed ? floor_divide(rest, radix) : divide(rest, radix);
      result.items[I] = multiply_add<Index>(rest, above, -Index{value_of(radix)});
      split<Signed, I - 1>(above, result);
    }
  }

  PLEAT_HOST_DEVICE static constexpr Profile join(Profile outer, Profile inner) {
    if (outer.length.is(1) || inner.length.is(0)) return inner;
    if (inner.length.is(1)) return outer;
    const Known across = inner.step * inner.length;
    Profile both = inner;
    both.length = outer.length * inner.length;
    if (inner.linear_run == 0 && across.exact && outer.step.is(across.value)) {
      both.linear_run = outer.linear_run * inner.length.value;
      both.jump = outer.jump;
    } else {
      both.linear_run = gcd(inner.linear_run, inner.length.value);
      both.jump = gcd(inner.alignment(both.linear_run), outer.alignment(1));
    }
    both.valid_run =
        inner.valid_run == 0 ? outer.valid_run * inner.length.value : gcd(inner.valid_run, inner.length.value);
    return both;
  }
};

template <class T>
inline constexpr bool is_merge = false;
template <class... Radices>
inline constexpr bool is_merge<Merge<Radices...>> = true;

// (row, column) -> (row, column XOR chunk * (row / rows % period))
template <int64 Chunk, int64 Period, int64 Rows>
struct Swizzle {
  static constexpr const char* name = "swizzle";

  template <class Index>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Array<Index, 2> lower(const Array<Index, 2>& upper) const {
    const Index turn = divide(upper[0], Constant<Rows>{}) & Index{Period - 1};
    return {upper[0], upper[1] ^ turn * Index{Chunk}};
  }

  template <Seeing>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Profiles<2> analyse(Array<Profile, 2> lowers,
                                                                Array<Known, 2> /*lengths*/) const {
    if (Period == 1) return {lowers};
    Profile row;
    row.jump = gcd(lowers[0].alignment(1), lowers[1].alignment(Chunk));
    row.valid_run = lowers[0].valid_run == 0 && lowers[1].valid_run == 0 ? 0 : 1;
    Profile column = lowers[1].entered_at(Chunk);
    column.linear_run = gcd(column.linear_run, Chunk);
    column.jump = lowers[1].alignment(column.linear_run);
    return {{row, column}};
  }
};

// A dimension that no offset depends on.
struct Broadcast {
  static constexpr const char* name = "broadcast";
  static constexpr bool affine = true;

  template <class Index>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Array<Index, 0> lower(const Array<Index, 1>& /*upper*/) const {
    return {};
  }

  template <Seeing>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Profiles<1> analyse(Array<Profile, 0> /*lowers*/,
                                                                Array<Known, 1> /*lengths*/) const {
    return {{Profile{.length = {}, .linear_run = 0, .step = {0, true}, .jump = 0, .valid_run = 0}}};
  }
};

template <class Transform>
inline constexpr bool is_affine = requires { requires Transform::affine; };
template <class Transform>
inline constexpr bool makes_padding = requires { requires Transform::pads; };

}  // namespace pleat::detail
