// What a kernel computes: C(m, n) = epilogue(the sum over k of A(m, k) * B(n, k)), over any three views.
//
// A kernel takes a *problem*: some number of parts, each a Gemm. Parts are a convolution's groups and phases. They have
// one type and the same m and n, and k may differ. The first part has the longest k.
#pragma once

#include "../copy/tensor.hpp"
#include "../epilogue/functor.hpp"
#include "mistakes.hpp"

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

template <class A, class B, class C, concepts::Epilogue Epilogue = NoEpilogue>
PLEAT_HOST_DEVICE constexpr Gemm<A, B, C, Epilogue> gemm(const A& a, const B& b, const C& c,
                                                         const Epilogue& epilogue = {}) {
  return {a, b, c, epilogue};
}
template <class A, class B, class C, concepts::Epilogue Epilogue = NoEpilogue>
  requires detail::is_fault<detail::FaultInGemm<A, B, C>>
PLEAT_HOST_DEVICE detail::Refused<detail::FaultInGemm<A, B, C>> gemm(const A&, const B&, const C&,
                                                                     const Epilogue& = {}) {
  return {};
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

template <class Own, class Wanted>
PLEAT_HOST_DEVICE constexpr void require_same_batch([[maybe_unused]] Own own, [[maybe_unused]] Wanted wanted) {
  PLEAT_REQUIRE(equal(own, wanted), "A, B and C must have the same batch", "batch", own, wanted);
}

}  // namespace detail

// Many products in one launch. Each tensor, and each of the epilogue's, also has a dimension "batch".
template <class A, class B, class C, concepts::Epilogue Epilogue = NoEpilogue>
PLEAT_HOST_DEVICE constexpr detail::Batch<A, B, C, Epilogue> batched_gemm(const A& a, const B& b, const C& c,
                                                                          const Epilogue& epilogue = {}) {
  detail::require_same_batch(a.view.template length<"batch">(), c.view.template length<"batch">());
  detail::require_same_batch(b.view.template length<"batch">(), c.view.template length<"batch">());
  return {a, b, c, epilogue};
}

namespace detail {

template <class Problem>
using PartOf = decltype(some<Problem>().part(0));

}  // namespace detail
}  // namespace pleat
