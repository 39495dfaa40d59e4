// The kernels for NVIDIA's tensor cores.
#pragma once

#include "../algorithm/halo/halo.hpp"
#include "../algorithm/hopper/hopper.hpp"
#include "../algorithm/stencil/gradient.hpp"
#include "../algorithm/stencil/stencil.hpp"
#include "../rewrite/bordering.hpp"
#include "../rewrite/bundle.hpp"
#include "../rewrite/flatten.hpp"
#include "../rewrite/fold.hpp"
#include "../rewrite/pair.hpp"
#include "../rewrite/spread.hpp"
#include "portable.hpp"

namespace pleat::catalogue {

template <class T>
inline constexpr int bytes_of = sizeof(detail::ElementOf<T>);

// Through mma.sync, for sm_80 and later. Each kernel fits the 99 KiB that the smallest of those gives a block.
template <class T>
constexpr auto mma() {
  using Atom = MmaSync<T>;
  constexpr int bytes = bytes_of<T>;
  constexpr bool triple = detail::same<T, tfloat32x3>;
  constexpr GemmConfig vectors{
      .tile = {128, 128, 64 / bytes}, .warps = {4, 2}, .stages = 4, .min_blocks = triple ? 1 : 2, .split_k = true};
  constexpr GemmConfig gather{.tile = {128, 64, 32}, .warps = {4, 2}, .stages = 3, .min_blocks = 2};
  constexpr GemmConfig runs{.tile = {128, 128, 32},
                            .warps = {4, 2},
                            .a_lanes = Along::k,
                            .b_lanes = Along::k,
                            .vector_stores = VectorStores::none,
                            .split_k = true};
  constexpr GemmConfig scalars{.tile = {64, 64, 32},
                               .warps = {2, 4},
                               .min_blocks = 2,
                               .a_lanes = Along::k,
                               .b_lanes = Along::k,
                               .vector_stores = VectorStores::none,
                               .split_k = true};
  constexpr GemmConfig sums{.tile = vectors.tile,
                            .warps = {4, 2},
                            .stages = 4,
                            .min_blocks = 2,
                            .vector_stores = VectorStores::none,
                            .split_k = true};
  constexpr GemmConfig few_filters{.tile = scalars.tile,
                                   .warps = scalars.warps,
                                   .min_blocks = 2,
                                   .vector_stores = VectorStores::none,
                                   .split_k = true};
  // ldmatrix transposes no 32-bit elements, so threads do.
  const auto turned = entry<T, Tiled<Atom, ChannelVectors<>>, runs, gradient()>(60);
  const auto forward = entry<T, Tiled<Atom, ChannelVectors<>>, vectors>(10 * bytes);
  const auto channels =
      forward + only_if<bytes == 2>(entry<T, Tiled<Atom, ChannelVectors<>>, sums, gradient()>(10 * bytes));
  return (channels + only_if<(bytes > 1)>(over_copies(channels) + behind<PadGroups>(forward)) +
          entry<T, Tiled<Atom, Scalars>, gather>(220) +
          only_if<bytes == 2>(entry<T, Tiled<Atom, PixelVectors<>>, vectors>(10 * bytes) +
                              products<T, Atom, vectors>(5 * bytes)) +
          only_if<bytes == 4>(turned + behind<Im2col>(turned) + products_along_k<T, Atom, vectors>(5 * bytes) +
                              entry<T, Tiled<Atom, ChannelVectors<>, Scalars>, few_filters, gradient()>(90)) +
          only_if<(bytes > 1 && !triple)>(with_taps_as_filters<T, Atom, vectors>(10 * bytes)) +
          only_if<(bytes > 1)>(entry<T, Tiled<Atom, Runs>, runs, gradient()>(80) +
                               entry<T, Tiled<Atom, Scalars>, scalars, gradient()>(120) +
                               entry<T, Tiled<Atom, Scalars>, scalars, product>(120)))
      .multiplying_in(0.6 * bytes * (triple ? 3.5 : 1));
}

// For narrow layers, on Hopper too.
template <class T>
constexpr auto mma_stencil() {
  return entry<T, Stencil<T>, StencilConfig{16, 4}>() +
         only_if<bytes_of<T> == 2>(entry<T, Stencil<T>, StencilConfig{32}>() +
                                   entry<T, Stencil<T>, StencilConfig{32, 4, 8}>() +
                                   entry<T, Stencil<T>, StencilConfig{64, 2, 8}>() +
                                   entry<T, StencilGradient<T>, StencilConfig{16}, gradient()>() +
                                   entry<T, StencilGradient<T>, StencilConfig{32}, gradient()>());
}

// For the layers of a single image, whose time goes to starting. On Hopper too.
template <class T>
constexpr auto mma_small() {
  using Atom = MmaSync<T>;
  constexpr GemmConfig vectors{.tile = {32, 32, 64}, .stages = 4, .min_blocks = 4};
  // For odd channels, where copying them would take longer than multiplying them.
  constexpr GemmConfig scalars{.tile = {32, 32, 32}, .a_lanes = Along::k, .b_lanes = Along::k};
  const auto brief = entry<T, Tiled<Atom, ChannelVectors<>>, vectors, Promise{.rank = 2}>(66).multiplying_in(1.2);
  return only_if<bytes_of<T> == 2>((brief + over_copies(brief)).starting_sooner_by(1500) +
                                   entry<T, Tiled<Atom, Portable>, scalars>(135));
}

template <class T, class Algorithm, HopperConfig Config, Promise P = Promise{}>
constexpr auto hopper(double loading_cycles = 0) {
  return entry<T, Algorithm, Config, P>(loading_cycles)
      .multiplying_in(0.25 * bytes_of<T> * (detail::same<T, tfloat32x3> ? 3 : 1));
}

// With two groups of loaders.
constexpr HopperConfig gathering(int m, int n, int kibibytes, bool turns = false) {
  return {.m = m, .n = n, .loader_groups = 2, .kibibytes = kibibytes, .loaders_take_turns = turns};
}

// For activations that TMA can read.
template <class T>
constexpr auto wgmma_tma() {
  using Channels = Hopper<T, ChannelTma>;
  using Shifts = Hopper<T, Shifted<ChannelTma>>;
  using Pixels = Hopper<T, PixelTma>;
  constexpr Promise flat{.rank = 2};
  const auto plain = hopper<T, Channels, HopperConfig{.m = 128, .n = 256}>() +
                     hopper<T, Channels, HopperConfig{.m = 128, .n = 128, .split_k = true}>() +
                     hopper<T, Channels, HopperConfig{.m = 256, .n = 64}>();
  return plain + over_copies(plain) +
         only_if<bytes_of<T> == 2>(
             hopper<T, Shifts, HopperConfig{.m = 256, .n = 64, .kibibytes = 180}>() +
             hopper<T, Shifts, HopperConfig{.m = 256, .n = 32, .depth_bytes = 64, .kibibytes = 184}>() +
             hopper<T, Shifts, HopperConfig{.m = 256, .n = 16, .kibibytes = 180}>() +
             hopper<T, With<Bundle, Shifts>, HopperConfig{.m = 256, .n = 64, .kibibytes = 180}>() +
             hopper<T, Pixels, HopperConfig{.m = 128, .n = 256}, flat>() +
             hopper<T, Pixels, HopperConfig{.m = 128, .n = 192}, flat>() +
             hopper<T, Pixels, HopperConfig{.m = 128, .n = 128}, flat>() +
             hopper<T, Pixels, HopperConfig{.m = 256, .n = 64}, flat>());
}

// For widths between those, and for small problems.
template <class T>
constexpr auto wgmma_tiles() {
  using Channels = Hopper<T, ChannelTma>;
  const auto plain = hopper<T, Channels, HopperConfig{.m = 128, .n = 192}>() +
                     hopper<T, Channels, HopperConfig{.m = 128, .n = 160}>() +
                     hopper<T, Channels, HopperConfig{.m = 64, .n = 64, .split_k = true, .most_stages = 12}>();
  return only_if<bytes_of<T> == 2>(
      plain + over_copies(plain) + hopper<T, Channels, HopperConfig{.m = 192, .n = 128, .split_k = true}>() +
      hopper<T, Channels, HopperConfig{.m = 256, .n = 128}>() +
      hopper<T, Channels, HopperConfig{.m = 128, .n = 64, .split_k = true}>() +
      hopper<T, Hopper<T, Shifted<ChannelTma>>, HopperConfig{.m = 256, .n = 96, .kibibytes = 180}>() +
      hopper<T, Hopper<T, PixelTma>, HopperConfig{.m = 128, .n = 64}, Promise{.rank = 2}>());
}

constexpr HopperConfig ping_pong(int m, int n, int kibibytes, int depth_bytes = detail::tma_line_bytes) {
  return {.m = m, .n = n, .depth_bytes = depth_bytes, .kibibytes = kibibytes, .ping_pong = true};
}

// For few filters or a short reduction, beside which the stores take long.
template <class T>
constexpr auto wgmma_turns() {
  using Channels = Hopper<T, ChannelTma>;
  using Shifts = Hopper<T, Shifted<ChannelTma>>;
  const auto plain = hopper<T, Channels, ping_pong(128, 32, 160)>() + hopper<T, Channels, ping_pong(64, 128, 192)>() +
                     hopper<T, Channels, ping_pong(128, 128, 192)>();
  return only_if<bytes_of<T> == 2>(plain + over_copies(plain) + hopper<T, Shifts, ping_pong(256, 32, 180)>() +
                                   hopper<T, Shifts, ping_pong(256, 32, 180, 64)>());
}

// For the compiled library's 1x1 layers. A template's static lengths do as much for the kernels above.
template <class T>
constexpr auto wgmma_flat() {
  const auto of = []<HopperConfig... Config>() {
    return (hopper<T, With<Flatten, Hopper<T, RowTma>>, Config, Promise{.rank = 0}>() + ...);
  };
  const auto flat =
      of.template operator()<HopperConfig{.m = 128, .n = 256}, HopperConfig{.m = 128, .n = 192},
                             HopperConfig{.m = 128, .n = 160}, HopperConfig{.m = 128, .n = 128, .split_k = true},
                             HopperConfig{.m = 128, .n = 64, .split_k = true}, HopperConfig{.m = 256, .n = 128},
                             HopperConfig{.m = 256, .n = 64}, HopperConfig{.m = 192, .n = 128, .split_k = true},
                             HopperConfig{.m = 64, .n = 64, .split_k = true, .most_stages = 12},
                             ping_pong(128, 32, 160), ping_pong(64, 128, 192), ping_pong(128, 128, 192)>();
  return (flat + over_copies(flat)).starting_sooner_by(1500);
}

// For the compiled library's data gradients that take a norm's sums. Larger tiles would spill, and so would teams.
template <class T>
constexpr auto wgmma_norm() {
  constexpr Promise norm{.norm = true};
  using Flat = With<Flatten, Hopper<T, RowTma>>;
  return hopper<T, Flat, HopperConfig{.m = 128, .n = 128}, Promise{.rank = 0, .norm = true}>().starting_sooner_by(
             1500) +
         hopper<T, Hopper<T, ChannelTma>, HopperConfig{.m = 128, .n = 128}, norm>() +
         hopper<T, Hopper<T, ChannelTma>, HopperConfig{.m = 256, .n = 64}, norm>() +
         hopper<T, Hopper<T, Shifted<ChannelTma>>, HopperConfig{.m = 256, .n = 64, .kibibytes = 180}, norm>();
}

// For the kernels that stand in where a pointer is not aligned.
inline constexpr GemmConfig stand_in{.tile = {64, 64, 16},
                                     .warps = {2, 4},
                                     .a_lanes = Along::k,
                                     .b_lanes = Along::k,
                                     .vector_stores = VectorStores::none};

// For a source that a norm maps.
template <class T>
constexpr auto wgmma_mapped() {
  using Channels = Hopper<T, Mapped<ChannelTma>>;
  return only_if<bytes_of<T> == 2>(hopper<T, Channels, HopperConfig{.m = 128, .n = 64, .loader_groups = 2}>(154) +
                                   hopper<T, Channels, HopperConfig{.m = 128, .n = 128, .loader_groups = 2}>(154) +
                                   entry<T, Tiled<MmaSync<T>, Mapped<Portable>>, stand_in>(135));
}

// For the compiled library's padding modes, with 16-bit elements. A template has those in its descriptors.
template <class T>
constexpr auto wgmma_bordered() {
  constexpr Promise borders{.borders = true};
  constexpr Promise flat{.rank = 2, .borders = true};
  using Channels = Hopper<T, ChannelTma>;
  using Vectors = ChannelVectors<>;
  using Shifts = Hopper<T, Shifted<Vectors>>;
  using Depthwise = DirectEntries<T, Role::correlation, ChannelVectors<8>, 4, 0, false>;
  using Single = DirectEntries<T, Role::correlation, Scalars, 1, 1, false>;
  const auto mended = hopper<T, Channels, HopperConfig{.m = 128, .n = 256}, borders>() +
                      hopper<T, Channels, HopperConfig{.m = 128, .n = 192}, borders>() +
                      hopper<T, Channels, HopperConfig{.m = 128, .n = 160}, borders>() +
                      hopper<T, Channels, HopperConfig{.m = 192, .n = 128, .split_k = true}, borders>() +
                      hopper<T, Channels, HopperConfig{.m = 128, .n = 64, .split_k = true}, borders>();
  return mended + behind<Repack>(mended) +
         behind<Bordering<Vectors>>(hopper<T, Hopper<T, Vectors>, gathering(256, 64, 198), borders>(26) +
                                    hopper<T, Shifts, gathering(256, 64, 180), borders>(30) +
                                    hopper<T, With<Fold, Shifts>, gathering(256, Fold::columns, 180), flat>(14)) +
         behind<Bordering<Scalars>>(entry<T, Stencil<T>, StencilConfig{16, 4}, borders>() +
                                    entry<T, Stencil<T>, StencilConfig{64, 2, 8}, borders>() +
                                    entry<T, Tiled<MmaSync<T>, Portable>, stand_in, borders>(200)) +
         Depthwise::template bordered<14, 3, 4>() + Depthwise::template bordered<7, 7, 4>() +
         Single::template bordered<7, 7, 8>() + Single::template bordered<28, 7, 4>();
}

// For NCHW and CHWN, by way of a copy.
template <class T>
constexpr auto wgmma_planar() {
  using Channels = Hopper<T, ChannelTma>;
  const auto groups = hopper<T, Hopper<T, ChannelVectors<>>, planar(gathering(256, 64, 198))>(26);
  return over_copies(hopper<T, Channels, planar(HopperConfig{.n = 256})>() +
                     hopper<T, Channels, planar(HopperConfig{.split_k = true})>() +
                     only_if<bytes_of<T> == 2>(hopper<T, Channels, planar(HopperConfig{.n = 192})>() +
                                               hopper<T, Channels, planar(HopperConfig{.n = 160})>() +
                                               hopper<T, Channels, planar(HopperConfig{.m = 192})>())) +
         behind<Repack>(groups) + behind<PadGroups>(groups);
}

// For groups and narrow layers, whose channels are no whole boxes of TMA's. A step takes the next 128 bytes of a patch,
// from tap to tap.
template <class T>
constexpr auto wgmma_vectors() {
  using Vectors = Hopper<T, ChannelVectors<>>;
  using Folded = With<Fold, Hopper<T, Shifted<ChannelVectors<>>>>;
  const auto plain = hopper<T, Vectors, gathering(256, 64, 198)>(20) +
                     only_if<bytes_of<T> == 2>(hopper<T, Vectors, HopperConfig{.m = 128, .n = 192}>(12));
  return plain + behind<PadGroups>(plain) +
         only_if<bytes_of<T> == 2>(hopper<T, Folded, gathering(256, Fold::columns, 180), Promise{.rank = 2}>(11));
}

// In which the taps become filters.
template <class T>
constexpr auto wgmma_taps() {
  constexpr bool half = bytes_of<T> == 2;
  using Channels = Hopper<T, ChannelTma>;
  using InRuns = Hopper<T, Runs>;
  const auto shuffled = behind<Shuffle>(hopper<T, Channels, HopperConfig{.m = 128, .n = 256}>() +
                                        only_if<half>(hopper<T, Channels, HopperConfig{.m = 256, .n = 64}>()));
  const auto from_rows = shuffled + behind<Col2im>(hopper<T, Channels, planar(HopperConfig{.n = 96})>());
  return from_rows + behind<Repack>(from_rows) + behind<Col2im>(hopper<T, InRuns, gathering(128, 96, 150)>(165));
}

// For activations that threads must gather. A tile of tf32 is half as many loads, so two are in flight.
template <class T>
constexpr auto wgmma_gather() {
  constexpr bool half = bytes_of<T> == 2;
  constexpr Promise flat{.rank = 2};
  constexpr Promise pointwise{.rank = 0};
  constexpr HopperConfig split{.loader_groups = 2, .kibibytes = 128, .split_k = true, .loaders_take_turns = true};
  using InRuns = Hopper<T, Runs>;
  using Pixels = Hopper<T, PixelVectors<8>>;
  return hopper<T, InRuns, gathering(128, 256, 144, !half), flat>(73) +
         hopper<T, InRuns, gathering(128, 192, 160, !half)>(77) + hopper<T, InRuns, split>(73) +
         hopper<T, Hopper<T, Scalars>, gathering(256, 64, 120), flat>(half ? 400 : 300) +
         hopper<T, Hopper<T, Scalars>, gathering(128, 64, 128)>(half ? 580 : 400) +
         only_if<half>(hopper<T, Hopper<T, Scalars>, gathering(128, 256, 144), flat>(500) +
                       hopper<T, Pixels, HopperConfig{.m = 128, .n = 256}, pointwise>(46) +
                       hopper<T, Pixels, gathering(128, 128, 160), pointwise>(17) +
                       hopper<T, With<Spread<2>, Pixels>, HopperConfig{.m = 128, .n = 256}, pointwise>(34) +
                       hopper<T, With<Spread<1>, InRuns>, gathering(128, 256, 144), pointwise>(60));
}

// In which the taps along the last axis share one gather.
template <class T>
constexpr auto wgmma_shifts() {
  constexpr bool half = bytes_of<T> == 2;
  constexpr Promise flat{.rank = 2};
  constexpr HopperConfig columns{
      .m = 256, .n = 64, .depth_bytes = TapColumns::length * bytes_of<T>, .loader_groups = 2, .kibibytes = 160};
  constexpr HopperConfig shallow{.m = 256, .n = 32, .depth_bytes = 64, .loader_groups = 2, .kibibytes = 150};
  using Shifts = Hopper<T, Shifted<Runs>>;
  return hopper<T, Shifts, HopperConfig{.m = 128, .n = 256, .kibibytes = 192}, flat>(100) +
         hopper<T, Shifts, gathering(128, 128, 160, !half), flat>(half ? 62 : 80) +
         hopper<T, Shifts, gathering(256, 64, 160, !half), flat>(75) +
         hopper<T, Hopper<T, TapColumns>, columns, flat>(200) +
         hopper<T, With<Fold, Shifts>, gathering(256, Fold::columns, 150, !half), flat>(75) +
         only_if<half>(hopper<T, Shifts, gathering(128, 192, 160)>(93) + hopper<T, Shifts, shallow>(133) +
                       hopper<T, With<Bundle, Shifts>, gathering(256, 64, 160), flat>(75));
}

template <class T>
constexpr auto wgmma_gradient() {
  constexpr bool half = bytes_of<T> == 2;
  constexpr Promise flat = gradient(2);
  using Planes = PixelVectors<>;
  using Pairs = ChannelVectors<4>;
  // wgmma reads tf32 only along the pixels, so threads transpose these vectors.
  const auto turned = hopper<T, Hopper<T, ChannelVectors<>>, gathering(128, 128, 128, true), gradient()>(60) +
                      hopper<T, Hopper<T, ChannelVectors<>>, gathering(256, 32, 144), gradient()>(60);
  return hopper<T, Hopper<T, Runs>, gathering(128, 128, 128, !half), flat>(half ? 65 : 75) +
         hopper<T, Hopper<T, Runs, Planes>, gathering(192, 64, 128), flat>(66) +
         hopper<T, Hopper<T, Scalars, Planes>, gathering(192, 64, 128), flat>(185) +
         hopper<T, Hopper<T, PixelTma>, HopperConfig{.m = 128, .n = 128}, flat>() +
         hopper<T, Hopper<T, Scalars>, gathering(128, 64, 128), gradient()>(220) +
         only_if<!half>(hopper<T, Hopper<T, PixelTma>, HopperConfig{.m = 128, .n = 256}, flat>() + turned +
                        behind<Im2col>(turned) +
                        hopper<T, Hopper<T, ChannelVectors<>, Scalars>, gathering(256, 32, 144), gradient()>(80)) +
         only_if<half>(hopper<T, Hopper<T, Runs, Planes>, gathering(128, 128, 128, true), flat>(39) +
                       hopper<T, Hopper<T, PixelVectors<8>>, gathering(128, 128, 128), gradient(0)>(16) +
                       hopper<T, Hopper<T, Runs, PixelVectors<8>>, gathering(128, 256, 144), flat>(42) +
                       hopper<T, Hopper<T, Scalars, ChannelVectors<>>, gathering(192, 64, 128), flat>(105) +
                       hopper<T, With<Pair, Hopper<T, Pairs, Planes>>, gathering(192, 64, 160), flat>(70) +
                       hopper<T, With<Pair, Hopper<T, Pairs, ChannelVectors<>>>, gathering(192, 64, 160), flat>(85) +
                       hopper<T, With<Pair, Hopper<T, Pairs, PixelVectors<8>>>, gathering(128, 256, 144), flat>(50));
}

// The weight gradients whose operands both have vectors of channels, or are copied so.
template <class T>
constexpr auto wgmma_gradient_rows() {
  using Channels = Hopper<T, ChannelTma>;
  const auto rows = hopper<T, Channels, HopperConfig{.m = 128, .n = 256}, gradient()>() +
                    hopper<T, Channels, HopperConfig{.m = 128, .n = 192}, gradient()>() +
                    hopper<T, Channels, HopperConfig{.m = 128, .n = 128}, gradient()>() +
                    hopper<T, Channels, HopperConfig{.m = 192, .n = 64}, gradient()>() +
                    hopper<T, Channels, HopperConfig{.m = 128, .n = 64}, gradient()>() +
                    hopper<T, Channels, HopperConfig{.m = 64, .n = 64, .most_stages = 12}, gradient()>() +
                    hopper<T, Channels, HopperConfig{.m = 192, .n = 128}, gradient()>();
  const auto vectors = hopper<T, Hopper<T, ChannelVectors<>>, gathering(192, 64, 198), gradient()>(23);
  return only_if<bytes_of<T> == 2>(rows + over_copies(rows) + vectors + behind<Repack>(vectors));
}

// The weight gradients in which nine taps share each load.
template <class T>
constexpr auto wgmma_halo() {
  const auto channels = entry<T, With<Bundle, Halo<ChannelVectors<>>>, NoConfig{}, gradient()>(17) +
                        entry<T, With<Bundle, Halo<ChannelVectors<>, Scalars>>, NoConfig{}, gradient()>(280);
  return only_if<bytes_of<T> == 2>(entry<T, With<Bundle, Halo<Runs>>, NoConfig{}, gradient()>(105) +
                                   entry<T, With<Bundle, Halo<PixelVectors<4>>>, NoConfig{}, gradient()>(60) +
                                   channels + behind<Repack>(channels))
      .multiplying_in(0.67);
}

// For tf32x3. The loaders' threads split each number of both operands.
template <class T>
constexpr auto wgmma_triple() {
  constexpr HopperConfig config{
      .depth_bytes = 64, .loader_groups = 2, .kibibytes = 128, .split_k = true, .loaders_take_turns = true};
  return hopper<T, Hopper<T, Runs>, config>(200);
}

// For GEMM. TMA takes all four forms, but in tf32 only the one with k contiguous. The last needs no vectors or copies.
template <class T>
constexpr auto wgmma_product() {
  const auto in_place = hopper<T, Hopper<T, MatrixTma>, HopperConfig{.m = 128, .n = 256}, product>() +
                        hopper<T, Hopper<T, MatrixTma>, HopperConfig{.m = 128, .n = 128, .split_k = true}, product>();
  return in_place + behind<RepackMatrices<MatrixTma>>(in_place) +
         hopper<T, Hopper<T, Scalars>, gathering(128, 64, 128), product>(200);
}

// All but the portable and the direct ones.
template <Gpu G, class T>
  requires(G >= Gpu::sm_75 && G <= Gpu::sm_90a)
constexpr auto own_to() {
  if constexpr (G == Gpu::sm_75 || detail::same<T, float>) {
    return fma<T>();
  } else if constexpr (detail::same<T, int8> || (G == Gpu::sm_80 && detail::same<T, tfloat32x3>)) {
    return mma<T>();
  } else if constexpr (detail::same<T, tfloat32x3>) {
    return wgmma_triple<T>();
  } else if constexpr (G == Gpu::sm_80) {
    return mma<T>() + mma_stencil<T>() + mma_small<T>();
  } else {
    return mma_stencil<T>() + mma_small<T>() + wgmma_tma<T>() + wgmma_tiles<T>() + wgmma_turns<T>() +
           wgmma_mapped<T>() + wgmma_planar<T>() + wgmma_vectors<T>() + wgmma_taps<T>() + wgmma_gather<T>() +
           wgmma_shifts<T>() + wgmma_gradient<T>() + wgmma_gradient_rows<T>() + wgmma_halo<T>() + wgmma_product<T>();
  }
}

}  // namespace pleat::catalogue
