// The types that tensors hold, as sets of float64 values.
#pragma once

#include <optional>
#include <pleat/runtime/convolution.hpp>

namespace pleat::reference {

enum class Number { fp32, fp16, bf16, int8, int32, e4m3, e5m2, e4m3fnuz, e5m2fnuz };

// Of the input and the filter.
Number operand_number(DataType type);
// Of the output and the residual.
Number output_number(DataType type, std::optional<DataType> result_type = {});
Number bias_number(DataType type, std::optional<DataType> result_type = {});

int bytes_of(Number number);
inline bool is_integer(Number number) { return number == Number::int8 || number == Number::int32; }

// Rounds once, to nearest with ties to even. Floats overflow to infinity, but fp8 saturates, and integers wrap.
double round_to(Number number, double value);

}  // namespace pleat::reference
