// A chosen kernel's steps, and those of the kernels that stand in for it where a pointer is not aligned.
#include <algorithm>
#include <cstring>
#include <pleat/tensor_operation/problem/vectors.hpp>

#include "../device/gpu_runtime.hpp"
#include "../refusal.hpp"
#include "product.hpp"

namespace pleat::detail {
namespace {

// Prepares the filter of a kernel that reads it as it is.
struct CopyFilter final : Launcher {
  CopyFilter(int64 count, bool on_host) : bytes(count), emulated(on_host) {}

  void launch(const Pointers& pointers, void* stream) const override {
    if (emulated) std::memcpy(pointers.result, pointers.filter, bytes);
    if (!emulated) gpu::queue_copy(pointers.result, pointers.filter, bytes, stream);
  }

  std::size_t bytes;
  bool emulated;
};

Step copying_filter(int64 bytes, const Device& device, int64 to) {
  return {.launcher = owned(new CopyFilter(bytes, device.kind() == Device::Kind::emulator)),
          .result = {Place::result, to}};
}

// It may be smaller than the others, and so want another kernel.
class LastSection final : public Product {
 public:
  using Product::Product;

 private:
  void lay_out(Planned& planned) const override { add_routes(planned); }
};

}  // namespace

// Slices of a weight gradient have partial sums of their own, and one step adds them all.
Route Product::route_of(const Strategy& strategy, const Task& slice, const Budget& budget, const Compile& compile,
                        Place packed, std::vector<Step>& preparation) const {
  const Task task = task_for(*strategy.kernel, slice);
  const Outlook& outlook = strategy.outlook;
  const bool gradient = task.form == Form::weight_gradient;
  const bool prepared = budget_.prepared_filter;
  const bool staged = is_staged(*strategy.kernel);
  const Budget fixed = fixing(budget, outlook.splits, outlook.tile_rows);
  Route route{outlook.needs, {}, outlook.tallies};
  std::vector<Step> steps;
  Slice own{task};
  for (int64 i = 0; i < task.slices; ++i) {
    const Task before = own.task;
    if (task.slices > 1) own = slices_.at(i, task);
    if (i == 0 || !have_one_shape(before, own.task))
      steps = strategy.kernel->steps(task, fixed, own.task, options_, compile);

    const SlicePlaces users{{Place::source, own.source_offset},
                            {gradient ? Place::second : Place::result, own.target_offset},
                            {options_.fusion.beta != 0 ? Place::residual : Place::none, own.target_offset}};
    const SlicePlaces used = staged ? Staging::places_of(task, outlook.workspace_bytes(prepared)) : users;
    std::vector<Step> placed;
    for (Step step : steps) {
      step.place(outlook, packed);
      if (step.duty == Duty::pack_filter) {
        if (prepared) step.result.buffer = Place::result;
        if (i == 0) (prepared ? preparation : placed).push_back(step);
      } else if (gradient && step.duty == Duty::add_splits) {
        if (i + 1 == task.slices) placed.push_back(step);
      } else {
        for (Place* place : {&step.source, &step.second, &step.result}) {
          if (place->buffer == users.source.buffer) *place = used.source;
          if (place->buffer == users.target.buffer) *place = used.target;
        }
        step.residual = used.residual;
        if (gradient) step.partial_sums.offset += i * (outlook.partial_sums_bytes / task.slices);
        placed.push_back(step);
      }
    }
    if (staged) slices_.staging()->surround(placed, own.task, users, used, task.alignments, device_);
    route.steps.insert(route.steps.end(), placed.begin(), placed.end());
  }
  if (task.batch == 0 && !gradient) route.steps.clear();
  return route;
}

void Product::add_routes(Planned& planned, int64 filter_bytes) const {
  add_routes_of_a_section(planned, filter_bytes);
  if (!sections_.exist()) return;
  const PlanOptions options{
      .fusion = options_.fusion, .workspace_limit = static_cast<std::size_t>(workspace_limit_), .db = options_.db};
  sections_.repeat(planned, *LastSection(sections_.last(), device_, keys_, options).plan(), options.fusion);
  if (!options_.prepared_filter) return;
  planned.prepared_filter_bytes = filter_bytes;
  planned.preparation = {copying_filter(filter_bytes, device_, 0)};
}

void Product::add_routes_of_a_section(Planned& planned, int64 filter_bytes) const {
  const bool prepared = budget_.prepared_filter;
  Place packed{prepared ? Place::second : Place::none};
  const Kernel* last = nullptr;
  // A prepared filter holds the form that each kernel reads.
  const auto add = [&](const Strategy& strategy, const Task& slice, const Budget& budget, const Compile& compile) {
    const int64 bytes = strategy.outlook.packed_filter_bytes;
    const bool new_form = prepared && strategy.kernel.get() != std::exchange(last, strategy.kernel.get());
    if (new_form) {
      packed.offset = round_up(static_cast<int64>(planned.prepared_filter_bytes), 16);
      planned.prepared_filter_bytes = packed.offset + (bytes > 0 ? bytes : filter_bytes);
      if (bytes == 0) planned.preparation.push_back(copying_filter(filter_bytes, device_, packed.offset));
    }
    std::vector<Step> known;
    planned.routes.push_back(
        route_of(strategy, slice, budget, compile, packed, new_form ? planned.preparation : known));
  };

  const Strategy chosen = following(planned.configuration);
  planned.kernel = chosen.kernel->name;
  const int64 own_bytes = chosen.outlook.workspace_bytes(prepared);
  planned.workspace_bytes = own_bytes + (is_staged(*chosen.kernel) ? slices_.staged_bytes() : 0);
  Compile compile;
  if (key().specialized && task_.batch == 0) planned.provenance.why_not_specialized = "The problem is empty.";
  if (key().specialized && planned.provenance.why_not_specialized.empty())
    compile = [&](Source source) { return specialized(std::move(source), planned); };
  add(chosen, task_, budget_, compile);

  // A stand-in makes do with the same workspace. The first is the built-in kernel itself, with narrower stores.
  Budget budget = budget_;
  budget.workspace_limit = own_bytes;
  const int result_bytes = task_.result_bytes;
  const Alignments least{task_.bytes, prepared ? 16 : task_.bytes, result_bytes};
  if (least.meet(chosen.outlook.needs)) return;
  Task untallied = task_;
  untallied.tallied_images = untallied.reserved_bytes = 0;
  const Task scalar_stores = with_alignments(untallied, {.result = result_bytes});
  const Budget of_namesake = chosen.kernel.get() != chosen.namesake ? budget : budget_for(chosen);
  const Strategy namesake{.kernel = {chosen.kernel, chosen.namesake},
                          .outlook = outlook_of(*chosen.namesake, scalar_stores, of_namesake)};
  if (namesake.outlook.objection == nullptr) add(namesake, scalar_stores, of_namesake, {});
  // The convolution stands in for joined tensors, with a copy.
  if (least.meet(planned.routes.back().needs) || task_.joined_channels > 0) return;
  const Task scalars = with_alignments(untallied, least);
  // Sums that are added last take room even if they are not split, and a stand-in's may take more.
  if (budget.adds_last) {
    const int64 unsplit = quickest(scalars, fixing(budget_, 1, 0)).outlook.workspace_bytes(prepared);
    budget.workspace_limit = std::max(own_bytes, unsplit);
    planned.workspace_bytes += budget.workspace_limit - own_bytes;
  }
  const Strategy general = quickest(scalars, budget, chosen.kernel->promise.wide ? chosen.kernel->name : "");
  if (general.outlook.objection != nullptr)
    reject("This build has no kernel for pointers that are not aligned. ", general.outlook.objection);
  add(general, scalars, budget, {});
}

}  // namespace pleat::detail
