// Whether a launch should start before the stream's previous kernel has ended. Host only, and any compiler can read it.
//
// In a graph, that costs up to 0.4 µs after another library's kernel, which does not release the next one.
#pragma once

#include <optional>

#include "tensor_map_encoder.hpp"

namespace pleat::detail {
inline namespace on_cuda {

// If the stream is being captured: the node that its next launch would follow, or null unless there is just one.
inline std::optional<CUgraphNode> captured_end(void* stream) {
  using Query = CUresult(CUstream, CUstreamCaptureStatus*, cuuint64_t*, CUgraph*, const CUgraphNode**, size_t*);
  static auto* const query = driver_function<Query>("cuStreamGetCaptureInfo");
  CUstreamCaptureStatus status{};
  const CUgraphNode* nodes = nullptr;
  size_t count = 0;
  const CUresult result = query(static_cast<CUstream>(stream), &status, nullptr, nullptr, &nodes, &count);
  if (result != CUDA_SUCCESS || status != CU_STREAM_CAPTURE_STATUS_ACTIVE) return {};
  return count == 1 ? nodes[0] : nullptr;
}

inline thread_local CUgraphNode last_captured_launch = nullptr;

// Calls launch(early).
template <class Launch>
void launch_early_if_it_pays(bool may, void* stream, const Launch& launch) {
  const std::optional<CUgraphNode> before = captured_end(stream);
  launch(may && (!before || *before == last_captured_launch));
  if (before) last_captured_launch = captured_end(stream).value_or(nullptr);
}

}  // namespace on_cuda
}  // namespace pleat::detail
