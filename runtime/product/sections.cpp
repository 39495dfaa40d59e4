#include "sections.hpp"

#include <algorithm>
#include <pleat/tensor_operation/problem/vectors.hpp>
#include <pleat/tensor_operation/scheduler/numbering.hpp>

namespace pleat::detail {
namespace {

// The workspace has room for a packed copy of so much, beside a staged one.
constexpr int64 most_filter_bytes = Task::most_bytes / 4;
constexpr int64 fewest_filters = 16;

// Of a task whose slices are narrow. Another's could overflow.
int64 bytes_of_filter(const Task& task) {
  return task.groups * task.filters * task.channels * task.all_taps() * task.bytes;
}

TensorLayout layout_of_filter(const Task& lengths, const FilterStrides& strides) {
  return {{lengths.filters, lengths.channels, lengths.axes[0].taps, lengths.axes[1].taps, lengths.axes[2].taps},
          Format(Shape{strides.k, strides.c, strides.axes[0], strides.axes[1], strides.axes[2]})};
}

// In the same order, with no gaps. But a product's B turns to lie along k, since then any A has kernels.
FilterStrides without_gaps(const Task& task) {
  FilterStrides strides = task.filter;
  if (task.form == Form::product) strides.c = 0;
  std::pair<int64*, int64> dimensions[] = {{&strides.k, task.filters},
                                           {&strides.c, task.channels},
                                           {&strides.axes[0], task.axes[0].taps},
                                           {&strides.axes[1], task.axes[1].taps},
                                           {&strides.axes[2], task.axes[2].taps}};
  std::ranges::stable_sort(dimensions, {}, [](const auto& dimension) { return *dimension.first; });
  int64 inside = 1;
  for (const auto& [stride, length] : dimensions) *stride = length > 1 ? std::exchange(inside, inside * length) : 0;
  return strides;
}

// The size of the fewest even runs of at most `most`, in whole tiles or vectors where they are that long.
int64 even_run(int64 all, int64 most) {
  if (most >= all || most == 0) return std::min(all, most);
  const int64 grain = most >= 256 ? 256 : most >= fewest_filters ? fewest_filters : 1;
  return round_up(even_piece(all, most / grain * grain), grain);
}

// Each slice of a weight gradient has partial sums of its own, in fp32.
bool serve(const Slices& slices, int64 workspace_limit) {
  const Task& task = slices.largest();
  const bool adds = task.form == Form::weight_gradient && task.slices > 1;
  const int64 room = (workspace_limit - slices.staged_bytes()) / 2;
  return slices.are_narrow() && (!adds || bytes_of_filter(task) / task.bytes * 4 <= room / task.slices);
}

// Starts the epilogue's tensors at a later channel.
struct FromChannel final : Launcher {
  FromChannel(OwnedLauncher launcher, int64 channel, int bias_bytes, bool scaled_by_channel)
      : inner(std::move(launcher)), first(channel), bytes(bias_bytes), scaled(scaled_by_channel) {}

  void launch(const Pointers& given, void* stream) const override {
    const auto later = [&](const float* numbers) { return numbers == nullptr ? nullptr : numbers + first; };
    Pointers own = given;
    own.bias = advanced(given.bias, first * bytes);
    own.scale = later(given.scale);
    own.shift = later(given.shift);
    if (scaled) own.filter_scale = later(given.filter_scale);
    inner->launch(own, stream);
  }

