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

struct InBatch {
  int index;

  template <class AnyTensor>
  PLEAT_HOST_DEVICE constexpr auto operator()(const AnyTensor& matrices) const {
    return matrices.seen_as(matrices.view.template freeze<"batch">(index));
  }
};

template <class A, class B, class C, class Epilogue>
struct Batch {
  A a;
  B b;
  C c;
  Epilogue epilogue;

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int parts() const {
    return static_cast<int>(c.view.template length<"batch">());
  }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto part(int index) const {
    const InBatch one{index};
    return gemm(one(a), one(b), one(c), epilogue.seen_through(one));
  }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int least_aligned_part() const { return parts() > 1 ? 1 : 0; }
};

}  // namespace detail

// Many products in one launch. Each tensor, and each of the epilogue's, also has a dimension "batch".
template <class A, class B, class C, class Epilogue = NoEpilogue>
PLEAT_HOST_DEVICE constexpr detail::Batch<A, B, C, Epilogue> batched_gemm(const A& a, const B& b, const C& c,
                                                                          const Epilogue& epilogue = {}) {
  const int64 count = c.view.template length<"batch">();
  for (const int64 other : Array<int64, 2>{a.view.template length<"batch">(), b.view.template length<"batch">()}) {
    if (other != count) detail::refuse("A, B and C must have the same batch", "batch", other, count);
  }
  return {a, b, c, epilogue};
}

namespace detail {

template <class Problem>
using PartOf = decltype(some<Problem>().part(0));

template <class Problem>
PLEAT_HOST_DEVICE void require_consistent(const Problem& problem) {
  const auto part = problem.part(0);
  const auto a = part.a.view.lengths();
  const auto b = part.b.view.lengths();
  // A convolution pads either operand's reduction as it likes. In a plain product, a difference is a mistake.
  if (requires { problem.b; } && a[1] != b[1]) refuse("A and B must have the same k", nullptr, a[1], b[1]);
  if (a[0] != part.m()) refuse("A and C must have the same m", nullptr, a[0], part.m());
  if (b[0] != part.n()) refuse("B and C must have the same n", nullptr, b[0], part.n());
  require_aligned(part.a);
  require_aligned(part.b);
  require_aligned(part.c);
}

}  // namespace detail
}  // namespace pleat
