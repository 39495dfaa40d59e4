// The small kernels that move a filter into the direct kernels' order, and a weight gradient out of it.
#pragma once

#include "tile.hpp"

namespace pleat::detail {

// A filter's elements in the order that gives vectors along the target's channels.
template <class Filter>
PLEAT_HOST_DEVICE constexpr auto columns_last(const Filter& filter) {
  return filter.seen_as(filter.view.template merge<"element", "c", "row", "strip", "g", "k">());
}

// Memory for a filter in that order, with vectors of Width. Its elements lie `apart`. More are further dimensions.
template <bool Depthwise, int Width, class T, class Apart, class... More>
PLEAT_HOST_DEVICE constexpr auto packed_filter(T* data, const Array<int, 5>& lengths, Apart apart, More... more) {
  const auto columns = multiple_of<Width>(lengths[0] * lengths[1]);
  const auto tap = times(columns, apart);
  const auto with = [&](auto groups, auto filters, auto filter_stride) {
    return tensor(data,
                  strided(term<"g">(groups, times(filters, apart)), term<"k">(filters, filter_stride),
                          term<"c">(lengths[2], times(tap, lengths[3] * lengths[4])),
                          term<"row">(lengths[3], times(tap, lengths[4])), term<"strip">(lengths[4], tap), more...));
  };
  if constexpr (Depthwise) {
    return with(columns, 1_c, 0_c);
  } else {
    return with(lengths[0], multiple_of<Width>(lengths[1]), apart);
  }
}

PLEAT_HOST_DEVICE constexpr int elements_in(const Array<int, 5>& lengths) {
  return lengths[0] * lengths[1] * lengths[2] * lengths[3] * lengths[4];
}

// The shares of a weight gradient lie as the threads that write them do: with vectors, each is a packed filter, and
// without, those of one element are neighbours.
template <bool Depthwise, int Width>
PLEAT_HOST_DEVICE constexpr auto gradient_shares(float* data, const Array<int, 5>& lengths, int count) {
  if constexpr (Width > 1) {
    return packed_filter<Depthwise, Width>(data, lengths, 1_c,
                                           term<"share">(count, multiple_of<Width>(elements_in(lengths))));
  } else {
    return packed_filter<Depthwise, 1>(data, lengths, count, term<"share">(count, 1_c));
  }
}

// The same memory as (element, share).
PLEAT_HOST_DEVICE constexpr auto share_matrix(const float* data, bool vectors, int elements, int count) {
  return tensor(data,
                strided(term<"element">(elements, vectors ? 1 : count), term<"share">(count, vectors ? elements : 1)));
}

// Copies between two tensors of one dimension.
template <class From, class To>
struct CopyElements {
  static constexpr int threads = 256;
  static constexpr bool starts_early = true;

  From from;
  To to;

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const { return ceil_div(to.view.lengths()[0], threads); }

  PLEAT_DEVICE void operator()(char* /*shared*/) const {
    using Shape = ThreadShape<Extents<1>>;
    const int element = block_index() * threads + thread_index();
    release_next_kernel();
    await_previous_kernel();
    window_at<Shape>(to, {element}).store(window_at<Shape>(from, {element}).load());
  }
};

template <class From, class To>
PLEAT_HOST_DEVICE constexpr CopyElements<From, To> copy_elements(const From& from, const To& to) {
  return {from, to};
}

// Adds the shares of each element, always in the same order. They have the dimensions (element, share).
template <class Shares, class Totals>
struct AddShares {
  // A filter mostly has few elements and many shares. Then many threads take each element.
  static constexpr int few_shares = 16;
  static constexpr int elements = 8;
  static constexpr int adders = 32;
  static constexpr int threads = elements * adders;
  static constexpr bool starts_early = true;
  static constexpr int shared_bytes = threads * sizeof(float);

  Shares shares;
  Totals totals;

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks() const {
    return ceil_div(totals.view.lengths()[0], has_few_shares() ? threads : elements);
  }

  PLEAT_DEVICE void operator()(char* shared) const {
    constexpr int in_flight = 8;
    using Grid = decltype(lanes_along<0, elements, threads>());
    using Shape = CopyShape<Extents<elements, adders * in_flight>, Extents<1, 1>, Grid>;
    const int first = block_index() * elements;
    await_previous_kernel();
    if (has_few_shares()) return add_up<few_shares>(shares, block_index() * threads + thread_index(), 0);

    Registers<float, CopyShape<Extents<elements, adders>, Extents<1, 1>, Grid>> own{};
    for (int share = 0; share < shares.view.lengths()[1]; share += adders * in_flight) {
      own.set(0, own[0] + total_of(Window<Shape, Shares>(shares, {first, share}, thread_index()).load()));
    }

    const auto sums = shared_tensor(
        reinterpret_cast<float*>(shared),
        strided(term<"element">(Constant<elements>{}, 1_c), term<"adder">(Constant<adders>{}, Constant<elements>{})));
    Window<CopyShape<Extents<elements, adders>, Extents<1, 1>, Grid>, Plain<decltype(sums)>>(sums, {0, 0},
                                                                                             thread_index())
        .store(own);
    sync_block();
    if (thread_index() < elements) add_up<adders>(sums, thread_index(), first);
  }

 private:
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr bool has_few_shares() const {
    return shares.view.lengths()[1] <= few_shares;
  }

  // The matrix's rows are the elements from `first` on.
  template <int Count, class Terms>
  PLEAT_DEVICE void add_up(const Terms& terms, int row, int first) const {
    Registers<float, ThreadShape<Extents<1>>> total{};
    total.set(0, total_of(window_at<ThreadShape<Extents<1, Count>>>(terms, {row, 0}).load()));
    window_at<ThreadShape<Extents<1>>>(totals, {first + row}).store(total);
  }

  template <class Values>
  PLEAT_DEVICE static float total_of(const Values& values) {
    float total = 0;
    PLEAT_UNROLL
    for (int i = 0; i < Values::vector_count; ++i) total += values[i];
    return total;
  }
};

template <class Shares, class Totals>
PLEAT_HOST_DEVICE constexpr AddShares<Shares, Totals> add_shares(const Shares& shares, const Totals& totals) {
  return {shares, totals};
}

}  // namespace pleat::detail
