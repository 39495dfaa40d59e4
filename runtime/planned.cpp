#include "planned.hpp"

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
  for (const float* numbers : {given.prologue_scale, given.prologue_shift})
    alignments.source = lesser(alignments.source, alignment_of(numbers));
  for (const Route& route : routes) {
    if (&route != &routes.back() && !alignments.meet(route.needs)) continue;
    const OnDevice on(device);
    return detail::run(route.steps, given, stream);
  }
}

const std::string& AnyPlan::kernel() const { return planned_->kernel; }
std::size_t AnyPlan::workspace_bytes() const { return planned_->workspace_bytes; }
const Provenance& AnyPlan::provenance() const { return planned_->provenance; }

}  // namespace pleat::detail
