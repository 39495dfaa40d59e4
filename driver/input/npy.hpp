// NumPy's .npy format, versions 1 to 3.
#pragma once

#include <iosfwd>
#include <pleat/runtime/convolution.hpp>
#include <span>
#include <vector>

namespace pleat::driver {

// The values in C order, from floats, integers or booleans of either byte order. Another shape is refused.
std::vector<double> read_npy(std::istream& stream, const Shape& shape);

// As float32 or int32.
void write_npy(std::ostream& stream, const Shape& shape, std::span<const double> values, bool integers);

// The C-order values of an array whose element (i, j, ...) is values[i * strides[0] + j * strides[1] + ...].
std::vector<double> in_c_order(std::span<const double> values, const Shape& shape, const Shape& strides);

}  // namespace pleat::driver
