// A tally is the moments of one column of a result over a run of its rows. Kernels leave tallies in the workspace, and
// a last step merges them.
#pragma once

#include "../../tensor_description/descriptor.hpp"
#include "../plan/room.hpp"
#include "../problem/task.hpp"

namespace pleat {

// A tile's rows are cut into runs. Each image has a slot for each run that meets it, or for each of a period's runs.
struct TallyLayout {
  static constexpr int usual_run = 64;
  // What a block reads at once, if it reads a result again.
  static constexpr int reread_rows = 128;
  static constexpr int reread_columns = 64;

  int64 groups = 0;  // 0 if there are no tallies.
  int64 phases = 1;
  int64 rows = 0;  // Of one part, padding included.
  int64 columns = 0;
  int64 images = 1;  // Each has an equal share of the rows.
  int tile_rows = usual_run;
  int run_rows = usual_run;
  int period = 0;  // If a kernel carries tallies to its later tiles: how many tiles of rows lie between.
  // For a GEMM that carries tallies: the rows of a line of pixels, and those of them that come before its padding.
  int line = 0;
  int real_line = 0;

  // Of the step that reads a whole result again. Each of its rows stands for a piece of an image. There are enough of
  // those to fill a GPU, and few enough to merge at once.
  static constexpr TallyLayout of_result(int64 pixels, int64 channels, int64 images) {
    using namespace detail;
    if (pixels == 0 || channels == 0) return {1, 1, 0, channels, 1};
    const int64 slabs = ceil_div(pixels / images, reread_rows);
    const int64 most = lesser<int64>(ceil_div(1024, images * ceil_div(channels, reread_columns)), 512);
    return {1, 1, images * ceil_div(slabs, ceil_div(slabs, most)), channels, images, 1, 1};
  }

  [[nodiscard]] PLEAT_HOST_DEVICE constexpr bool exists() const { return groups > 0; }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int tile_runs() const { return detail::ceil_div(tile_rows, run_rows); }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int64 image_rows() const { return rows / images; }
  // Not every image uses all of them.
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int64 image_slots() const {
    using namespace detail;
    const int64 short_runs = tile_rows % run_rows != 0 ? ceil_div(image_rows() - 1, tile_rows) : 0;
    const int64 met =
        lesser(1 + ceil_div(image_rows() - 1, run_rows) + short_runs, ceil_div(rows, tile_rows) * tile_runs());
    return period > 0 ? lesser(met, int64{period} * tile_runs()) : met;
  }
  [[nodiscard]] PLEAT_HOST_DEVICE constexpr int64 slots() const { return images * image_slots(); }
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

// See CarriedTallies. Only the store of vectors of channels has the code, which is a tenth of a kernel's.
constexpr bool may_carry_tallies(const Task& task) {
  return task.result_bytes == 2 && task.target.strided && task.target.vectors.channels >= 8 && task.filters % 8 == 0;
}

// Asks for tallies, and for room to read the result again. If the batch became part of the pixels, no kernel can tell
// its images apart.
constexpr Task with_tallies(Task task, const TallyLayout& of_result) {
  task.tallied_images = of_result.images == 1 || of_result.images == task.batch ? of_result.images : 0;
  task.reserved_bytes += Room::most_taken_by(of_result.bytes());
  return task;
}

}  // namespace detail
}  // namespace pleat
