// The kernels for fp8 operands: the forward pass and GEMM. Matrix units read fp8 only along k, so other layouts come by
// way of a copy.
#pragma once

#include "../algorithm/tiled/tiled.hpp"
#include "portable.hpp"

#if !defined(PLEAT_HIP)
#include "../algorithm/hopper/hopper.hpp"
#endif
#if !defined(PLEAT_CUDA)
#include "../atom/mfma.hpp"
#include "../atom/wmma.hpp"
#endif

namespace pleat::catalogue {

// The wide ones take any problem, with no workspace and at any alignment. Networks mostly run in e4m3, so here and
// below only that has kernels that are merely quicker.
template <class T>
constexpr auto portable_fp8() {
  using Any = Tiled<Fma<T>, Portable>;
  constexpr GemmConfig config{.tile = {64, 64, 8}, .b_lanes = Along::k, .vector_stores = VectorStores::none};
  return (only_if<detail::E4m3<T>>(entry<T, Any, config>(400) + entry<T, Any, config, product>(300)) +
          entry<T, Any, config, Promise{.wide = true}>(800) +
          entry<T, Any, config, Promise{.role = Role::product, .wide = true}>(600))
      .multiplying_in(10);
}

// For depthwise layers in NHWC, and for narrow groups in any layout.
template <class T, bool Amd = detail::compiling_for_amd>
constexpr auto direct_fp8() {
  return DirectEntries<T, Role::correlation, ChannelVectors<4>, 4, 0, Amd>::template with<7, 3, 4>() +
         DirectEntries<T, Role::correlation, Scalars, 1, 1, Amd>::template with<14, 3, 8>();
}

// For a GEMM. Each further way to store would repeat the epilogue's code, so a transposed C is stored in scalars.
template <class Config>
constexpr Config for_rows_of_c(Config config) {
  config.vector_stores = VectorStores::along_n;
  return config;
}

// One tile, for convolutions and for GEMM.
template <class T, class Atom, GemmConfig Config>
constexpr auto tiled_fp8(double multiplying_cycles) {
  using Vectors = Tiled<Atom, ChannelVectors<>>;
  const auto channels = entry<T, Vectors, Config>(10);
  return (channels + behind<Repack>(channels) + behind<PadGroups>(channels) +
          products_along_k<T, Atom, for_rows_of_c(Config)>(5))
      .multiplying_in(multiplying_cycles);
}

// What a GPU has beside the portable kernels: nothing, for a format that its matrix units do not read.
template <Gpu G, class T>
constexpr auto own_fp8() {
  return List<>{};
}

#if !defined(PLEAT_HIP)

// sm_89 and later.
template <class T>
constexpr auto ada_fp8() {
  // Ada's shared memory holds one such block.
  constexpr GemmConfig config{.tile = {128, 128, 64}, .warps = {4, 2}, .stages = 4, .split_k = true};
  return tiled_fp8<T, MmaSync<T>, config>(0.6);
}

template <class T>
constexpr auto wgmma_fp8() {
  using Channels = Hopper<T, ChannelTma>;
  using Matrices = Hopper<T, MatrixTma>;
  constexpr HopperConfig wide{.m = 128, .n = 256};
  constexpr HopperConfig split{.m = 128, .n = 128, .split_k = true};
  constexpr HopperConfig narrow{.m = 256, .n = 64, .loader_groups = 2};
  const auto groups = entry<T, Hopper<T, ChannelVectors<>>, narrow>(30);
  const auto channels =
      entry<T, Channels, split>() + groups +
      only_if<detail::E4m3<T>>(entry<T, Channels, wide>() + entry<T, Channels, HopperConfig{.m = 192, .n = 128}>() +
                               entry<T, Channels, HopperConfig{.m = 128, .n = 160}>() +
                               entry<T, Hopper<T, ChannelVectors<8>>, narrow>(50));
  const auto in_planes = only_if<detail::E4m3<T>>(entry<T, Channels, planar(split)>());
  const auto matrices = entry<T, Matrices, for_rows_of_c(split), product>() +
                        only_if<detail::E4m3<T>>(entry<T, Matrices, for_rows_of_c(wide), product>());
  return (channels + behind<Repack>(channels + in_planes) + behind<PadGroups>(groups) + matrices +
          behind<RepackMatrices<MatrixTma>>(matrices))
      .multiplying_in(0.25);
}

template <Gpu G, class T>
  requires((G == Gpu::sm_89 || G == Gpu::sm_90a) && !detail::Fnuz<T>)
constexpr auto own_fp8() {
  if constexpr (G == Gpu::sm_89) {
    return ada_fp8<T>();
  } else {
    return wgmma_fp8<T>();
  }
}

#endif
#if !defined(PLEAT_CUDA)

// gfx942 with the FNUZ formats, and gfx950 with OCP's.
template <class T>
constexpr auto mfma_fp8() {
  return tiled_fp8<T, Mfma<T>, GemmConfig{.tile = {128, 128, 64}, .min_blocks = 2, .split_k = true}>(0.5);
}

// No other GPU multiplies the FNUZ formats, so the compiled library has them only here.
template <class T>
constexpr auto cdna3_fp8() {
  return portable_fp8<T>() + mfma_fp8<T>() + only_if<detail::E4m3<T>>(direct_fp8<T>());
}

template <class T>
constexpr auto rdna4_fp8() {
  constexpr GemmConfig config{.tile = {128, 128, 64}, .warps = {4, 2}, .min_blocks = 4, .split_k = true};
  return tiled_fp8<T, Rdna4Wmma<T>, config>(1);
}

template <Gpu G, class T>
  requires(detail::Fnuz<T> ? G == Gpu::gfx942 : G == Gpu::gfx950 || G == Gpu::gfx1201)
constexpr auto own_fp8() {
  if constexpr (G == Gpu::gfx1201) {
    return rdna4_fp8<T>();
  } else {
    return mfma_fp8<T>();
  }
}

#endif

}  // namespace pleat::catalogue
