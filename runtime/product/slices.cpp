#include "slices.hpp"

#include <algorithm>
#include <pleat/tensor_operation/problem/vectors.hpp>

namespace pleat::detail {
namespace {

// Only the outermost axis is cut, and never the last, along which a kernel's schedule depends on the padding. So this
// gives the same problem with another axis outermost, and a trivial one behind it if it had no other.
Task with_outermost(Task task, int axis) {
  task.rank = std::max(task.rank, 2);
  task.swap_axes(3 - task.rank, axis);
  return analysed(task);
}

// The axis for `count` targets from `first` on, and where its source starts. That may have no length.
std::pair<TaskAxis, int64> band_of(const TaskAxis& whole, Form form, int64 first, int64 count) {
  const int64 reach = (whole.taps - 1) * whole.dilation;
  TaskAxis band = whole;
  band.target = count;
  if (form == Form::backward) {
    const int64 place = first + whole.pad;
    const int64 start = std::min(ceil_div(std::max<int64>(place - reach, 0), whole.stride), place / whole.stride);
    band.pad = place - start * whole.stride;
    band.source = std::min((place + count - 1) / whole.stride + 1, whole.source) - start;
    return {band, start};
  }
  const int64 place = first * whole.stride - whole.pad;
  const int64 start = std::max<int64>(place, 0);
  band.pad = start - place;
  band.source = std::min(place + (count - 1) * whole.stride + reach + 1, whole.source) - start;
  return {band, start};
}

Task aligned_to(const Task& task, int64 source_step, int64 target_step) {
  const int target = alignment_at(target_step * task.result_bytes);
  const bool gradient = task.form == Form::weight_gradient;
  return with_alignments(task,
                         {alignment_at(source_step * task.bytes), gradient ? target : 16, gradient ? 16 : target});
}

}  // namespace

Slices::Slices(const Task& whole, int64 workspace_limit, Staging::Inside inside)
    : whole_(whole), room_(std::min(workspace_limit / 2, Task::most_bytes / 2)) {
  if (cut_or_stage(whole, inside)) return;
  for (int axis = std::min(4 - whole.rank, 2); axis < 3 && whole.rank > 0; ++axis) {
    if (cut_or_stage(with_outermost(whole, axis), inside)) return;
  }
  cut(whole);
}

bool Slices::cut_or_stage(const Task& task, Staging::Inside inside) {
  cut(task);
  if (are_narrow() || !Staging::takes(task)) return are_narrow();
  Task packed = staging_.emplace(task).packed(inside);
  packed.tallied_images = 0;
  cut(packed);
  if (are_narrow()) return true;
  staging_.reset();
  return false;
}

int64 Slices::staged_bytes(const Task& slice) {
  return Staging::bytes_of(slice, Side::source()) + Staging::bytes_of(slice, Side::target());
}

bool Slices::fits(const Task& slice) const { return slice.narrow() && (!staging_ || staged_bytes(slice) <= room_); }

void Slices::cut(const Task& task) {
  largest_ = task;
  batch_ = task.batch;
  axis_ = std::min(3 - task.rank, 2);
  along_ = task.axes[axis_];
  if (fits(task)) return;
  cut_batch();
  if (largest_.slices == 1 && (task.rank >= 2 || (task.rank == 1 && along_.pointwise())) && task.batch > 0) cut_bands();
}

void Slices::cut_batch() {
  Task slice = largest_;
  const int64 most = most_that([&](int64 images) { return slice.batch = images, fits(slice); }, batch_);
  if (most == 0) return;
  slice.batch = ceil_div(batch_, ceil_div(batch_, most));
  // A product's vectors may run along its rows, and so must not be cut.
  if (slice.form == Form::product && most >= 16) slice.batch = std::min(round_up(slice.batch, 16), most / 16 * 16);
  slice.slices = ceil_div(batch_, slice.batch);
  largest_ = aligned_to(slice, slice.batch * slice.source.n, slice.batch * slice.target.n);
}

void Slices::cut_bands() {
  const Task whole = largest_;
  const bool backward = whole.form == Form::backward;
  const int64 reach = (along_.taps - 1) * along_.dilation;
  const int64 grain = backward ? along_.stride : 1;
  const auto with_grains = [&](int64 count) {
    Task slice = whole;
    slice.batch = 1;
    slice.axes[axis_].target = count * grain;
    slice.axes[axis_].source =
        std::min(along_.source, backward ? count + reach / along_.stride + 2 : (count - 1) * along_.stride + reach + 1);
    return slice;
  };
  // At half of what would fit, the workspace has room for a band's copies. A band of one line would lack an axis.
  const int64 grains = ceil_div(along_.target, grain);
  const int64 fitting = most_that([&](int64 count) { return fits(with_grains(count)); }, grains);
  const int64 most = std::max<int64>(fitting / 2, 3);
  if (fitting < most || ceil_div(grains, most) > most_launches / batch_) return;

  bands_ = ceil_div(grains, most);
  Task band = with_grains(ceil_div(grains, bands_));
  band.slices = batch_ * bands_;
  for (Vectors* vectors : {&band.source.vectors, &band.target.vectors}) vectors->plane = 1;
  largest_ = aligned_to(band, whole.source.n | whole.source.axes[axis_], whole.target.n | whole.target.axes[axis_]);
  for (int64 number = 0; number < bands_; ++number) {
    const Task own = at(number, largest_).task;
    if (own.axes[axis_].source > 0 && fits(own)) continue;
    bands_ = 1;  // One meets only padding.
    largest_ = whole;
  }
}

Slice Slices::at(int64 number, const Task& like) const {
  Slice slice{like};
  const int64 image = number / bands_ * like.batch;
  slice.task.batch = std::min(like.batch, batch_ - image);
  const Task& apart = staging_ ? staging_->apart() : like;
  int64 source = image * apart.source.n;
  int64 target = image * apart.target.n;
  if (bands_ > 1) {
    const int64 grain = like.form == Form::backward ? along_.stride : 1;
    const auto edge = [&](int64 band) {
      return std::min(ceil_div(along_.target, grain) * band / bands_ * grain, along_.target);
    };
    const int64 first = edge(number % bands_);
    const auto [band, start] = band_of(along_, like.form, first, edge(number % bands_ + 1) - first);
    slice.task.axes[axis_] = band;
    source += start * apart.source.axes[axis_];
    target += first * apart.target.axes[axis_];
  }
  if (slice.task.batch == 1) slice.task.source.n = slice.task.target.n = 0;  // The next may lie past 32 bits.
  slice.source_offset = source * like.bytes;
  slice.target_offset = target * like.result_bytes;
  return slice;
}

Task Slices::whole(const Task& like) const { return with_alignments(whole_, like.alignments); }

}  // namespace pleat::detail
