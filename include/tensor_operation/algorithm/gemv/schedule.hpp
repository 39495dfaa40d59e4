// How the threads of a GEMV share its matrix.
#pragma once

#include "../../../utility/traits.hpp"

namespace pleat::detail {

struct GemvSchedule {
  int threads;    // A power of two.
  int row_lanes;  // How many of them lie side by side along m: a power of two too.
  int splits;     // How many blocks take turns along k.
};

// A thread's part of A at one step: a vector along the contiguous dimension, and enough of them to hide a load's time.
struct GemvPatch {
  int rows;
  int depth;
  bool along_m;

  PLEAT_HOST_DEVICE static constexpr GemvPatch of(int width, bool along_m) {
    const int vectors = width == 1 ? 8 : 4;
    return {along_m ? width : vectors, along_m ? vectors : width, along_m};
  }

  // Threads go along the contiguous dimension first, as far as that is of use.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int row_lanes(int64 m, int64 k, int threads) const {
    const auto lanes_for = [](int64 patches, int most) {
      int lanes = 1;
      while (lanes < patches && lanes < most) lanes *= 2;
      return lanes;
    };
    if (along_m) return lanes_for(ceil_div(m, rows), greater(32, threads / lanes_for(ceil_div(k, depth), threads)));
    return threads / lanes_for(ceil_div(k, 4 * depth), threads);
  }
};

}  // namespace pleat::detail
