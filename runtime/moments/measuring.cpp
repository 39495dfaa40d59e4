#include "measuring.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "../device/back_ends.hpp"
#include "../product/fp8_rules.hpp"
#include "../refusal.hpp"

namespace pleat::detail {
namespace {

int64 images_of(const TensorGeometry& result, const MomentOptions& options) {
  return options.per == Per::image ? result.lengths[0] : 1;
}

int64 sets_of(const TensorGeometry& result, const MomentOptions& options) {
  return options.sets == 0 ? result.lengths[1] : options.sets;
}

// Each axis takes a division for each pixel. Those that are left come last.
void join_axes(moments::Reading& reading) {
  const auto lengths = std::exchange(reading.lengths, {1, 1, 1, 1});
  const auto strides = std::exchange(reading.strides, {});
  int place = lengths.size;
  for (int axis = lengths.size - 1; axis >= 0; --axis) {
    if (lengths[axis] == 1) continue;
    if (place == lengths.size || strides[axis] != reading.lengths[place] * reading.strides[place])
      reading.strides[--place] = strides[axis];
    reading.lengths[place] *= lengths[axis];
  }
}

}  // namespace

int64 count_moments(const TensorGeometry& result, const MomentOptions& options) {
  return options.per == Per::none ? 0 : images_of(result, options) * sets_of(result, options);
}

Measuring::Measuring(const Convolution& problem, const TensorGeometry& result, const MomentOptions& options) {
  if (options.per == Per::none || result.span == 0) return;
  sets_ = sets_of(result, options);

  // The order of the pixels is free, but for images that are told apart. So they are taken as they lie in memory.
  std::vector<std::size_t> order(result.lengths.size() - 1);
  std::iota(order.begin() + 1, order.end(), 2);
  std::ranges::stable_sort(order.begin() + int{options.per == Per::image}, order.end(), std::greater{},
                           [&](std::size_t d) { return result.strides[d]; });
  int place = reading_.lengths.size - static_cast<int>(order.size());
  int64 pixels = 1;
  for (const std::size_t d : order) {
    pixels *= reading_.lengths[place] = result.lengths[d];
    reading_.strides[place++] = result.lengths[d] > 1 ? result.strides[d] : 0;
  }
  reading_.type = is_fp8(problem.type) ? problem.result_type.value_or(DataType::fp16) : problem.type;
  reading_.channel_stride = result.lengths[1] > 1 ? result.strides[1] : 0;
  const int64 channels = result.lengths[1];
  // A few channels would leave most of a block idle, so neighbouring pixels become one row.
  if ((channels == 1 || reading_.channel_stride == 1) && reading_.strides[3] == channels) {
    int& folds = reading_.folds;
    while (2 * folds * channels <= TallyLayout::reread_columns && reading_.lengths[3] % (2 * int64{folds}) == 0)
      folds *= 2;
    reading_.channel_stride = 1;
    reading_.lengths[3] /= folds;
    reading_.strides[3] *= folds;
  }
  join_axes(reading_);
  reading_.wide = result.span > Task::most_bytes / result.element_bytes || reading_.lengths[1] > 1;
  reading_.layout =
      TallyLayout::of_result(pixels / reading_.folds, channels * reading_.folds, images_of(result, options));
}

Task Measuring::asking(const Task& task) const { return sets_ == 0 ? task : with_tallies(task, reading_.layout); }

void Measuring::finish(Planned& planned) const {
  if (sets_ == 0) return;
  const Device& device = planned.device;
  const Room before{static_cast<int64>(planned.workspace_bytes)};
  for (Route& route : planned.routes) {
    const TallyLayout& layout = route.tallies.exists() ? route.tallies : reading_.layout;
    if (!route.tallies.exists()) route.steps.push_back({PLEAT_ON_BACK_END(device, moments::reading, reading_)});
    const int folds = route.tallies.exists() ? 1 : reading_.folds;
    for (const Step& step : PLEAT_ON_BACK_END(device, moments::merging, layout, sets_, folds))
      route.steps.push_back(step);
    Room room = before;
    const int64 place = room.take(layout.bytes());
    for (Step& step : route.steps) step.tallies = place;
    planned.workspace_bytes = std::max<std::size_t>(planned.workspace_bytes, room.bytes);
  }
}

}  // namespace pleat::detail
