// What a kernel computes: C(m, n) = epilogue(the sum over k of A(m, k) * B(n, k)), over any three views.
//
// A kernel takes a *problem*: some number of parts, each a Gemm. Parts are a convolution's groups and phases. They have
// one type and the same m and n, and k may differ. The first part has the longest k.
#pragma once

#include "../copy/tensor.hpp"
#include "../epilogue/functor.hpp"

namespace pleat {

template <class TensorA, class TensorB, class TensorC, class GemmEpilogue = NoEpilogue>
struct Gemm {
  using A = TensorA;
  using B = TensorB;
  using C = TensorC;
  using Epilogue = GemmEpilogue;

  A a;
  B b;
  C c;
  Epilogue epilogue{};

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto m() const { return c.view.lengths()[0]; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto n() const { return c.view.lengths()[1]; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto k() const { return a.view.lengths()[1]; }

  // A Gemm is a problem of one part.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int parts() const { return 1; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr Gemm part(int /*index*/) const { return *this; }
  // A part whose C allows no vector that another's would not.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int least_aligned_part() const { return 0; }
};

template <class A, class B, class C, class Epilogue = NoEpilogue>
PLEAT_HOST_DEVICE constexpr Gemm<A, B, C, Epilogue> gemm(const A& a, const B& b, const C& c,
                                                         const Epilogue& epilogue = {}) {
  static_assert(A::View::rank == 2 && B::View::rank == 2 && C::View::rank == 2,
                "A GEMM takes three matrices: A (m, k), B (n, k) and C (m, n).");
  return {a, b, c, epilogue};
}

namespace detail {

template <class Problem>
using PartOf = decltype(some<Problem>().part(0));

template <class AnyGemm>
PLEAT_HOST_DEVICE void require_consistent(const AnyGemm& part) {
  const auto a = part.a.view.lengths();
  const auto b = part.b.view.lengths();
  if (a[0] != part.m()) refuse("A and C must have the same m", nullptr, a[0], part.m());
  if (b[0] != part.n()) refuse("B and C must have the same n", nullptr, b[0], part.n());
  require_aligned(part.a);
  require_aligned(part.b);
  require_aligned(part.c);
}

}  // namespace detail
}  // namespace pleat
