// Some algorithms multiply zeros that they inserted themselves, and zero times an infinity or a NaN is a NaN. So a sum
// that comes out as a NaN is made again by plain loops, over its real terms alone.
#pragma once

#include "../copy/window.hpp"
#include "functor.hpp"

namespace pleat::detail {

PLEAT_DEVICE bool is_nan(float x) { return x != x; }

// A plain load, so that the compiler makes it once for all the sums that want it.
template <class AnyTensor>
PLEAT_DEVICE float element_of(const AnyTensor& matrix, int row, int column) {
  return matrix.view.valid({row, column}) ? convert<float>(matrix.data[matrix.view.offset({row, column})]) : 0;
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

  [[nodiscard]] PLEAT_DEVICE float operator()(const Array<int, 2>& at, int k) const {
    const float term = element_of(a, at[0], k) * element_of(b, at[1], k);
    return real.valid({at[RealOperand], k}) ? term : 0;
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

  template <int N, class Reader>
  PLEAT_DEVICE void apply(Array<float, N>& sums, const Reader& reader) const {
    static_assert(N <= 32);
    uint32 spoiled = 0;
    PLEAT_UNROLL
    for (int i = 0; i < N; ++i) spoiled |= is_nan(sums[i]) ? 1U << i : 0;
    if (spoiled != 0) add_again(sums, spoiled, reader);
    if (!Epilogue::is_identity()) Epilogue::apply(sums, reader);
  }

 private:
  // The sums share their loads. A true NaN stays one, so the loop ends early where NaNs are many.
  template <int N, class Reader>
  PLEAT_DEVICE void add_again(Array<float, N>& sums, uint32 open, const Reader& reader) const {
    PLEAT_UNROLL
    for (int i = 0; i < N; ++i) {
      if (reader.index_of(i)[0] >= reader.rows()) open &= ~(1U << i);
      if ((open >> i & 1) != 0) sums[i] = 0;
    }
    PLEAT_NO_UNROLL
    for (int k = terms.first; k < terms.end && open != 0; ++k) {
      PLEAT_UNROLL
      for (int i = 0; i < N; ++i) {
        const float term = terms(reader.index_of(i), k);
        if ((open >> i & 1) != 0) sums[i] += term;
        if (is_nan(sums[i])) open &= ~(1U << i);
      }
    }
  }
};

template <class Epilogue, class Terms>
PLEAT_HOST_DEVICE constexpr Rechecked<Epilogue, Terms> rechecked(const Epilogue& epilogue, const Terms& terms) {
  return {epilogue, terms};
}

}  // namespace pleat::detail
