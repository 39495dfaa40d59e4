// What the author of a direct kernel chooses, and what is chosen for each problem.
#pragma once

#include "strips.hpp"

namespace pleat {

struct DirectConfig {
  int strip = 14;  // Targets along one axis.
  int taps = 7;    // Along the same axis, at each step. A filter may have more or fewer.
  // Neighbouring channels of the target. With no depth each is a group of one channel, and otherwise all lie in one
  // group, of which a step takes `depth` source channels. They must divide what they are part of.
  int columns = 1;
  int depth = 1;
  int rows = 1;  // Of the filter, whose sums one thread keeps in a weight gradient.
  int threads = 128;
  int min_blocks = 4;  // Blocks that should fit one multiprocessor. It bounds the registers.
  // Where the filter is taller than the source, a correlation skips its rows that meet only padding.
  bool skips_padding = false;

  bool operator==(const DirectConfig&) const = default;
};

namespace detail {

// How threads lie side by side.
struct DirectSchedule {
  static constexpr int most_workers = 32;

  int lanes = 1;   // Neighbours along the channels. The next ones lie along the rows.
  int spread = 1;  // See StripCut.
  // A weight gradient's sum is shared by `workers` neighbours, a power of two, and by `splits` such teams.
  int workers = 1;
  int splits = 1;
};

// Whole pixels are the best for memory, and a few rows in each block for the cache.
PLEAT_HOST_DEVICE constexpr int lanes_along_channels(int vectors) {
  int lanes = lesser(vectors, 48);
  while (vectors % lanes != 0) --lanes;
  return lanes >= lesser(vectors, 16) ? lanes : 32;
}

}  // namespace detail
}  // namespace pleat
