#include "fp8_rules.hpp"

#include "../refusal.hpp"

namespace pleat::detail {
namespace {

const char* name_of(DataType type) {
  const char* name = facts_of(type).name;
  if (name == nullptr) reject("A type is ", static_cast<int>(type), ", but must be a value of DataType.");
  return name;
}

Placement placement_of(const char* name, Scale scale, int64 channels) {
  return scale == Scale::none ? Placement{} : packed_placement(name, scale == Scale::channel ? channels : 1, 4);
}

}  // namespace

int result_bytes_of(DataType type, std::optional<DataType> result_type) {
  if (!result_type) return facts_of(type).result_bytes;
  const DataType result = *result_type;
  if (!is_fp8(type)) {
    if (result != type || type == DataType::int8)
      reject("The result's type is ", name_of(result), ", but only fp8 has a choice, and the type is ", name_of(type),
             ".");
  } else if (result != DataType::fp16 && result != DataType::bf16 &&
             (!is_fp8(result) || is_fnuz(result) != is_fnuz(type))) {
    reject("The result's type is ", name_of(result), ", but with ", name_of(type), " it must be fp16, bf16, ",
           is_fnuz(type) ? "e4m3fnuz or e5m2fnuz." : "e4m3 or e5m2.");
  }
  return facts_of(result).bytes;
}

void check_scales(DataType type, const Scales& scales) {
  if (!is_fp8(type) && scales != Scales{})
    reject("A scale is asked for, but only fp8 has any, and the type is ", name_of(type), ".");
  if (scales.input == Scale::channel || scales.result == Scale::channel) {
    reject("The ", scales.input == Scale::channel ? "input" : "result",
           " is to have a scale for each channel, but only the filter can.");
  }
}

void check_format(DataType type, const Device& device) {
  if (!is_fnuz(type) || device.architecture() == "gfx942") return;
  reject("The type is ", name_of(type), ", which only gfx942 has, but the device is ", device.architecture(),
         ". Convert the values to ", type == DataType::e4m3fnuz ? "e4m3" : "e5m2", ", whose bits mean other numbers.");
}

std::array<Placement, 3> placements_of(const Scales& scales, int64 channels) {
  return {placement_of("input's scale", scales.input, channels),
          placement_of("filter's scale", scales.filter, channels),
          placement_of("result's scale", scales.result, channels)};
}

std::string result_in_key(DataType type, std::optional<DataType> result_type) {
  return is_fp8(type) && result_type && *result_type != DataType::fp16 ? sentence(" to ", name_of(*result_type)) : "";
}

}  // namespace pleat::detail
