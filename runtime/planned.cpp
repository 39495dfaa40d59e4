#include "planned.hpp"

#include <algorithm>

#include "device/on_device.hpp"

namespace pleat::detail {

void Planned::run(std::initializer_list<const void*> inputs, Pointers given, std::size_t given_bytes,
                  void* stream) const {
  rules.check(given.result, inputs, given.partial_sums, given_bytes);
  given.source = advanced(inputs.begin()[reads[0]], offsets[0]);
  given.filter = advanced(inputs.begin()[reads[1]], offsets[1]);
  given.result = advanced(given.result, offsets[2]);
  given.residual = advanced(given.residual, offsets[2]);
  Alignments alignments = alignments_of(given);
  for (const void* part : Array<const void*, 3>{given.joined_source, given.prologue_scale, given.prologue_shift})
    alignments.source = lesser(alignments.source, alignment_of(part));
  for (const Route& route : routes) {
    if (&route != &routes.back() && !alignments.meet(route.needs)) continue;
    const OnDevice on(device);
    return detail::run(route.steps, given, stream);
  }
}

void Planned::fall_back_on(Planned other) {
  const int64 form = round_up(static_cast<int64>(prepared_filter_bytes), 16);
  redirect(other.preparation, Place::result, {Place::result, form});
  preparation.insert(preparation.end(), other.preparation.begin(), other.preparation.end());
  for (Route& route : other.routes) {
    redirect(route.steps, Place::second, {Place::second, form});
    routes.push_back(std::move(route));
  }
  prepared_filter_bytes = form + other.prepared_filter_bytes;
  workspace_bytes = std::max(workspace_bytes, other.workspace_bytes);
}

const std::string& AnyPlan::kernel() const { return planned_->kernel; }
std::size_t AnyPlan::workspace_bytes() const { return planned_->workspace_bytes; }
const Provenance& AnyPlan::provenance() const { return planned_->provenance; }

}  // namespace pleat::detail
