#include "operand_rules.hpp"

#include <cstdint>
#include <utility>

#include "refusal.hpp"

namespace pleat::detail {
namespace {

// Apart from the checks, so that those are small enough to be inlined.
[[noreturn, gnu::noinline]] void refuse_pointer(const Placement& operand, const void* pointer) {
  if (pointer == nullptr) reject("The ", operand.name, " is a null pointer, but this plan needs it.");
  reject("The ", operand.name, " starts ", reinterpret_cast<std::uintptr_t>(pointer) % operand.alignment,
         " bytes past a multiple of ", operand.alignment, ", but must be aligned to that.");
}

[[noreturn, gnu::noinline]] void refuse_pair(const char* written, const char* other, Overlap found, bool may_coincide) {
  refuse_overlap(written, other, found, may_coincide ? unless_in_place : "");
}

inline void check_pointer(const Placement& operand, const void* pointer) {
  if (operand.offsets.empty) return;
  if (pointer == nullptr || (reinterpret_cast<std::uintptr_t>(pointer) & (operand.alignment - 1)) != 0) {
    refuse_pointer(operand, pointer);
  }
}

Region region_of(const Placement& operand, const void* pointer) {
  return {pointer, operand.element_bytes, operand.offsets};
}

inline void check_disjoint(const char* name, const Region& written, const Placement& other, const void* pointer,
                           bool may_coincide = false) {
  const Region region = region_of(other, pointer);
  if (may_coincide && region.begin() == written.begin()) return;
  const Overlap found = overlap_of(written, region);
  if (found != Overlap::no) refuse_pair(name, other.name, found, may_coincide);
}

}  // namespace

Placement placement_of(const char* name, const TensorGeometry& tensor, int64 offset) {
  OffsetSet offsets{.first = offset, .empty = tensor.span == 0};
  for (std::size_t d = 0; d < tensor.lengths.size() && !offsets.empty; ++d) {
    offsets.add(tensor.lengths[d], tensor.strides[d]);
  }
  return {.name = name, .element_bytes = tensor.element_bytes, .offsets = offsets};
}

Placement packed_placement(const char* name, int64 count, int element_bytes) {
  return {.name = name, .element_bytes = element_bytes, .offsets = offset_run(0, count)};
}

Placement scratch_placement(const char* name, std::size_t bytes) {
  return {.name = name, .alignment = 16, .offsets = offset_run(0, static_cast<int64>(bytes))};
}

void check_writable(const Placement& tensor) {
  const OffsetSet& offsets = tensor.offsets;
  const Overlap found = overlap_within(offsets);
  if (found == Overlap::no) return;
  std::string remark = found == Overlap::yes ? ", but its strides put two elements in one place" : "";
  if (offsets.size() > offsets.reach + 1) {
    remark = sentence(", but its strides put ", offsets.size(), " elements in ", offsets.reach + 1, " places");
  }
  refuse_overlap(tensor.name, nullptr, found, remark);
}

OperandRules::OperandRules(const Placement& result, std::vector<Placement> inputs, std::size_t workspace_bytes)
    : result_(result),
      inputs_(std::move(inputs)),
      workspace_(scratch_placement("workspace", workspace_bytes)),
      workspace_bytes_(workspace_bytes) {}

void OperandRules::check(const void* result, std::initializer_list<const void*> inputs, const void* workspace,
                         std::size_t workspace_bytes) const {
  if (result_.offsets.empty) return;
  check_pointer(result_, result);
  for (std::size_t i = 0; i < inputs_.size(); ++i) check_pointer(inputs_[i], inputs.begin()[i]);
  if (workspace_bytes < workspace_bytes_) {
    reject("The workspace has ", workspace_bytes, " bytes, but this plan needs ", workspace_bytes_, ".");
  }
  check_pointer(workspace_, workspace);

  const Region written = region_of(result_, result);
  const Region scratch = region_of(workspace_, workspace);
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    check_disjoint(result_.name, written, inputs_[i], inputs.begin()[i], inputs_[i].may_be_result);
    if (!inputs_[i].is_written) continue;
    const Region second = region_of(inputs_[i], inputs.begin()[i]);
    for (std::size_t other = 0; other < inputs_.size(); ++other) {
      if (other != i) check_disjoint(inputs_[i].name, second, inputs_[other], inputs.begin()[other]);
    }
  }
  if (workspace_bytes_ == 0) return;
  check_disjoint(result_.name, written, workspace_, workspace);
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    check_disjoint(workspace_.name, scratch, inputs_[i], inputs.begin()[i]);
  }
}

}  // namespace pleat::detail
