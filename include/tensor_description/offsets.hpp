// The offsets that a descriptor reaches, as strides, for the questions of utility/overlap.hpp. Host only.
//
// The templates here only copy a descriptor's numbers out, so that one plain function serves every descriptor.
#pragma once

#include <vector>

#include "../utility/overlap.hpp"
#include "descriptor_class.hpp"

namespace pleat::detail {

// How a dimension's index follows from those of its uppers, whose numbers are consecutive.
struct Lineage {
  enum class Rule { visible, affine, digit, opaque };

  int64 length = 0;
  Rule rule = Rule::visible;
  int first_upper = 0;
  int uppers = 0;
  int64 constant = 0;  // Of an affine rule. A digit has its place value here.
  bool pads = false;
  int64 weight = 0;      // Its own coefficient, in the affine rule that it is an upper of.
  bool repeats = false;  // A broadcast made it.
  bool linear = false;   // No padding lies beneath it, and each index adds `step` to the offset.
  int64 step = 0;

  constexpr bool operator==(const Lineage&) const = default;
};

constexpr void trace_affine(Lineage* dims, int lower, int first_upper, int uppers, int64 constant, bool pads) {
  Lineage& below = dims[lower];
  below.rule = Lineage::Rule::affine;
  below.first_upper = first_upper;
  below.uppers = uppers;
  below.constant = constant;
  below.pads = pads && (uppers != 1 || constant != 0 || dims[first_upper].length != below.length);
  for (int id = first_upper; id < first_upper + uppers; ++id) {
    dims[id].linear = below.linear && !below.pads;
    dims[id].step = dims[id].linear && dims[id].length > 1 ? below.step * dims[id].weight : 0;
  }
}

constexpr void trace_merge(Lineage* dims, const int* lowers, int count, int upper) {
  int innermost = count - 1;
  while (innermost > 0 && dims[lowers[innermost]].length == 1) --innermost;
  bool contiguous = true;
  int64 place = 1;
  for (int i = count - 1; i >= 0; --i) {
    Lineage& digit = dims[lowers[i]];
    contiguous =
        contiguous && digit.linear && (digit.length == 1 || digit.step == dims[lowers[innermost]].step * place);
    digit.rule = Lineage::Rule::digit;
    digit.first_upper = upper;
    digit.uppers = 1;
    digit.constant = place;
    place *= digit.length;
  }
  if (!contiguous) return;
  // The offsets are then the same if the innermost digit never carries.
  dims[upper].weight = 1;
  for (int i = 0; i < count; ++i) trace_affine(dims, lowers[i], upper, i == innermost ? 1 : 0, 0, false);
}

template <class Map>
inline constexpr bool is_built_in = is_merge<Map> || same<Map, Broadcast> || has_coefficients<Map>;
template <int64 Chunk, int64 Period, int64 Rows>
inline constexpr bool is_built_in<Swizzle<Chunk, Period, Rows>> = true;

// A user's transform that is aligned as a pointer may hold one to the device's memory.
template <class Map>
inline constexpr bool runs_on_host = is_built_in<Map> || alignof(Map) < alignof(void*);

template <class AnyGraph>
struct TransformsOf;
template <class Visible, class Dims, class... Links>
struct TransformsOf<Graph<Visible, Dims, Tuple<Links...>>> {
  static constexpr bool all_built_in = (is_built_in<typename Links::Transform> && ...);
  static constexpr bool all_run_on_host = (runs_on_host<typename Links::Transform> && ...);
  // Its lineage holds all of its numbers.
  static constexpr bool all_traced =
      ((is_built_in<typename Links::Transform> || __is_empty(typename Links::Transform)) && ...);
};

template <class Map, int... Lower, int... Upper>
constexpr void trace([[maybe_unused]] const Link<Map, Sequence<Lower...>, Sequence<Upper...>>& link,
                     [[maybe_unused]] Lineage* dims) {
  [[maybe_unused]] constexpr int first = Plain<decltype(link)>::first_upper;
  [[maybe_unused]] constexpr int uppers = sizeof...(Upper);
  if constexpr (sizeof...(Lower) == 0) {
    ((dims[Upper].repeats = dims[Upper].linear = true), ...);
  } else if constexpr (is_merge<Map>) {
    const int lowers[] = {Lower...};
    trace_merge(dims, lowers, sizeof...(Lower), first);
  } else if constexpr (has_coefficients<Map>) {
    ((dims[Upper].weight = value_of(get<Upper - first>(link.transform.coefficients))), ...);
    trace_affine(dims, Lower..., first, uppers, value_of(link.transform.constant), Map::pads);
  } else {
    for (const int id : {Lower...}) {
      dims[id].rule = Lineage::Rule::opaque;
      dims[id].first_upper = first;
      dims[id].uppers = uppers;
    }
  }
}

template <class AnyGraph, int... Id, int... L>
constexpr Array<Lineage, AnyGraph::size> lineage_of(const AnyGraph& graph, Sequence<Id...>, Sequence<L...>) {
  Array<Lineage, AnyGraph::size> dims{};
  ((dims.items[Id].length = value_of(graph.template length<Id>())), ...);
  dims.items[0].linear = true;
  dims.items[0].step = 1;
  (trace(get<L>(graph.links), dims.items), ...);
  return dims;
}

template <class View>
constexpr auto lineage_of(const View& view) {
  return lineage_of(view.graph, Iota<View::Graph::size>{}, Iota<View::Graph::link_count>{});
}

// Follows the visible indices down to the offsets. Where strides cannot describe a dimension's indices, it goes on with
// more of them, so that a "no" stays certain.
class ReachedOffsets {
 public:
  template <int Size>
  constexpr explicit ReachedOffsets(const Array<Lineage, Size>& dims, int64 steps = most_search_steps) : steps_(steps) {
    follow(dims.items, Size);
  }

