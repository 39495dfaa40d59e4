// What a kernel's author chooses. Thread maps, vector widths and shared-memory layouts follow from this and the views.
#pragma once

namespace pleat {

// A dimension of an operand: A is (m, k) and B is (n, k), so both are (row, k).
enum class Along { row, k };

// The dimensions of the result along which a kernel can store vectors. Each that it cannot saves compile time.
enum class VectorStores { none, along_m, along_n, any };

struct GemmTile {
  int m;
  int n;
  int k;

  bool operator==(const GemmTile&) const = default;
};

struct GemmWarps {
  int m;
  int n;

  bool operator==(const GemmWarps&) const = default;
};

struct GemmConfig {
  GemmTile tile{128, 128, 32};
  // The groups of threads that multiply, side by side. A group is what the atom needs: a warp, a wave or a warpgroup.
  GemmWarps warps{2, 2};
  // Tiles in shared memory. More than two need asynchronous copies, which NVIDIA has from sm_80 on.
  int stages = 2;
  // Blocks that should fit one multiprocessor. It bounds the registers.
  int min_blocks = 1;
  // Hopper: the warpgroups that only load.
  int loader_groups = 1;
  // Where an operand allows no vectors, or only pairs, the dimension along which neighbouring threads read it.
  Along a_lanes = Along::row;
  Along b_lanes = Along::row;
  VectorStores vector_stores = VectorStores::any;
  // Whether several blocks may share one tile's reduction.
  bool split_k = false;
  // Hopper: each of two loader groups gathers whole tiles, in turn, so that two tiles are in flight.
  bool loaders_take_turns = false;
  // Hopper: a thread gathers whole rows. If every step has the same taps, a static shape's then cost no arithmetic.
  bool gathers_whole_rows = false;
  // Hopper: so many teams, each of the `warps`, take tiles in turn. One multiplies while the others store.
  int teams = 1;

  bool operator==(const GemmConfig&) const = default;
};

namespace detail {

// What any GPU gives a block.
inline constexpr int most_shared_bytes = 227 * 1024;

}  // namespace detail
}  // namespace pleat
