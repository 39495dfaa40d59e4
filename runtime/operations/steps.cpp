#include "steps.hpp"

#include "device/on_device.hpp"

namespace pleat::detail {
namespace {

// An operand that is not read may be null.
const char* moved(const void* pointer, int64 bytes) {
  return pointer == nullptr ? nullptr : static_cast<const char*>(pointer) + bytes;
}

bool is_aligned(const void* pointer, int bytes) { return reinterpret_cast<uint64>(pointer) % bytes == 0; }

}  // namespace

void Steps::run(const void* first, const void* second, void* result, void* workspace, void* stream) const {
  const OnDevice on(device);
  for (const Step& step : list) {
    const auto& [first_offset, second_offset, result_offset] = step.offsets;
    Pointers pointers{.source = moved(step.route == Step::Route::from_workspace ? workspace : first, first_offset),
                      .filter = moved(second, second_offset)};
    if (step.route == Step::Route::to_workspace) {
      pointers.partial_sums = static_cast<char*>(workspace) + result_offset;
    } else {
      pointers.result = static_cast<char*>(result) + result_offset;
    }
    const bool aligned = is_aligned(pointers.source, step.alignments[0]) &&
                         is_aligned(pointers.filter, step.alignments[1]) &&
                         is_aligned(pointers.result, step.alignments[2]);
    (aligned ? step.launcher : step.stand_in)->launch(pointers, stream);
  }
}

}  // namespace pleat::detail
