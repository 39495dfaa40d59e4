// Every algorithm, feed, rewrite and atom that this compiler's GPUs have.
#pragma once

#include "portable.hpp"

#if !defined(PLEAT_HIP)
#include "nvidia.hpp"
#endif
#if !defined(PLEAT_CUDA)
#include "amd.hpp"
#endif

namespace pleat::catalogue {

template <Gpu G, class T>
  requires(G == Gpu::portable)
constexpr List<> own_to() {
  return {};
}

// What a GPU has for operands of T. True fp32 serves for tf32 too.
template <Gpu G, class T>
constexpr auto all_of() {
  using Element = detail::ElementOf<T>;
  return portable<Element>() + own_to<G, Element>() + only_if<!detail::same<T, Element>>(own_to<G, T>()) +
         direct<Element>();
}

}  // namespace pleat::catalogue
