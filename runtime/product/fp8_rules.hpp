// What convolutions and GEMMs both require of fp8, and of the choices that only fp8 has. Each function throws
// invalid_argument at the first rule that is broken.
#pragma once

#include <array>
#include <optional>
#include <pleat/runtime/device.hpp>
#include <pleat/runtime/types.hpp>
#include <string>

#include "../operand_rules.hpp"

namespace pleat::detail {

// Of the operands' type, and of a problem's `result_type`.
int result_bytes_of(DataType type, std::optional<DataType> result_type);
void check_scales(DataType type, const Scales& scales);
void check_format(DataType type, const Device& device);

// In the order of ScaleOperands.
std::array<Placement, 3> placements_of(const Scales& scales, int64 channels);

// For a tuning record's problem. It is empty for the usual type.
std::string result_in_key(DataType type, std::optional<DataType> result_type);

}  // namespace pleat::detail
