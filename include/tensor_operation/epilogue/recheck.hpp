// Some algorithms multiply zeros that they inserted themselves, and zero times an infinity or a NaN is a NaN. So a sum
// that comes out as a NaN is made again by plain loops, over its real terms alone.
#pragma once

#include "../copy/window.hpp"
#include "functor.hpp"

namespace pleat::detail {

PLEAT_DEVICE bool is_nan(float x) { return x != x; }

template <class AnyTensor>
PLEAT_DEVICE float element_of(const AnyTensor& matrix, int row, int column) {
  const typename AnyTensor::View::Indices at{row, column};
  if constexpr (is_computed<AnyTensor>) {
    return convert<float>(Window<ThreadShape<Extents<1, 1>>, AnyTensor>(matrix, at, 0).load()[0]);
  } else {
    return convert<float>(global_load<1>(matrix.buffer(), matrix.view.offset(at), matrix.view.valid(at))[0]);
  }
}

// The terms A(m, k) * B(n, k) for k from `first` to `end`. The view `real` is padding where a zero was inserted, and
// has the lengths of A or of B, as RealOperand says.
template <int RealOperand, class A, class B, class Real>
struct RealTerms {
  A a;
  B b;
  Real real;
  int first;
  int end;

  // A true NaN stays one, so the loop ends early where NaNs are many.
  [[nodiscard]] PLEAT_DEVICE float sum(int m, int n) const {
    float total = 0;
    PLEAT_NO_UNROLL
    for (int k = first; k < end && !is_nan(total); ++k) {
      if (real.valid({RealOperand == 0 ? m : n, k})) total += element_of(a, m, k) * element_of(b, n, k);
    }
    return total;
  }
};

template <int RealOperand, class A, class B, class Real>
PLEAT_HOST_DEVICE constexpr auto real_terms(const A& a, const B& b, const Real& real, int first, int end) {
  return RealTerms<RealOperand, A, B, Real>{a, b, real, first, end};
}

// The epilogue, after the recheck.
template <class Epilogue, class Terms>
struct Rechecked : Epilogue {
  Terms terms;

  template <class Builder>
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto seen_through(const Builder& builder) const {
    return Rechecked<decltype(Epilogue::seen_through(builder)), Terms>{Epilogue::seen_through(builder), terms};
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr bool is_identity() const { return false; }
  void fold() = delete;  // The recheck must come before it.

  template <int N, class Reader>
  PLEAT_DEVICE void apply(Array<float, N>& sums, const Reader& reader) const {
    float total = 0;  // Infinities of both signs also make it a NaN, which costs only a closer look.
    PLEAT_UNROLL
    for (int i = 0; i < N; ++i) total += sums[i];
    if (is_nan(total)) add_again(sums, reader);
    if (!Epilogue::is_identity()) Epilogue::apply(sums, reader);
  }

 private:
  // One sum at a time, so that this takes no registers from the kernel. Each has its turn as the first.
  template <int N, class Reader>
  PLEAT_DEVICE void add_again(Array<float, N>& sums, const Reader& reader) const {
    PLEAT_NO_UNROLL
    for (int turn = 0; turn < N; ++turn) {
      const auto at = reader.index_of(turn);
      const float sum = is_nan(sums[0]) && at[0] < reader.rows() ? terms.sum(at[0], at[1]) : sums[0];
      PLEAT_UNROLL
      for (int i = 1; i < N; ++i) sums[i - 1] = sums[i];
      sums[N - 1] = sum;
    }
  }
};

template <class Epilogue, class Terms>
PLEAT_HOST_DEVICE constexpr Rechecked<Epilogue, Terms> rechecked(const Epilogue& epilogue, const Terms& terms) {
  return {epilogue, terms};
}

}  // namespace pleat::detail
