#include "number.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace pleat::reference {
namespace {

double round_float(double value, int significant_bits, int max_exponent) {
  if (value == 0 || !std::isfinite(value)) return value;
  const int exponent = std::max(std::ilogb(value), 1 - max_exponent);
  const double spacing = std::ldexp(1.0, exponent + 1 - significant_bits);
  const double rounded = std::nearbyint(value / spacing) * spacing;
  const bool overflows = std::abs(rounded) >= std::ldexp(2.0, max_exponent);
  return overflows ? std::copysign(std::numeric_limits<double>::infinity(), value) : rounded;
}

double saturate_float(double value, int significant_bits, int least_exponent, double largest) {
  if (value == 0 || std::isnan(value)) return value;
  const double bounded = std::clamp(value, -largest, largest);
  const double spacing = std::ldexp(1.0, std::max(std::ilogb(bounded), least_exponent) + 1 - significant_bits);
  return std::nearbyint(bounded / spacing) * spacing;
}

double wrap_integer(double value, int bits) {
  const double period = std::ldexp(1.0, bits);
  const double whole = std::nearbyint(value);
  return whole - period * std::floor(whole / period + 0.5);
}

}  // namespace

Number operand_number(DataType type) {
  if (type == DataType::fp16) return Number::fp16;
  if (type == DataType::bf16) return Number::bf16;
  if (type == DataType::e4m3) return Number::e4m3;
  if (type == DataType::e5m2) return Number::e5m2;
  if (type == DataType::e4m3fnuz) return Number::e4m3fnuz;
  if (type == DataType::e5m2fnuz) return Number::e5m2fnuz;
  return type == DataType::int8 ? Number::int8 : Number::fp32;
}

Number output_number(DataType type, std::optional<DataType> result_type) {
  if (detail::is_fp8(type)) return operand_number(result_type.value_or(DataType::fp16));
  return type == DataType::int8 ? Number::int32 : operand_number(type);
}

Number bias_number(DataType type, std::optional<DataType> result_type) {
  const Number output = output_number(type, result_type);
  return bytes_of(output) == 1 ? Number::fp16 : output;
}

int bytes_of(Number number) {
  if (number == Number::int8 || number >= Number::e4m3) return 1;
  return number == Number::fp16 || number == Number::bf16 ? 2 : 4;
}

double round_to(Number number, double value) {
  if (is_integer(number)) return wrap_integer(value, 8 * bytes_of(number));
  if (number == Number::e4m3) return saturate_float(value, 4, -6, 448);
  if (number == Number::e5m2) return saturate_float(value, 3, -14, 57344);
  if (number == Number::e4m3fnuz) return saturate_float(value, 4, -7, 240);
  if (number == Number::e5m2fnuz) return saturate_float(value, 3, -15, 57344);
  if (number == Number::fp16) return round_float(value, 11, 15);
  return round_float(value, number == Number::bf16 ? 8 : 24, 127);
}

}  // namespace pleat::reference
