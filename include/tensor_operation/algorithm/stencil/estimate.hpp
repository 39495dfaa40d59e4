// How long a stencil kernel takes. Its blocks share a multiprocessor's issue slots and its path to shared memory, and
// each waits for memory while the others work.
#pragma once

#include "tile.hpp"

namespace pleat::detail {

struct StencilWork {
  // Of one block.
  struct Effort {
    double instructions = 0;  // Of each warp.
    double shared = 0;        // Cycles of shared memory and the L1 cache.
    double waits = 0;         // For global memory.

    constexpr void add(const Effort& more, double times) {
      instructions += more.instructions * times;
      shared += more.shared * times;
      waits += more.waits * times;
    }
  };

  Effort start{};
  Effort tile{};

  static constexpr Effort loading(const Task& task, Side side, const Rectangle& area, Walk walk) {
    const double vectors = 1.0 * area.rows * area.columns * area.vectors;
    if (walk.fetch == Fetch::vectors) return {60.0 + walk.instructions(area), 0.3 * vectors, 1.0 * walk.steps(area)};
    const ActivationStrides& strides = task.*side.strides;
    const double lines = lesser(real(strides.axes[2] * task.bytes) / 4 + 1, 32.0);  // Of a warp's load.
    const double loads = real(lesser<int64>(task.*side.channels, task.widest_vector())) / 32;
    return {60.0 + walk.instructions(area), vectors * (0.14 + 0.5 * loads * lines), 1.0 * walk.steps(area)};
  }

  // One step, in which each warp has so many atoms. A fragment takes four cycles, and more where lines end within it.
  static constexpr Effort multiplying(const StencilTile& tile, double down, int across) {
    return {8 + 2 * (down + across) + 7 * down * across, 16 * (down * (tile.columns % 8 == 0 ? 1 : 1.5) + across)};
  }

  static constexpr Effort storing(const Task& task, const StencilTile& tile, int filters, double epilogue_effort) {
    const ActivationStrides& target = task.target;
    const double sums = 1.0 * round_up(tile.rows * tile.columns, 64) * filters;
    const bool vectors = target.c == 1 ? task.filters % task.widest_vector() == 0
                                       : task.phases(2) == 1 && gcd(target.vectors.line, tile.columns) >= 4;
    return {230 + 45 * sums / 64 / filters + sums * ((vectors ? 0.011 : 0.06) + 0.008 * epilogue_effort),
            sums * (vectors ? 0.045 : 0.13)};
  }

  static constexpr Effort tallying(const StencilTile& tile) { return {200.0 * ceil_div(tile.rows * tile.columns, 64)}; }

  // Each of so many blocks takes `turns` tiles.
  [[nodiscard]] constexpr double cycles(const Task& task, const Budget& budget, const StencilConfig& config,
                                        int64 blocks, int64 turns) const {
    const Machine& machine = budget.machine;
    Effort all = start;
    all.add({260, 0, 0}, 1);
    all.add(tile, real(turns));
    const double each = real(ceil_div(blocks, machine.multiprocessors));
    // A wide tile has more instructions that need not wait for each other.
    const double alone = (config.n > 32 ? 2.4 : 3.2) * all.instructions + 930 * all.waits;
    const double busy = each * greater(all.instructions, all.shared);
    return machine.launch_cycles + overlapping(overlapping(busy, alone * greater(each / config.min_blocks, 1.0)),
                                               1.55 * machine.cycles_to_stream(task.bytes_moved()));
  }
};

}  // namespace pleat::detail
