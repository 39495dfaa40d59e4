// Which tiles each block of HopperGemm takes, and whether it keeps the filter.
//
// Where all of a block's tiles have the same columns, and the filter's fit beside the stages of A, it loads those once.
// All blocks would otherwise queue for the few slices of the L2 cache that hold a small filter.
#pragma once

#include "../../scheduler/live_taps.hpp"
#include "../../scheduler/tile_grid.hpp"
#include "../../view/shifts.hpp"

namespace pleat::detail {

// Blocks that wait for no filter drift apart, and then the pieces of a planar result's sectors come too far apart.
PLEAT_HOST_DEVICE constexpr bool may_keep_filter(const GemmConfig& config) {
  return config.min_blocks == 1 && config.vector_stores == VectorStores::along_n;
}

PLEAT_HOST_DEVICE constexpr int fewest_stages_beside_a_filter(const GemmConfig& config, bool shifts) {
  return lesser(config.stages, shifts ? 3 : 4);
}

// See CarriedTallies.
PLEAT_HOST_DEVICE constexpr bool carries_tallies(const GemmConfig& config, int result_bytes) {
  return result_bytes == 2 && config.vector_stores == VectorStores::along_n;
}

struct TileOptions {
  int splits = 1;
  // A correlation can take fewer rows in each tile than it has. With shifts it must, since they spoil the last ones.
  // Others gain from it where that fills idle multiprocessors, or spares TMA the rows past the last.
  int rows;
  LiveTaps live{};
  // Takes the last tiles first. The kernel before ended there, so those of a large source are still in the L2 cache.
  bool descends = false;
  int channels = 1 << 30;      // Of each tap, if they are padded to whole steps.
  int blocks_in_a_column = 0;  // If they must stay in their columns.
  bool tallies = false;        // Those that are carried take room from a kept filter.
};

// Small products are so short that the branch costs more than it saves.
PLEAT_HOST_DEVICE constexpr bool skips_half_steps(const GemmConfig& config) {
  return config.teams == 1 && config.tile.n >= 64;
}

// Says of each step that loads A whether half of its depth is padding. The last steps of each period are so.
struct HalfSteps {
  int period;
  int whole;
  int place;

  PLEAT_DEVICE bool next() {
    const bool half = place >= whole;
    place = place + 1 == period ? 0 : place + 1;
    return half;
  }
};

template <GemmConfig Config, class Index, class Places, bool MayDescend, bool SkipsTaps>
class HopperTiles {
 public:
  struct Work : TileWork<Index> {
    Index steps;  // Those that load A. Zero or less if it has nothing to add.
  };

  template <class Problem>
  PLEAT_HOST_DEVICE constexpr HopperTiles(const Problem& problem, const TileOptions& options)
      : grid_(problem, options.splits, options.rows),
        live_(options.live),
        across_(divisor(greater(problem.parts() * static_cast<int>(ceil_div(problem.part(0).n(), Config.tile.n)), 1))),
        gathers_(static_cast<int>(ceil_div(problem.part(0).k(), Config.tile.k))),
        steps_(walk_of(problem, 0).steps(gathers_)),
        blocks_(divisor(ceil_div(options.channels, Config.tile.k))),
        ends_in_half_((options.channels - 1) % Config.tile.k < Config.tile.k / 2),
        fixed_blocks_(options.blocks_in_a_column * across_.value),
        has_parts_(problem.parts() > 1),
        descends_(options.descends) {
    if constexpr (Places::may_keep) {
      const int stages = Places::stages_beside(steps_, options.tallies);
      const bool alike = options.splits == 1 && problem.part(0).k() == problem.part(problem.parts() - 1).k();
      if (alike && steps_ > 0 && stages >= fewest_stages_beside_a_filter(Config, Places::shifted))
        stages_if_kept_ = stages;
    }
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int blocks(int multiprocessors) const {
    const int room = multiprocessors * Config.min_blocks;
    if (fixed_blocks_ > 0) return fixed_blocks_;
    if (size() <= room) return size();
    const auto aligned = static_cast<int>(blocks_in_their_columns(size(), across_.value, room));
    if (aligned > 0 && stages_if_kept_ > 0) return aligned;
    // Phases differ in length, and an even count of blocks would give some blocks all the long ones.
    return has_parts_ && room % 2 == 0 ? room - 1 : room;
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int size() const { return grid_.size(); }
  [[nodiscard]] PLEAT_DEVICE int rows() const { return grid_.row_step(); }
  // Of the first part, and so with teams of every tile: the steps that load A, and all of them.
  [[nodiscard]] PLEAT_DEVICE int gathers() const { return gathers_; }
  [[nodiscard]] PLEAT_DEVICE int steps() const { return steps_; }

  [[nodiscard]] PLEAT_DEVICE bool descend() const { return MayDescend && descends_; }
  [[nodiscard]] PLEAT_DEVICE bool stay_in_their_columns() const {
    return divide(block_count(), across_) * across_.value == block_count();
  }
  [[nodiscard]] PLEAT_DEVICE bool keep_filter() const {
    return Places::may_keep && stages_if_kept_ > 0 && size() > block_count() && stay_in_their_columns();
  }
  [[nodiscard]] PLEAT_DEVICE int stages() const { return keep_filter() ? stages_if_kept_ : Config.stages; }
  [[nodiscard]] PLEAT_DEVICE int stages_of_each() const { return keep_filter() ? gathers_ : steps_; }

  template <class Problem>
  [[nodiscard]] PLEAT_DEVICE Work work(const Problem& problem, int tile) const {
    Work work{grid_[descend() ? size() - 1 - tile : tile], gathers_};
    if constexpr (Config.teams > 1) return work;
    work.steps = grid_.steps(work, problem.part(work.part).k());
    if constexpr (SkipsTaps) {
      const Array<int, 2> live = live_.of(work.m, Config.tile.m, work.steps);
      work.first_step += live[0];
      work.steps = live[1];
    }
    return work;
  }

  // With shifts, the blocks of channels are outside the taps, and else inside.
  [[nodiscard]] PLEAT_DEVICE HalfSteps half_steps(const Work& work) const {
    const auto steps = static_cast<int>(work.steps);
    if constexpr (Places::shifted) return {steps, steps - ends_in_half_ * divide(steps, blocks_), 0};
    const auto first = static_cast<int>(Config.split_k ? work.first_step : 0);
    return {blocks_.value, blocks_.value - ends_in_half_, first - divide(first, blocks_) * blocks_.value};
  }

 private:
  TileGrid<Config.tile.m, Config.tile.n, Config.tile.k, Index> grid_;
  LiveTaps live_;
  Divisor<int> across_;  // The tiles that have the same rows.
  int gathers_;
  int steps_;
  Divisor<int> blocks_;  // Of channels, each a step deep.
  int ends_in_half_;
  int stages_if_kept_ = 0;  // 0 if the filter is not kept.
  int fixed_blocks_;
  bool has_parts_;
  bool descends_;
};

}  // namespace pleat::detail
