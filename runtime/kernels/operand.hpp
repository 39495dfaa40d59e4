// A family of kernels is listed for one Operand: float, float16, bfloat16, int8, tfloat32 or tfloat32x3.
#pragma once

#include <pleat/runtime/types.hpp>
#include <pleat/utility/element.hpp>

namespace pleat::detail {

template <class Operand>
inline constexpr Math math_of = same<Operand, tfloat32>     ? Math::tf32
                                : same<Operand, tfloat32x3> ? Math::tf32x3
                                                            : Math::fp32;

// Its type in memory.
template <class Operand>
using ElementOf = Choose<math_of<Operand> == Math::fp32, Operand, float>;

template <class Operand>
inline constexpr DataType type_of = same<Operand, float16>    ? DataType::fp16
                                    : same<Operand, bfloat16> ? DataType::bf16
                                    : same<Operand, int8>     ? DataType::int8
                                                              : DataType::fp32;

}  // namespace pleat::detail
