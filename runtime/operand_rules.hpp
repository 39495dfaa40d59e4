// The rules on the pointers of a run, for every operation. Each function throws invalid_argument at the first that is
// broken.
#pragma once

#include <cstddef>
#include <initializer_list>
#include <pleat/runtime/convolution.hpp>
#include <pleat/utility/overlap.hpp>
#include <vector>

namespace pleat::detail {

// Where an operand's elements lie, from its pointer. One with no elements is not touched, so its pointer may be null.
struct Placement {
  const char* name = "";
  int element_bytes = 1;
  int alignment = element_bytes;
  bool may_be_result = false;  // It has the result's strides, and each element is read just before it is written.
  bool is_written = false;     // It is among the inputs, but is a second result.
  OffsetSet offsets{.empty = true};
};

Placement placement_of(const char* name, const TensorGeometry& tensor, int64 offset = 0);
Placement packed_placement(const char* name, int64 count, int element_bytes);
// Bytes whose layout is Pleat's own affair.
Placement scratch_placement(const char* name, std::size_t bytes);

// A tensor that is written must not overlap itself.
void check_writable(const Placement& tensor);

// All that depends on the shapes is worked out when a plan is made, so a run only compares addresses.
class OperandRules {
 public:
  OperandRules() = default;
  OperandRules(const Placement& result, std::vector<Placement> inputs, std::size_t workspace_bytes = 0);

  // The inputs are in the constructor's order.
  void check(const void* result, std::initializer_list<const void*> inputs, const void* workspace = nullptr,
             std::size_t workspace_bytes = 0) const;

 private:
  Placement result_;
  std::vector<Placement> inputs_;
  Placement workspace_;
  std::size_t workspace_bytes_ = 0;
};

}  // namespace pleat::detail