  [[nodiscard]] constexpr const OffsetSet& offsets() const { return offsets_; }
  // Each of the offsets is reached.
  [[nodiscard]] constexpr bool exact() const { return exact_; }

  // If each opaque transform is one to one.
  [[nodiscard]] constexpr Overlap overlap_within() const {
    if (offsets_.empty) return Overlap::no;
    const Overlap found = detail::overlap_within(offsets_, steps_);
    return may_repeat_ || (found == Overlap::yes && !exact_) ? Overlap::unknown : found;
  }

 private:
  constexpr void follow(const Lineage* dims, int size) {
    for (int id = 0; id < size; ++id) offsets_.empty = offsets_.empty || dims[id].length == 0;
    if (offsets_.empty) return;
    offsets_ = indices_of(dims, 0);
    for (int id = 0; id < size; ++id) {
      if (dims[id].repeats) offsets_.add(indices_of(dims, id), 0);
    }
  }

  constexpr OffsetSet indices_of(const Lineage* dims, int id) {
    const Lineage& own = dims[id];
    if (own.rule == Lineage::Rule::digit) return digit_of(as_run(indices_of(dims, own.first_upper)), own);
    if (own.rule == Lineage::Rule::affine) {
      OffsetSet sum{.first = own.constant};
      for (int up = own.first_upper; up < own.first_upper + own.uppers; ++up) {
        sum.add(indices_of(dims, up), dims[up].weight);
      }
      return own.pads ? clipped(sum, own.length) : sum;
    }
    for (int up = own.first_upper; up < own.first_upper + own.uppers; ++up) as_run(indices_of(dims, up));
    exact_ = exact_ && own.rule == Lineage::Rule::visible;
    return offset_run(0, own.length);
  }

  // The sparsest evenly spaced numbers that include these.
  constexpr OffsetSet as_run(const OffsetSet& set) {
    if (set.empty) return set;
    int64 stride = set.overfull ? 1 : 0;
    for (int i = 0; i < set.rank; ++i) stride = gcd(stride, set.terms[i].stride);
    const int64 count = stride == 0 ? 1 : set.reach / stride + 1;
    may_repeat_ = may_repeat_ || detail::overlap_within(set, steps_) != Overlap::no;
    exact_ = exact_ && !may_repeat_ && set.size() == count;
    return offset_run(set.first, count, stride);
  }

