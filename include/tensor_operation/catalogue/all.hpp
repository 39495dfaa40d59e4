// Every algorithm, feed, rewrite and atom that this compiler's GPUs have.
#pragma once

#include "fp8.hpp"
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
  if constexpr (detail::Float8<T>) {
    return portable_fp8<T>() + own_fp8<G, T>() + direct_fp8<T>();
  } else {
    constexpr Gpu like = G == Gpu::sm_89 ? Gpu::sm_80 : G;  // Only fp8 tells the two apart.
    return portable<Element>() + own_to<like, Element>() + only_if<!detail::same<T, Element>>(own_to<like, T>()) +
           direct<Element>();
  }
}

}  // namespace pleat::catalogue
