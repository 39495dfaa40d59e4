#include "execution.hpp"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "device/gpu_runtime.hpp"
#include "recast.hpp"

namespace pleat::detail {
namespace {

int alignment_of(const void* pointer, const void* other = nullptr) {
  const std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(pointer) | reinterpret_cast<std::uintptr_t>(other) | 16;
  return static_cast<int>(bits & -bits);
}

Prepare helper_for(const Strategy& strategy, const KernelList& kernels, Duty duty) {
  const Kernel& main = *strategy.kernel;
  if (const Prepare own = duty == Duty::pack_filter ? main.packer : main.adder) return own;
  // A packer's threads read along the shorter stride.
  const Along lanes = strategy.task.filter.k < strategy.task.filter.c ? Along::row : Along::k;
  const auto suits = [&](const Kernel& kernel) {
    return kernel.duty == duty && kernel.type == main.type && kernel.variant.role == main.variant.role &&
           (duty != Duty::pack_filter || kernel.config.b_lanes == lanes);
  };
  return std::ranges::find_if(kernels, suits)->prepare;
}

}  // namespace

Work work_of(const Strategy& strategy, const Planner& planner, const Fusion& fusion) {
  return {strategy.task, strategy.schedule, fusion, planner.multiprocessors()};
}

Execution::Execution(const Strategy& strategy, const Planner& planner, const Fusion& fusion, OwnedLauncher specialized)
    : strategy_(strategy),
      planner_(planner),
      work_(work_of(strategy, planner, fusion)),
      multiplier_(specialized ? std::move(specialized) : strategy.kernel->prepare(work_)) {
  if (strategy.packed_filter_bytes > 0) {
    Work unpadded = work_;
    if (strategy.kernel->planner == nullptr) unpadded.schedule.inner = work_.task.inner;
    packer_ = helper_for(strategy, planner.kernels(), Duty::pack_filter)(unpadded);
  }
  if (strategy.partial_sums_bytes > 0) {
    prepare_adder_ = helper_for(strategy, planner.kernels(), Duty::add_splits);
    adder_ = prepare_adder_(adder_work(work_.task.batch, work_.alignment));
  }
}

int64 Execution::workspace_bytes() const {
  return (planner_.prepared_filter() ? 0 : strategy_.packed_filter_bytes) + strategy_.partial_sums_bytes;
}

void Execution::pack_filter(const void* filter, void* packed, void* stream) const {
  packer_->launch({.filter = filter, .result = packed}, stream);
}

bool Execution::can_read(const Kernel& kernel, const Pointers& pointers) const {
  const Variant& variant = kernel.variant;
  if (has_vectors(variant.reading) && alignment_of(pointers.source) < variant.vector_bytes) return false;
  // Only the GEMM kernels choose their stores at run time.
  if (kernel.planner != nullptr && variant.reading != Reading::scalars &&
      alignment_of(pointers.result, pointers.residual) < variant.vector_bytes)
    return false;
  if (variant.recast == Recast::spread && alignment_of(pointers.result) < 8) return false;
  if (variant.role == Role::correlation) return variant.any_filter || alignment_of(pointers.filter) == 16;
  return !has_vectors(variant.partner) || alignment_of(pointers.filter) >= variant.partner_bytes;
}

// It runs on the chosen kernel's filter rows and scratch memory, so its own objections do not count.
const Kernel& Execution::stand_in(const Pointers& pointers) const {
  const Kernel& namesake = *strategy_.namesake;
  const bool same_schedule =
      strategy_.kernel == &namesake || (namesake.planner == nullptr && work_.schedule.rows.plain);
  if (same_schedule && can_read(namesake, pointers)) return namesake;

  const bool has_rows = namesake.planner == nullptr && work_.schedule.rows.plain && alignment_of(pointers.filter) == 16;
  const std::vector<Strategy> ranked = planner_.ranked();
  return *std::ranges::find_if(ranked, [&](const Strategy& other) {
            const Variant& variant = other.kernel->variant;
            const bool general = variant.reading == Reading::scalars && variant.partner == Reading::scalars &&
                                 !variant.wide && !variant.shifts && other.kernel->planner == nullptr;
            if (!general || variant.rank < work_.task.rank) return false;
            return variant.role == Role::correlation       ? variant.any_filter != has_rows
                   : variant.role == Role::weight_gradient ? other.kernel->config.split_k
                                                           : true;
          })->kernel;
}

bool Execution::multiply(int64 batch, Pointers pointers, const void* own_filter, void* stream) const {
  const int alignment = alignment_of(pointers.result, pointers.residual);
  const bool usual = batch == work_.task.batch && (alignment == work_.alignment || work_.schedule.partial_sums);
  if (usual && can_read(*strategy_.kernel, pointers)) {
    multiplier_->launch(pointers, stream);
    return work_.schedule.partial_sums;
  }

  const Kernel& kernel = stand_in(pointers);
  Work work = work_;
  work.task.batch = batch;
  work.alignment = alignment;
  Schedule& schedule = work.schedule;
  if (&kernel != strategy_.kernel) {
    if (strategy_.kernel->planner != nullptr) schedule = {.block_size = work.task.channels};
    if (&kernel != strategy_.namesake) schedule.inner = work.task.inner;
    schedule.tile_rows = kernel.config.tile.m - (kernel.variant.shifts ? static_cast<int>(schedule.longest_shift) : 0);
    schedule.partial_sums &= kernel.config.split_k;
    if (!schedule.partial_sums) schedule.splits = 1;
    if (kernel.variant.any_filter) pointers.filter = own_filter;
    if (strategy_.kernel->variant.recast == Recast::paired && &kernel != strategy_.namesake && schedule.partial_sums)
      work.task = with_whole_pairs(work.task);
  }
  kernel.prepare(work)->launch(pointers, stream);
  return schedule.partial_sums;
}

Work Execution::adder_work(int64 batch, int alignment) const {
  Work work = work_;
  work.task.batch = batch;
  work.alignment = alignment;
  if (work.task.form == Form::weight_gradient && strategy_.kernel->planner == nullptr) {
    work.schedule.splits *= static_cast<int>(strategy_.slices);
    work.schedule.inner = work.task.inner;
  }
  return work;
}

void Execution::add_splits(int64 batch, const Pointers& pointers, void* stream) const {
  const int alignment = alignment_of(pointers.result, pointers.residual);
  if (batch == work_.task.batch && alignment == work_.alignment) return adder_->launch(pointers, stream);
  prepare_adder_(adder_work(batch, alignment))->launch(pointers, stream);
}

// Only where no stand-in will take its place.
bool Execution::stores_its_zeros(const Pointers& pointers) const {
  return strategy_.kernel->variant.recast == Recast::spread && alignment_of(pointers.result) == work_.alignment &&
         can_read(*strategy_.kernel, pointers);
}

void Execution::run(Pointers pointers, void* workspace, void* stream) const {
  const Task& task = work_.task;
  const bool gradient = task.form == Form::weight_gradient;
  if (task.batch == 0 && !gradient) return;
  if (work_.fusion.beta == 0) pointers.residual = nullptr;
  if (task.cleared_bytes > 0 && !stores_its_zeros(pointers)) {
    if (planner_.emulated()) std::memset(pointers.result, 0, task.cleared_bytes);
    if (!planner_.emulated()) gpu::queue_zeros(pointers.result, task.cleared_bytes, stream);
  }
  const void* own_filter = pointers.filter;
  if (strategy_.packed_filter_bytes > 0 && !planner_.prepared_filter()) {
    pack_filter(pointers.filter, workspace, stream);
    pointers.filter = workspace;
    workspace = advanced(workspace, strategy_.packed_filter_bytes);
  }
  pointers.partial_sums = workspace;

  const int64 source_bytes = task.batch * task.source.n * operand_bytes(task.type);
  const int64 target_bytes = task.batch * task.target.n * result_bytes(task.type);
  bool partial = false;
  for (int64 slice = 0; slice < strategy_.slices; ++slice) {
    const int64 batch = slice + 1 == strategy_.slices ? strategy_.last_batch : task.batch;
    Pointers own = pointers;
    own.source = advanced(pointers.source, slice * source_bytes);
    if (gradient) {
      own.filter = advanced(pointers.filter, slice * target_bytes);
      own.partial_sums = advanced(workspace, slice * (strategy_.partial_sums_bytes / strategy_.slices));
    } else {
      own.residual = advanced(pointers.residual, slice * target_bytes);
      own.result = advanced(pointers.result, slice * target_bytes);
    }
    partial = multiply(batch, own, gradient ? own.filter : own_filter, stream);
    if (partial && !gradient) add_splits(batch, own, stream);
  }
  if (partial && gradient) add_splits(task.batch, pointers, stream);
}

}  // namespace pleat::detail
