// y(m) = alpha * the sum over k of A(m, k) * x(k) + beta * y(m), over any three views.
#pragma once

#include "../copy/tensor.hpp"

namespace pleat {

template <class TensorA, class TensorX, class TensorY>
struct Gemv {
  using A = TensorA;
  using X = TensorX;
  using Y = TensorY;

  A a;
  X x;
  Y y;
  float alpha;
  float beta;  // With 0, the old y is not read.
};

// For the transposed product, reorder A's dimensions.
template <class A, class X, class Y>
PLEAT_HOST_DEVICE constexpr Gemv<A, X, Y> gemv(const A& a, const X& x, const Y& y, float alpha = 1, float beta = 0) {
  static_assert(A::View::rank == 2 && X::View::rank == 1 && Y::View::rank == 1,
                "A GEMV takes a matrix A (m, k), and two vectors: x (k) and y (m).");
  return {a, x, y, alpha, beta};
}

}  // namespace pleat
