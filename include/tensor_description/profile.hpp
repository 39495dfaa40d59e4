// What the analysis knows of one dimension. Everything here errs on the safe side.
#pragma once

#include "../utility/array.hpp"
#include "../utility/number.hpp"

namespace pleat::detail {

// A number, or only a factor of it.
struct Known {
  int64 value = 1;
  bool exact = false;

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr bool is(int64 number) const { return exact && value == number; }
};

PLEAT_HOST_DEVICE constexpr Known operator*(Known a, Known b) {
  if (a.is(0) || b.is(0)) return {0, true};
  // 1 is a factor of a product that would overflow.
  if (greater(a.value, -a.value) > (int64{1} << 62) / greater(b.value, -b.value)) return {};
  return {a.value * b.value, a.exact && b.exact};
}

// One analysis serves the compiler, which sees only types, and the host, which sees values too.
enum class Seeing { types, values };

template <Seeing Sees, class T>
PLEAT_HOST_DEVICE constexpr Known known([[maybe_unused]] T number) {
  if constexpr (is_static<T> || Sees == Seeing::values) {
    return {value_of(number), true};
  } else {
    return {factor_of<T>, false};
  }
}

// How the offset and validity change along a dimension, whatever the other indices are. A "run of n" starts at a
// multiple of n, and a run of 0 is the whole dimension.
struct Profile {
  Known length;
  int64 linear_run = 1;  // Within such runs, each index adds `step` to the offset.
  Known step;
  int64 jump = 1;       // Divides the differences between the offsets at which those runs start.
  int64 valid_run = 1;  // Such runs are all valid or all padding.

  // Divides the differences between the offsets at multiples of `spacing`.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int64 alignment(int64 spacing) const {
    if (spacing == 0) return 0;
    if (linear_run == 0) return gcd(0, (step * Known{spacing, true}).value);
    if (spacing % linear_run == 0) return jump;
    return gcd(jump, (step * Known{gcd(spacing, linear_run), true}).value);
  }

  // This dimension as seen from one that steps through it by one, from a multiple of `start`.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Profile entered_at(int64 start) const {
    Profile seen = *this;
    if (linear_run != 0) {
      seen.linear_run = gcd(linear_run, start);
      seen.jump = alignment(seen.linear_run);
    }
    if (valid_run != 0) seen.valid_run = gcd(valid_run, start);
    return seen;
  }
};

// A transform's effect on the analysis.
template <int Uppers>
struct Profiles {
  Array<Profile, Uppers> upper;
  int64 origin = 0;  // Divides what the transform adds to the offset of index zero.
};

}  // namespace pleat::detail
