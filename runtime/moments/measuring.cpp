#include "measuring.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "../device/back_ends.hpp"
#include "../product/fp8_rules.hpp"
#include "../resampling/resampling.hpp"

namespace pleat::detail {
namespace {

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

Measuring::Measuring(const Convolution& problem, const Geometry& geometry, const PlanOptions& options) {
  const TensorGeometry& result = options.direction == Direction::forward ? geometry.output : geometry.input;
  const NormGradient& norm = options.norm_gradient;
  const bool for_a_norm = norm.per != Per::none;
  const Per per = for_a_norm ? norm.per : options.moments.per;
  if (per == Per::none || result.span == 0) return;
  const int64 channels = result.lengths[1];
  const int64 columns = for_a_norm ? 2 * channels : channels;
  sets_ = for_a_norm || options.moments.sets == 0 ? columns : options.moments.sets;
  reading_.norm = norm;
  const bool is_linear = options.fusion.activation == Activation::none;
  const bool is_shrunk_later = options.direction == Direction::data_gradient && Resampling::is_needed(problem, options);
  kernel_may_tally_ = !for_a_norm || (is_linear && !is_shrunk_later);

  // The order of the pixels is free, but for images that are told apart. So they are taken as they lie in memory.
  std::vector<std::size_t> order(result.lengths.size() - 1);
  std::iota(order.begin() + 1, order.end(), 2);
  std::ranges::stable_sort(order.begin() + int{per == Per::image}, order.end(), std::greater{},
                           [&](std::size_t d) { return result.strides[d]; });
  int place = reading_.lengths.size - static_cast<int>(order.size());
  int64 pixels = 1;
  for (const std::size_t d : order) {
    pixels *= reading_.lengths[place] = result.lengths[d];
    reading_.strides[place++] = result.lengths[d] > 1 ? result.strides[d] : 0;
  }
  reading_.type = is_fp8(problem.type) ? problem.result_type.value_or(DataType::fp16) : problem.type;
  reading_.channel_stride = result.lengths[1] > 1 ? result.strides[1] : 0;
  // A few channels would leave most of a block idle, so neighbouring pixels become one row.
  if (!for_a_norm && (channels == 1 || reading_.channel_stride == 1) && reading_.strides[3] == channels) {
    int& folds = reading_.folds;
    while (2 * folds * channels <= TallyLayout::reread_columns && reading_.lengths[3] % (2 * int64{folds}) == 0)
      folds *= 2;
    reading_.channel_stride = 1;
    reading_.lengths[3] /= folds;
    reading_.strides[3] *= folds;
  }
  join_axes(reading_);
  reading_.wide = result.span > Task::most_bytes / result.element_bytes || reading_.lengths[1] > 1;
  reading_.layout = TallyLayout::of_result(pixels / reading_.folds, columns * reading_.folds,
                                           per == Per::image ? result.lengths[0] : 1);
}

Task Measuring::asking(const Task& task) const {
  if (sets_ == 0) return task;
  Task asked = with_tallies(task, reading_.layout);
  asked.tallies_for_a_norm = reading_.norm.per != Per::none;
  // A norm's numbers go by the kernel's columns, which groups and joined phases make differ from the channels.
  const bool has_other_columns = asked.tallies_for_a_norm && 2 * task.filters != reading_.layout.columns;
  if (!kernel_may_tally_ || has_other_columns) asked.tallied_images = 0;
  return asked;
}

void Measuring::finish(Planned& planned) const {
  if (sets_ == 0) return;
  const Device& device = planned.device;
  const Room before{static_cast<int64>(planned.workspace_bytes)};
  for (Route& route : planned.routes) {
    const TallyLayout& layout = route.tallies.exists() ? route.tallies : reading_.layout;
    if (!route.tallies.exists()) route.steps.push_back({PLEAT_ON_BACK_END(device, moments::reading, reading_)});
    const int folds = route.tallies.exists() ? 1 : reading_.folds;
    for (const Step& step :
         PLEAT_ON_BACK_END(device, moments::merging, layout, sets_, folds, reading_.norm.per == Per::none))
      route.steps.push_back(step);
    Room room = before;
    const int64 place = room.take(layout.bytes());
    for (Step& step : route.steps) step.tallies = place;
    planned.workspace_bytes = std::max<std::size_t>(planned.workspace_bytes, room.bytes);
  }
}

}  // namespace pleat::detail