  constexpr OffsetSet clipped(const OffsetSet& set, int64 length) {
    if (set.empty || (set.first >= 0 && set.first + set.reach < length)) return set;
    const OffsetSet run = as_run(set);
    const int64 stride = run.rank == 0 ? 1 : run.terms[0].stride;
    const int64 first = run.first >= 0 ? run.first : run.first + round_up(-run.first, stride);
    const int64 last = lesser(run.first + run.reach, length - 1);
    return offset_run(first, last < first ? 0 : (last - first) / stride + 1, stride);
  }

  constexpr OffsetSet digit_of(const OffsetSet& run, const Lineage& digit) {
    if (run.empty) return run;
    const int64 place = digit.constant;
    const int64 low = run.first / place;
    const int64 high = (run.first + run.reach) / place;
    const bool whole_inner_digits = run.first % place == 0 && (run.first + run.reach + 1) % place == 0;
    exact_ = exact_ && (run.rank == 0 || run.terms[0].stride == 1) && (low == high || whole_inner_digits);
    if (low / digit.length != high / digit.length) return offset_run(0, digit.length);
    return offset_run(low % digit.length, high - low + 1);
  }

  OffsetSet offsets_{};
  int64 steps_;
  bool exact_ = true;
  bool may_repeat_ = false;
};

// The index with this place in row-major order.
template <class Index, int Rank>
Array<Index, Rank> index_numbered(int64 number, const Array<Index, Rank>& lengths) {
  Array<Index, Rank> index{};
  for (int p = Rank - 1; p >= 0; --p) {
    index[p] = static_cast<Index>(number % lengths[p]);
    number /= lengths[p];
  }
  return index;
}

// Whether a user's transform is seen to send two indices to one. Each launch asks, so only a small one is tried out.
template <class Map, int... Lower, int... Upper, class Index, int Size>
bool folds_indices([[maybe_unused]] const Link<Map, Sequence<Lower...>, Sequence<Upper...>>& link,
                   [[maybe_unused]] const Array<Index, Size>& lengths) {
  if constexpr (!is_built_in<Map> && runs_on_host<Map>) {
    constexpr int64 most_tried = 4096;
    const int64 indices = (int64{1} * ... * lengths[Upper]);
    const int64 places = (int64{1} * ... * lengths[Lower]);
    if (indices > places && !makes_padding<Map>) return true;
    if (indices > most_tried) return false;
    const Array<Index, sizeof...(Lower)> limits{lengths[Lower]...};
    std::vector<bool> taken(places);
    for (int64 number = 0; number < indices; ++number) {
      const auto lower = link.transform.lower(index_numbered<Index, sizeof...(Upper)>(number, {lengths[Upper]...}));
      int64 place = 0;
      for (int i = 0; i != limits.size && place >= 0; ++i) {
        place = lower[i] >= 0 && lower[i] < limits[i] ? place * limits[i] + lower[i] : -1;
      }
      if (place < 0) continue;
      if (taken[place]) return true;
      taken[place] = true;
    }
  }
  return false;
}

template <class View, int... L>
Overlap overlap_within(const View& view, Sequence<L...> /*links*/) {
  const Overlap found = ReachedOffsets(lineage_of(view)).overlap_within();
  if constexpr (!TransformsOf<typename View::Graph>::all_built_in) {
    if ((folds_indices(get<L>(view.graph.links), view.graph.lengths()) || ...)) return Overlap::unknown;
  }
  return found;
}

// Whether two valid indices have one offset.
template <class AnyGraph>
Overlap overlap_within(const Descriptor<AnyGraph>& view) {
  return overlap_within(view, Iota<AnyGraph::link_count>{});
}

// What the type alone shows. Compilers limit the steps of a constant expression.
template <class View>
constexpr Overlap static_overlap_within() {
  if constexpr (__is_empty(View) && TransformsOf<typename View::Graph>::all_built_in) {
    return ReachedOffsets(lineage_of(View{}), 256).overlap_within();
  } else {
    return Overlap::unknown;
  }
}

}  // namespace pleat::detail
