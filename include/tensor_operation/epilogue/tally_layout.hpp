// A tally is the moments of one column of a result over a run of its rows. Kernels leave tallies in the workspace, and
// a last step merges them.
#pragma once

#include "../../tensor_description/descriptor.hpp"
#include "../plan/room.hpp"
#include "../problem/task.hpp"

namespace pleat {

// A tile's rows are cut into runs. A run that meets several images has a tally for each, in the slot run + image.
struct TallyLayout {
  static constexpr int longest_run = 64;

  int64 groups = 0;  // 0 if there are no tallies.
  int64 phases = 1;
  int64 rows = 0;  // Of one part, padding included.
  int64 columns = 0;
  int64 images = 1;  // Each has an equal share of the rows.
  int tile_rows = longest_run;
  int run_rows = longest_run;
  bool padded = true;  // Some rows before the last may be padding.

  // Of a step that reads a whole result again.
  static constexpr TallyLayout of_result(int64 pixels, int64 channels, int64 images) {
    return {1, 1, pixels, channels, images};
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr bool exists() const { return groups > 0; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int tile_runs() const { return detail::ceil_div(tile_rows, run_rows); }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int64 slots() const {
    return detail::ceil_div(rows, tile_rows) * tile_runs() + images - 1;
  }
  // After the last column stands the count of the rows.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int64 pitch() const { return detail::round_up(columns + 1, 4); }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int64 bytes() const {
    return groups * phases * slots() * pitch() * 2 * int64{sizeof(float)};
  }

  // The two moments are the mean and the deviations.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr auto view() const {
    return packed(dim<"part">(static_cast<int>(groups * phases)), dim<"slot">(static_cast<int>(slots())),
                  dim<"column">(static_cast<int>(pitch())), dim<"moment">(2_c));
  }
};

namespace detail {

// Asks for tallies, and for room to read the result again. If the batch became part of the pixels, no kernel can tell
// its images apart.
constexpr Task with_tallies(Task task, const TallyLayout& of_result) {
  task.tallied_images = of_result.images == 1 || of_result.images == task.batch ? of_result.images : 0;
  task.reserved_bytes += Room::most_taken_by(of_result.bytes());
  return task;
}

}  // namespace detail
}  // namespace pleat
