// Whether strided tensors share memory, or one overlaps itself. Host only, and it never allocates.
//
// Both questions ask whether a number is a sum of bounded multiples of some strides. That is a knapsack problem, so the
// search has a limit. Views that were cut from one tensor take a few steps of it.
#pragma once

#include <string>

#include "error.hpp"
#include "traits.hpp"

namespace pleat::detail {

enum class Overlap { no, yes, unknown };

inline constexpr int64 most_search_steps = 1 << 20;

// The numbers first + the sum of index * stride, with each index from 0 to its term's `last`.
struct OffsetSet {
  struct Term {
    int64 stride;  // Never negative, and the largest comes first.
    int64 last;
  };
  static constexpr int capacity = 32;

  int64 first = 0;
  int64 reach = 0;  // From the first to the last.
  bool empty = false;
  bool overfull = false;  // Some terms are missing, though the reach includes them.
  int rank = 0;
  Term terms[capacity]{};

  constexpr void add(int64 length, int64 stride) {
    empty = empty || length <= 0;
    if (length <= 1) return;
    if (stride < 0) {
      first += (length - 1) * stride;
      stride = -stride;
    }
    reach += (length - 1) * stride;
    overfull = overfull || rank == capacity;
    if (overfull) return;
    int at = rank++;
    for (; at > 0 && terms[at - 1].stride < stride; --at) terms[at] = terms[at - 1];
    terms[at] = {stride, length - 1};
  }

  // Adds factor * each of the other's numbers.
  constexpr void add(const OffsetSet& other, int64 factor) {
    empty = empty || other.empty;
    first += other.first * factor;
    int64 missing = other.reach;
    for (int i = 0; i < other.rank; ++i) {
      add(other.terms[i].last + 1, other.terms[i].stride * factor);
      missing -= other.terms[i].last * other.terms[i].stride;
    }
    if (!other.overfull) return;
    overfull = true;
    add(missing + 1, factor);
  }

  // Repeats count too. It stops growing at 2^62.
  [[nodiscard]] constexpr int64 size() const {
    constexpr int64 most = int64{1} << 62;
    int64 count = empty ? 0 : 1;
    for (int i = 0; i < rank; ++i) count = count > most / (terms[i].last + 1) ? most : count * (terms[i].last + 1);
    return count;
  }
};

// `count` numbers, `stride` apart.
constexpr OffsetSet offset_run(int64 first, int64 count, int64 stride = 1) {
  OffsetSet run{.first = first};
  run.add(count, stride);
  return run;
}

// Looks for a number in a set whose first is 0, from the largest stride down.
class OffsetSearch {
 public:
  constexpr OffsetSearch(const OffsetSet& set, int64& steps_left) : set_(set), steps_left_(steps_left) {
    for (int i = set_.rank - 1; i > 0; --i) join_multiples_of(i);
  }

  constexpr Overlap find(int64 number) {
    if (number < 0 || number > set_.reach) return Overlap::no;
    if (set_.overfull) return Overlap::unknown;
    if (reaches(0, set_.reach, number)) return Overlap::yes;
    return steps_left_ < 0 ? Overlap::unknown : Overlap::no;
  }

 private:
  // A term whose gaps a smaller one fills only makes that one longer.
  constexpr void join_multiples_of(int small) {
    OffsetSet::Term& run = set_.terms[small];
    for (int i = small - 1; i >= 0 && run.stride > 0; --i) {
      OffsetSet::Term& large = set_.terms[i];
      if (large.stride % run.stride != 0 || large.stride / run.stride > run.last + 1) continue;
      run.last += large.stride / run.stride * large.last;
      large = {0, 0};
    }
  }

  // The large terms keep the number's remainder by their common divisor, so the small ones must reach that.
  [[nodiscard]] constexpr bool remainders_allow(int from, int64 reach, int64 number) const {
    int64 divisor = 0;
    for (int i = from; i < set_.rank; ++i) {
      divisor = gcd(divisor, set_.terms[i].stride);
      reach -= set_.terms[i].stride * set_.terms[i].last;
      if (number % divisor > reach) return false;
    }
    return true;
  }