  OwnedLauncher inner;
  int64 first;
  int bytes;
  bool scaled;
};

}  // namespace

Sections::Sections(const Task& whole, int64 workspace_limit)
    : whole_(whole), groups_(whole.groups), filters_(whole.filters) {
  if (whole.batch == 0 || whole.narrow() || serve(Slices(whole, 0), workspace_limit)) return;
  if (cut_in_place(workspace_limit)) return;
  if (!serve(Slices(whole, workspace_limit), workspace_limit) && cut_with_copies(workspace_limit)) return;
  groups_ = whole.groups;
  filters_ = whole.filters;
  staged_ = false;
}

// Each takes half of what would fit, since near that the slices would be tiny.
bool Sections::cut_in_place(int64 workspace_limit) {
  const auto fit = [&](int64 groups, int64 filters) {
    const Task task = task_of(groups, filters);
    return serve(Slices(task, 0), workspace_limit) && bytes_of_filter(task) <= most_filter_bytes;
  };
  const int64 groups = most_that([&](int64 count) { return fit(count, whole_.filters); }, whole_.groups);
  groups_ = even_run(whole_.groups, std::max<int64>(groups / 2, 1));
  if (groups > 0) return count() <= most_launches;

  filters_ = even_run(whole_.filters, most_that([&](int64 count) { return fit(1, count); }, whole_.filters) / 2);
  // Each section reads the source again, which must cost less than copies would.
  return filters_ >= std::clamp<int64>(whole_.channels, fewest_filters, 64) && count() <= most_launches;
}

bool Sections::cut_with_copies(int64 workspace_limit) {
  groups_ = 1;
  const auto most_filters = [&](int64 most_bytes, int64 limit) {
    const auto fit = [&](int64 filters) {
      const Task task = task_of(1, filters);
      return serve(Slices(task, limit), limit) && bytes_of_filter(task) <= most_bytes;
    };
    return even_run(whole_.filters, most_that(fit, whole_.filters + 1));
  };
  const int64 unstaged = most_filters(most_filter_bytes, workspace_limit);
  const int64 room = std::min(most_filter_bytes, workspace_limit / 4 - Room::alignment);
  staged_ = Staging::can_copy(whole_, whole_.filter_span());
  const int64 staged = staged_ ? most_filters(room, workspace_limit - Room::most_taken_by(room)) : 0;
  staged_ = staged > 4 * unstaged;
  filters_ = staged_ ? staged : unstaged;
  return filters_ >= std::min(whole_.filters, fewest_filters) && count() <= most_launches;
}

int64 Sections::staged_bytes() const { return staged_ ? Room::most_taken_by(bytes_of_filter(first())) : 0; }

Task Sections::last() const { return task_of((whole_.groups - 1) % groups_ + 1, (whole_.filters - 1) % filters_ + 1); }

Task Sections::task_of(int64 groups, int64 filters) const {
  Task task = whole_;
  task.groups = groups;
  task.filters = filters;
  task.tallied_images = 0;
  if (groups == 1) task.source.g = task.target.g = task.filter.g = 0;
  if (filters == 1) task.filter.k = 0;
  if (groups * filters == 1) task.target.c = 0;
  if (groups * task.channels == 1) task.source.c = 0;
  if (staged_) task.filter = without_gaps(task);

  // The steps from one section to the next.
  const int64 across = groups_ < whole_.groups ? groups_ : 0;
  const int64 along = filters_ < whole_.filters ? filters_ : 0;
  const int source = alignment_at(across * whole_.source.g * task.bytes);
  const int target = alignment_at((across * whole_.target.g | along * whole_.target.c) * task.result_bytes);
  const int filter = staged_ ? 16 : alignment_at((across * whole_.filter.g | along * whole_.filter.k) * task.bytes);
  task.alignments =
      task.form == Form::weight_gradient ? Alignments{source, target, filter} : Alignments{source, filter, target};
  return analysed(task);
}

void Sections::place(std::vector<Step>& steps, Corner corner, const Fusion& fusion) const {
  const bool gradient = whole_.form == Form::weight_gradient;
  const int64 source = corner.group * whole_.source.g * whole_.bytes;
  const int64 target = (corner.group * whole_.target.g + corner.filter * whole_.target.c) * whole_.result_bytes;
  const int64 filter = (corner.group * whole_.filter.g + corner.filter * whole_.filter.k) * whole_.bytes;
  redirect(steps, Place::source, {Place::source, source});
  redirect(steps, Place::second, {Place::second, gradient ? target : filter});
  redirect(steps, Place::result, {Place::result, gradient ? filter : target});
  redirect(steps, Place::residual, {Place::residual, target});

  // A batch of products shares its columns' scales.
  const int64 channel = corner.filter + (whole_.form == Form::product ? 0 : corner.group * whole_.filters);
  for (Step& step : steps) {
    step.launcher = owned(new FromChannel(step.launcher, channel, std::max(whole_.result_bytes, 2),
                                          fusion.scales.filter == Scale::channel));
  }
}

void Sections::stage(std::vector<Step>& steps, Corner corner, Place copy, int aligned_to, const Device& device) const {
  const Task own = task_of(1, std::min(filters_, whole_.filters - corner.filter));
  const TensorLayout users = layout_of_filter(own, whole_.filter);
  const TensorLayout staged = layout_of_filter(own, own.filter);
  const int64 start = (corner.group * whole_.filter.g + corner.filter * whole_.filter.k) * whole_.bytes;
  aligned_to = std::min(aligned_to, alignment_at(start));
  if (own.form == Form::weight_gradient) {
    redirect(steps, Place::result, copy);
    append_copy({.type = own.type, .a = staged, .result = users}, copy, {Place::result}, aligned_to, device, steps);
  } else {
    redirect(steps, Place::second, copy);
    std::vector<Step> before;
    append_copy({.type = own.type, .a = users, .result = staged}, {Place::second}, copy, aligned_to, device, before);
    steps.insert(steps.begin(), before.begin(), before.end());
  }
}

void Sections::repeat(Planned& first, const Planned& last, const Fusion& fusion) const {
  Room room{static_cast<int64>(std::max(first.workspace_bytes, last.workspace_bytes))};
  const Place copy{Place::workspace, staged_ ? room.take(bytes_of_filter(this->first())) : 0};
  const auto route = [&](bool aligned) {
    Route all{aligned ? Alignments{} : Alignments{0, 0, 0}};
    for (int64 group = 0; group < whole_.groups; group += groups_) {
      for (int64 filter = 0; filter < whole_.filters; filter += filters_) {
        const bool full = group + groups_ <= whole_.groups && filter + filters_ <= whole_.filters;
        const std::vector<Route>& routes = (full ? first : last).routes;
        std::vector<Step> steps = (aligned ? routes.front() : routes.back()).steps;
        if (staged_) stage(steps, {group, filter}, copy, aligned ? 16 : whole_.bytes, first.device);
        place(steps, {group, filter}, fusion);
        all.steps.insert(all.steps.end(), steps.begin(), steps.end());
      }
    }
    return all;
  };
  first.routes = {route(true), route(false)};
  first.workspace_bytes = room.bytes;
}

}  // namespace pleat::detail
