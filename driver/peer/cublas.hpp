// cuBLAS as a baseline. It is loaded at the first call, so the driver starts without it.
#pragma once

#include <pleat/runtime/gemm.hpp>
#include <pleat/runtime/gemv.hpp>

#include "peer.hpp"

namespace pleat::driver {

// "cuBLAS 13.1.0". Throws no_device if this build or this machine has none.
std::string cublas_version();

// The calls that compute the product, on operands that point at their first elements. Sums are fp32, and fp32 uses
// tensor cores only with Math::tf32.
std::vector<Candidate> cublas_calls(const MatrixProduct& product);
std::vector<Candidate> cublas_calls(const MatrixVectorProduct& product);

// The fastest call, timed as the trial times any kernel.
PeerTime time_cublas(Trial& trial, const std::vector<Candidate>& calls, std::optional<int> launches);

}  // namespace pleat::driver
