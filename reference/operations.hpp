// GEMM, GEMV and elementwise operations by their definitions. The operands are the sources `input` and `filter`, and
// the old result is `residual`. Each is indexed in logical order, so layouts play no part.
#pragma once

#include <pleat/runtime/elementwise.hpp>
#include <pleat/runtime/gemm.hpp>
#include <pleat/runtime/gemv.hpp>

#include "computation.hpp"

namespace pleat::reference {

// A is (batch, m, k), B is (batch, k, n) and C is (batch, m, n). A matrix that the batch shares has a batch of 1.
Computation define(const MatrixProduct& product, const Sources& sources);
Computation define(const MatrixVectorProduct& product, const Sources& sources);
Computation define(const Elementwise& problem, const Sources& sources);

}  // namespace pleat::reference
