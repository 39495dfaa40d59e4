#include "execution.hpp"

#include <cstdint>

namespace pleat::detail {
namespace {

bool is_aligned(const void* pointer, int bytes) { return reinterpret_cast<std::uintptr_t>(pointer) % bytes == 0; }

template <class Void>
Void* advanced(Void* pointer, int64 bytes) {
  using Byte = Choose<same<Void, void>, char, const char>;
  return pointer == nullptr ? nullptr : static_cast<Byte*>(pointer) + bytes;
}

}  // namespace

Execution::Execution(const Strategy& chosen, const std::vector<Strategy>& ranked, const Device& device,
                     const PlanOptions& options, bool transposed)
    : strategy_(chosen),
      fusion_(options.fusion),
      multiprocessors_(device.multiprocessors()),
      prepared_(options.prepared_filter),
      reads_input_(options.direction == Direction::forward ||
                   (options.direction == Direction::weight_gradient && !transposed)) {
  const bool gradient = chosen.task.form == Form::weight_gradient;
  // A stand-in runs on the chosen kernel's filter rows and scratch memory, so its own objections do not count.
  for (const Strategy& other : ranked) {
    const Variant& variant = other.kernel->variant;
    if (variant.reading != Reading::scalars || variant.wide || variant.shifts || variant.rank < chosen.task.rank)
      continue;
    const bool fits = gradient ? other.kernel->config.split_k : !variant.any_filter;
    if (fits && for_any_source_ == nullptr) for_any_source_ = other.kernel;
    if (variant.any_filter && for_any_filter_ == nullptr) for_any_filter_ = other.kernel;
  }
  for (const Kernel& kernel : kernels_of(device)) {
    if (kernel.type != chosen.task.type) continue;
    if (kernel.variant.role == Role::pack_filter && kernel.variant.tap_columns == chosen.kernel->variant.tap_columns)
      packer_ = &kernel;
    if (kernel.variant.role == (gradient ? Role::reduce_weight_gradient : Role::reduce_correlation)) reducer_ = &kernel;
  }
}

int64 Execution::workspace_bytes() const {
  return (prepared_ ? 0 : strategy_.packed_filter_bytes) + strategy_.partial_sums_bytes;
}

void Execution::pack_filter(const void* filter, void* packed, void* stream) const {
  Schedule schedule = strategy_.schedule;
  schedule.inner = strategy_.task.inner;
  packer_->launch({.task = strategy_.task,
                   .schedule = schedule,
                   .fusion = fusion_,
                   .filter = filter,
                   .result = packed,
                   .stream = stream});
}

const Kernel& Execution::kernel_for(const void* source, const void* filter) const {
  const Kernel& kernel = *strategy_.kernel;
  const Variant& variant = kernel.variant;
  const bool gradient = variant.role == Role::weight_gradient;
  if (!gradient && !variant.any_filter && !is_aligned(filter, 16)) return *for_any_filter_;
  const bool vectors = variant.reading == Reading::channels || variant.reading == Reading::pixels;
  const bool aligned =
      is_aligned(source, variant.vector_bytes) && (!gradient || is_aligned(filter, variant.vector_bytes));
  return vectors && !aligned ? *for_any_source_ : kernel;
}

void Execution::run(const Operands& operands, void* stream) const {
  Task task = strategy_.task;
  Schedule schedule = strategy_.schedule;
  const bool gradient = task.form == Form::weight_gradient;
  if (task.batch == 0 && !gradient) return;
  const void* source = reads_input_ ? operands.input : operands.output_gradient;
  const void* filter = !gradient ? operands.filter : reads_input_ ? operands.output_gradient : operands.input;
  const void* residual = fusion_.beta != 0 ? operands.residual : nullptr;
  void* workspace = operands.workspace;
  if (strategy_.packed_filter_bytes > 0 && !prepared_) {
    pack_filter(filter, workspace, stream);
    filter = workspace;
    workspace = advanced(workspace, strategy_.packed_filter_bytes);
  }

  const Kernel& kernel = kernel_for(source, filter);
  const bool splits = strategy_.partial_sums_bytes > 0 && kernel.config.split_k;
  if (&kernel != strategy_.kernel) {
    schedule.inner = task.inner;
    schedule.tile_rows = kernel.config.tile.m;
  }

  Launch launch{task,
                schedule,
                fusion_,
                source,
                filter,
                fusion_.bias ? operands.bias : nullptr,
                residual,
                operands.result,
                splits ? workspace : nullptr,
                multiprocessors_,
                stream};
  const int64 source_bytes = task.batch * task.source.n * operand_bytes(task.type);
  const int64 target_bytes = task.batch * task.target.n * result_bytes(task.type);
  for (int64 slice = 0; slice < strategy_.slices; ++slice) {
    if (slice + 1 == strategy_.slices) task.batch = strategy_.last_batch;
    launch.source = advanced(source, slice * source_bytes);
    if (gradient) {
      launch.filter = advanced(filter, slice * target_bytes);
      if (splits) launch.partial_sums = advanced(workspace, slice * (strategy_.partial_sums_bytes / strategy_.slices));
    } else {
      launch.residual = advanced(residual, slice * target_bytes);
      launch.result = advanced(operands.result, slice * target_bytes);
    }
    kernel.launch(launch);
    if (splits && !gradient) reducer_->launch(launch);
  }
  if (splits && gradient) {
    schedule.splits *= static_cast<int>(strategy_.slices);
    schedule.inner = task.inner;
    launch.partial_sums = workspace;
    reducer_->launch(launch);
  }
}

}  // namespace pleat::detail
