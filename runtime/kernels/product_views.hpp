// A batch of matrix products as descriptors.
#pragma once

#include <pleat/tensor_operation/view/gemm.hpp>

#include "../work.hpp"
#include "epilogue.hpp"

namespace pleat::detail {

struct MatrixNumbers {
  int64 rows;
  int64 columns;
  int64 batch_stride;
  int64 row_stride;
  int64 column_stride;
};

// (batch, row, column), with the vectors that the reading promises.
template <class T, class Index, Reading R>
PLEAT_HOST_DEVICE constexpr auto matrices(int64 batch, const MatrixNumbers& numbers) {
  const auto any = [](int64 value) { return static_cast<Index>(value); };
  const auto whole = [](int64 value) {
    return multiple_of<has_vectors(R) ? widest_vector<T> : 1>(static_cast<Index>(value));
  };
  const auto with = [&](auto rows, auto columns) {
    return tensor(static_cast<T*>(nullptr),
                  strided(term<"batch">(any(batch), whole(numbers.batch_stride)), rows, columns));
  };
  if constexpr (R == Reading::channels) {
    return with(term<"row">(any(numbers.rows), whole(numbers.row_stride)), term<"column">(whole(numbers.columns), 1_c));
  } else if constexpr (R == Reading::pixels) {
    return with(term<"row">(whole(numbers.rows), 1_c),
                term<"column">(any(numbers.columns), whole(numbers.column_stride)));
  } else {
    return with(term<"row">(any(numbers.rows), any(numbers.row_stride)),
                term<"column">(any(numbers.columns), any(numbers.column_stride)));
  }
}

template <class T, Variant V>
PLEAT_HOST_DEVICE constexpr auto product_of(const Work& work) {
  using Index = Choose<V.wide, int64, int32>;
  // The copy engine takes either order, and any lengths.
  constexpr Reading a = V.tma ? Reading::scalars : V.reading;
  constexpr Reading b = V.tma ? Reading::scalars : V.partner;
  const Task& task = work.task;
  return batched_gemm(matrices<const T, Index, a>(
                          task.groups, {task.batch, task.channels, task.source.g, task.source.n, task.source.c}),
                      matrices<const T, Index, b>(
                          task.groups, {task.filters, task.channels, task.filter.g, task.filter.k, task.filter.c}),
                      matrices<T, Index, Reading::scalars>(
                          task.groups, {task.batch, task.filters, task.target.g, task.target.n, task.target.c}),
                      Scaling<T>{work.fusion.alpha, work.fusion.beta, nullptr});
}

}  // namespace pleat::detail
