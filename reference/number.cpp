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

double wrap_integer(double value, int bits) {
  const double period = std::ldexp(1.0, bits);
  const double whole = std::nearbyint(value);
  return whole - period * std::floor(whole / period + 0.5);
}

}  // namespace

Number operand_number(DataType type) {
  if (type == DataType::fp16) return Number::fp16;
  if (type == DataType::bf16) return Number::bf16;
  return type == DataType::int8 ? Number::int8 : Number::fp32;
}

Number output_number(DataType type) { return type == DataType::int8 ? Number::int32 : operand_number(type); }

int bytes_of(Number number) {
  if (number == Number::int8) return 1;
  return number == Number::fp16 || number == Number::bf16 ? 2 : 4;
}

double round_to(Number number, double value) {
  if (is_integer(number)) return wrap_integer(value, 8 * bytes_of(number));
  if (number == Number::fp16) return round_float(value, 11, 15);
  return round_float(value, number == Number::bf16 ? 8 : 24, 127);
}

}  // namespace pleat::reference