  // With the terms from `from` on, which together reach at least as far as the number.
  constexpr bool reaches(int from, int64 reach, int64 number) {
    if (number == 0) return true;
    while (set_.terms[from].stride == 0) ++from;
    if (!remainders_allow(from, reach, number)) return false;
    const OffsetSet::Term term = set_.terms[from];
    const int64 rest = reach - term.stride * term.last;
    for (int64 i = lesser(term.last, number / term.stride); i >= 0 && number - i * term.stride <= rest; --i) {
      if (--steps_left_ < 0) return false;
      if (reaches(from + 1, rest, number - i * term.stride)) return true;
    }
    return false;
  }

  OffsetSet set_;
  int64& steps_left_;
};

// Whether two indices give the same number.
constexpr Overlap overlap_within(const OffsetSet& set, int64 steps = most_search_steps) {
  if (set.empty) return Overlap::no;
  if (set.size() > set.reach + 1) return Overlap::yes;
  if (set.overfull) return Overlap::unknown;
  int64 inner_reach = 0;
  for (int i = set.rank - 1; i >= 0; --i) {
    // Let the two first differ in term i, by 1 to its `last`. In each smaller term they may differ either way.
    const OffsetSet::Term term = set.terms[i];
    if (term.stride <= inner_reach) {
      OffsetSet differences = offset_run(0, term.last, term.stride);
      for (int j = i + 1; j < set.rank; ++j) differences.add(2 * set.terms[j].last + 1, set.terms[j].stride);
      const Overlap found = OffsetSearch(differences, steps).find(inner_reach - term.stride);
      if (found != Overlap::no) return found;
    }
    inner_reach += term.stride * term.last;
  }
  return Overlap::no;
}

// The elements at some offsets from a pointer.
struct Region {
  const void* data;
  int64 element_bytes;
  const OffsetSet& offsets;

  [[nodiscard]] uint64 begin() const { return address_of(offsets.first); }
  [[nodiscard]] uint64 end() const { return address_of(offsets.first + offsets.reach + 1); }
  [[nodiscard]] uint64 address_of(int64 offset) const {
    return reinterpret_cast<uint64>(data) + static_cast<uint64>(offset) * element_bytes;
  }
};

// One's bytes count up from its first and the other's down from its last, so they meet where the two counts add up to
// the distance between those.
[[gnu::noinline]] inline Overlap overlap_of_interleaved(const Region& a, const Region& b) {
  if (((a.end() - a.begin()) | (b.end() - b.begin())) >> 61 != 0) return Overlap::unknown;
  const auto distance = static_cast<int64>(b.end() - a.begin());
  const int64 unit = gcd(gcd(a.element_bytes, b.element_bytes), distance);
  OffsetSet both;
  for (const Region* region : {&a, &b}) {
    both.add(region->offsets, region->element_bytes / unit);
    both.add(region->element_bytes / unit, 1);
  }
  int64 steps = most_search_steps;
  return OffsetSearch(both, steps).find(distance / unit - 1);
}

// Whether they share a byte.
inline Overlap overlap_of(const Region& a, const Region& b) {
  if (a.offsets.empty || b.offsets.empty || a.end() <= b.begin() || b.end() <= a.begin()) return Overlap::no;
  return overlap_of_interleaved(a, b);
}

// `other` is a tensor's name, or null for the written one itself.
[[noreturn]] inline void refuse_overlap(const char* written, const char* other, Overlap found,
                                        const std::string& remark = "") {
  std::string text = std::string("The ").append(written).append(" is written, so it must not overlap ");
  text.append(other == nullptr ? "itself" : "the ").append(other == nullptr ? "" : other).append(remark).append(".");
  if (found == Overlap::unknown) text += " The strides interleave too irregularly to show that it does not.";
  throw Error(Error::Kind::invalid_argument, text);
}

inline constexpr const char* unless_in_place = ", unless the two lie exactly alike";

}  // namespace pleat::detail
