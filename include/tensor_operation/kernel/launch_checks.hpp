// What a launch requires of a GEMM, a GEMV or a convolution. Host only. The compiled library has checks of its own, and
// does not come this way.
#pragma once

#include "../copy/aliasing.hpp"
#include "../view/gemm.hpp"

namespace pleat::detail {

// As it was given: a Constant if it is static.
template <int Position, class AnyTensor>
auto length_at(const AnyTensor& tensor) {
  constexpr int id = AnyTensor::View::Graph::visible()[Position];
  return tensor.view.graph.template length<id>();
}

template <int... Position, class AnyTensor>
auto in_order(const AnyTensor& tensor, Sequence<Position...>) {
  using Ids = Sequence<AnyTensor::View::Graph::visible().items[Position]...>;
  return tensor.seen_as(describe(make_graph<Ids>(tensor.view.graph.dims, tensor.view.graph.links)));
}

template <class AnyTensor>
auto batch_last(const AnyTensor& matrices) {
  constexpr int batch = AnyTensor::View::template position<"batch">();
  return in_order(matrices, Sequence<(batch == 0 ? 1 : 0), (batch == 2 ? 1 : 2), batch>{});
}

template <class AnyTensor, class Model, int... Id>
auto in_order_of(const AnyTensor& tensor, const Model& /*model*/, Sequence<Id...>) {
  using Own = typename AnyTensor::View::Graph;
  return in_order(tensor, Sequence<Own::template position<typename Model::Graph::template DimAt<Id>::Label>()...>{});
}

// The tensors that fuse() was given.
template <class Epilogue, class Visit>
void for_each_extra(const Epilogue& epilogue, const Visit& visit) {
  if constexpr (requires { requires Epilogue::tensors > 0; }) for_each_tensor(epilogue.extras, visit);
}

inline constexpr const char* extra_name = "epilogue's tensor";

// Calls require(result) for the result, and for each of the epilogue's second outputs. Those share no memory with it,
// or with the epilogue's other tensors.
template <class Result, class Epilogue, class Require>
void for_each_written(const char* name, const Result& result, const Epilogue& epilogue, const Require& require) {
  const UntypedTensor first = require_writable(name, result);
  require(first);
  for_each_extra(epilogue, [&]<class Extra>([[maybe_unused]] const Extra& extra) {
    if constexpr (is_written<Extra>) {
      static_assert(Extra::View::rank == Result::View::rank, "A second output must have the result's dimensions.");
      const UntypedTensor second = require_writable("second output", extra);
      require(second);
      require_disjoint(second, first);
      for_each_extra(epilogue, [&](const auto& other) {
        if (static_cast<const void*>(&other) != &extra) require_apart(second, extra_name, other);
      });
    }
  });
}

// These take matrices, with or without a batch after their two dimensions.

template <class A, class B, class C>
void require_product_lengths(const A& a, const B& b, const C& c) {
  PLEAT_REQUIRE(equal(length_at<1>(a), length_at<1>(b)), "A and B must have the same k", nullptr, length_at<1>(a),
                length_at<1>(b));
  PLEAT_REQUIRE(equal(length_at<0>(a), length_at<0>(c)), "A and C must have the same m", nullptr, length_at<0>(a),
                length_at<0>(c));
  PLEAT_REQUIRE(equal(length_at<0>(b), length_at<1>(c)), "B and C must have the same n", nullptr, length_at<0>(b),
                length_at<1>(c));
}

template <class C, class Extra, int... P>
void require_product_extra(const C& c, const Extra& extra, Sequence<P...>) {
  static_assert(Extra::View::rank == C::View::rank, "An epilogue's tensor must have the dimensions of C.");
  const auto require_length = [](auto own, auto wanted) {
    PLEAT_REQUIRE(equal(own, wanted), "An epilogue's tensor must have the lengths of C", nullptr, own, wanted);
  };
  (require_length(length_at<P>(extra), length_at<P>(c)), ...);
  require_aligned(extra);
  require_disjoint_or_in_place("matrix C", c, extra_name, extra);
}

template <class A, class B, class C, class Epilogue>
void require_sound_product(const A& a, const B& b, const C& c, const Epilogue& epilogue) {
  require_product_lengths(a, b, c);
  for_each_extra(epilogue, [&](const auto& extra) {
    if constexpr (C::View::rank == 3) {
      require_product_extra(c, batch_last(extra), Iota<3>{});
    } else {
      require_product_extra(c, extra, Iota<2>{});
    }
  });
  for_each_written("matrix C", c, epilogue, [&](const UntypedTensor& written) {
    require_apart(written, "matrix A", a);
    require_apart(written, "matrix B", b);
  });
}

// A forward pass or a data gradient, whose lengths convolve() has checked.
template <class Problem>
void require_sound_correlation(const Problem& problem) {
  const auto& target = problem.target;
  for_each_written("result", target, problem.epilogue, [&](const UntypedTensor& written) {
    require_apart(written, "input", problem.source);
    require_apart(written, "filter", problem.filter);
  });
  for_each_extra(problem.epilogue, [&]<class Extra>(const Extra& extra) {
    require_aligned(extra);
    if constexpr (Extra::View::rank == 1) {
      require_apart(UntypedTensor("result", target), extra_name, extra);
    } else {
      using Ids = typename decltype(problem.target)::View::Graph::VisibleIds;
      require_disjoint_or_in_place("result", target, extra_name, in_order_of(extra, target.view, Ids{}));
    }
  });
}

template <class Problem>
void require_sound_weight_gradient(const Problem& problem) {
  const UntypedTensor result = require_writable("result", problem.gradient);
  require_apart(result, "input", problem.source);
  require_apart(result, "output's gradient", problem.output_gradient);
}

template <class A, class X, class Y>
void require_sound_gemv(const A& a, const X& x, const Y& y) {
  PLEAT_REQUIRE(equal(length_at<1>(a), length_at<0>(x)), "A and x must have the same k", nullptr, length_at<1>(a),
                length_at<0>(x));
  PLEAT_REQUIRE(equal(length_at<0>(a), length_at<0>(y)), "A and y must have the same m", nullptr, length_at<0>(a),
                length_at<0>(y));
  require_aligned(a);
  require_aligned(x);
  require_aligned(y);
  const UntypedTensor result = require_writable("vector y", y);
  require_disjoint(result, UntypedTensor("matrix A", a));
  require_disjoint(result, UntypedTensor("vector x", x));
}

template <class Problem>
void require_sound(const Problem& problem) {
  if constexpr (requires { problem.target; }) {
    require_sound_correlation(problem);
  } else if constexpr (requires { problem.gradient; }) {
    require_sound_weight_gradient(problem);
  } else if constexpr (requires { requires decltype(problem.c)::View::rank == 3; }) {
    require_sound_product(batch_last(problem.a), batch_last(problem.b), batch_last(problem.c), problem.epilogue);
  } else {
    const auto part = problem.part(0);
    require_sound_product(part.a, part.b, part.c, part.epilogue);
  }
}

// For a kernel that takes the problem's own views.
template <class Problem>
void require_consistent(const Problem& problem) {
  const auto part = problem.part(0);
  for_each_tensor(tuple(part.a, part.b, part.c), [](const auto& operand) {
    for_each_part(operand, [](const auto& tensor) { require_aligned(tensor); });
  });
  require_sound(problem);
}

}  // namespace pleat::detail
