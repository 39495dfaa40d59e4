// The transforms that send one index to another by a rule that is not affine.
#pragma once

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

enum class Border { reflect, replicate, circular };

// Padding that repeats elements. With reflect and circular, it is no longer than what it repeats.
template <Border Mode, class Left, class Length>
struct Bordered {
  static constexpr const char* name = Mode == Border::reflect     ? "reflect"
                                      : Mode == Border::replicate ? "replicate"
                                                                  : "circular";
  using Width = IndexFor<Left, Length>;

  PLEAT_NO_STORAGE Tuple<Left, Length> numbers;

  template <class Index>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Array<Index, 1> lower(const Array<Index, 1>& upper) const {
    const Index at = multiply_add<Index>(upper[0], value_of(get<0>(numbers)), -1);
    const Index last = value_of(get<1>(numbers)) - 1;
    if (at >= 0 && at <= last) return {at};
    if constexpr (Mode == Border::replicate) {
      return {at < 0 ? 0 : last};
    } else if constexpr (Mode == Border::reflect) {
      return {multiply_add<Index>(at < 0 ? 0 : last, at < 0 ? at : at - last, -1)};
    } else {
      return {at < 0 ? at + last + 1 : at - last - 1};
    }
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
