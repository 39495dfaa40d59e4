// The kernels that the library is built with, for one type and back end.
#pragma once

#include <pleat/runtime/device.hpp>
#include <pleat/tensor_operation/plan/steps.hpp>

#include "work.hpp"

namespace pleat::detail {

inline constexpr int built_in_vector_bytes = 16;

struct OperationInstances {
  template <class Work>
  using Maker = OwnedLauncher (*)(const Work&);

  DataType type;
  bool emulated;
  const char* type_spelling;  // In C++.
  Maker<ElementwiseWork> scalars, vectors, vectors_but_b, transposing_scalars, transposing_vectors;
  Maker<GemvWork> gemv[2][2];  // By whether A is transposed, and then whether it has vectors.
  Maker<GemvWork> gemv_sum;
};

// Throws invalid_argument if the build has left them out.
const OperationInstances& operation_instances(const Device& device, DataType type);

}  // namespace pleat::detail
