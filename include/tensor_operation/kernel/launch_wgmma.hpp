// launch_gemm() for the atom Wgmma, on sm_90a. Host only.
#pragma once

#include "../../utility/arch/launch.hpp"
#include "specialized_gemm.hpp"

namespace pleat {
namespace detail {
inline namespace PLEAT_BACK_END {

// One box can take all of a tile's rows only if k is contiguous, and the rows walk a single dimension.
template <class Atom, int Rows, Along Contiguous, bool RowsWalkOne = true>
inline constexpr int box_rows =
    Contiguous == Along::k && RowsWalkOne ? Rows : tma_line_bytes / sizeof(typename Atom::Operand);

template <class Atom, int Rows, int Depth, Along Contiguous, bool RowsWalkOne = true, class Source>
auto tiled_feed(const Source& source) {
  using Feed = TmaFeed<TiledBoxes, Rows, Depth, Contiguous, box_rows<Atom, Rows, Contiguous, RowsWalkOne>>;
  return Feed{{encode_tensor_map(TiledBoxes::shape<typename Atom::Operand, Contiguous>(source.view, Feed::box_lines),
                                 source.data)}};
}

template <class Atom, int Rows, int Depth, Along Contiguous, class Source>
auto im2col_feed(const Source& source, const Array<Footprint, 3>& footprints, bool deep) {
  using Feed = TmaFeed<Im2colBoxes, Rows, Depth, Contiguous, box_rows<Atom, Rows, Contiguous>>;
  const TensorMapShape shape =
      Im2colBoxes::shape<typename Atom::Operand>(source.view, Feed::box_lines, footprints, deep);
  return Feed{{encode_tensor_map(shape, source.data),
               {footprints[0].lowest, footprints[1].lowest, footprints[2].lowest},
               deep}};
}

template <class Atom, GemmConfig Config, int Rows, Along Hint, class Source>
auto thread_feed(const Source& /*source*/) {
  return ThreadFeed<Atom, Source, Rows, Config.tile.k, Config.loader_groups * Atom::lanes, Hint>{};
}

template <class Atom, GemmConfig Config, class Problem, class FeedA, class FeedB>
void launch_specialized(const Problem& problem, const FeedA& a, const FeedB& b, const Splitting<float>& splitting,
                        int rows, int multiprocessors, void* stream) {
  const SpecializedGemm<Atom, Config, Problem, FeedA, FeedB> kernel(problem, a, b, splitting, rows);
  launch(kernel, kernel.blocks(multiprocessors), stream);
}

}  // namespace PLEAT_BACK_END
}  // namespace detail

inline namespace PLEAT_BACK_END {

// The loaders' threads copy both operands, asynchronously where their views have vectors.
template <class Atom, GemmConfig Config = GemmConfig{.tile = {128, 128, 4 * Atom::k}, .warps = {2, 1}, .stages = 4},
          class Problem>
  requires Atom::asynchronous
void launch_gemm(const Problem& problem, void* stream = nullptr) {
  const auto first = problem.part(0);
  detail::launch_specialized<Atom, Config>(problem,
                                           detail::thread_feed<Atom, Config, Config.tile.m, Config.a_lanes>(first.a),
                                           detail::thread_feed<Atom, Config, Config.tile.n, Config.b_lanes>(first.b),
                                           {}, Config.tile.m, detail::multiprocessor_count(), stream);
}

}  // namespace PLEAT_BACK_END
}  // namespace pleat
