// The transforms that send one index to another by a rule that is not affine.
#pragma once

#include "../utility/padding_mode.hpp"
#include "transform.hpp"

namespace pleat::detail {

// Of a map that moves whole runs of indices, each from a multiple of `run` to another.
PLEAT_HOST_DEVICE constexpr Profiles<1> moved_in_runs(const Profile& lower, int64 run, bool pads) {
  Profile upper = lower.entered_at(run);
  upper.linear_run = gcd(upper.linear_run, run);
  upper.jump = lower.alignment(upper.linear_run);
  if (pads) upper.valid_run = gcd(gcd(upper.valid_run, run), lower.length.value);
  return {{upper}, lower.alignment(run)};
}

// Sends each place of a dimension's padding to the element that it repeats. With reflect and circular, the padding is
// no longer than the dimension. With zeros, each place stays where it is.
template <class Index>
struct BorderOf {
  Index last;
  Index slope;
  Index before;
  Index after;

  PLEAT_HOST_DEVICE static constexpr BorderOf of(PaddingMode mode, Index length) {
    const Index last = length - 1;
    if (mode == PaddingMode::reflect) return {last, -1, 0, multiply_add<Index>(last, last, 1)};
    if (mode == PaddingMode::replicate) return {last, 0, 0, last};
    return mode == PaddingMode::circular ? BorderOf{last, 1, length, -length} : BorderOf{last, 1, 0, 0};
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Index origin_of(Index place) const {
    return place >= 0 && place <= last ? place : multiply_add<Index>(place < 0 ? before : after, place, slope);
  }
};
using Border = BorderOf<int>;

template <PaddingMode Mode, class Left, class Length>
struct Bordered {
  static constexpr const char* name = Mode == PaddingMode::reflect     ? "reflect"
                                      : Mode == PaddingMode::replicate ? "replicate"
                                                                       : "circular";
  using Width = IndexFor<Left, Length>;

  PLEAT_NO_STORAGE Tuple<Left, Length> numbers;

  template <class Index>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Array<Index, 1> lower(const Array<Index, 1>& upper) const {
    const auto border = BorderOf<Index>::of(Mode, value_of(get<1>(numbers)));
    return {border.origin_of(multiply_add<Index>(upper[0], value_of(get<0>(numbers)), -1))};
  }
};

// The same, with a mode that is chosen at run time.
struct AnyBordered {
  static constexpr const char* name = "border";

  int left;
  Border border;

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Array<int, 1> lower(const Array<int, 1>& upper) const {
    return {border.origin_of(multiply_add(upper[0], left, -1))};
  }
};

template <class Period>
struct Modulo {
  static constexpr const char* name = "modulo";

  PLEAT_NO_STORAGE Tuple<Period> period;

  template <class Index>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Array<Index, 1> lower(const Array<Index, 1>& upper) const {
    return {multiply_add<Index>(upper[0], floor_divide(upper[0], get<0>(period)), -Index{value_of(get<0>(period))})};
  }

  template <Seeing>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Profiles<1> analyse(Array<Profile, 1> lowers,
                                                                Array<Known, 1> /*lengths*/) const {
    return moved_in_runs(lowers[0], greater<int64>(lowers[0].length.value, 1), false);
  }
};

template <int N>
struct Lookup {
  static constexpr const char* name = "lookup";
  static constexpr bool pads = true;

  Array<int, N> table;

  template <class Index>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Array<Index, 1> lower(const Array<Index, 1>& upper) const {
    return {within<Index>(upper[0], N) ? table[static_cast<int>(upper[0])] : -1};
  }
};

}  // namespace pleat::detail
